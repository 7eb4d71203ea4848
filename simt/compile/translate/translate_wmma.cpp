// wmma, whose layouts PTX leaves to the machine. Here a fragment is the operands of the mma instructions that its
// product takes, end to end. The shape 8 x 32 is computed as its transpose.
#include <algorithm>

#include "simt/compile/translate/matrix.h"

namespace warpglass::simt::lower {
namespace {

constexpr unsigned kBlockRows = 8;
constexpr unsigned kLanesPerRow = 4;
constexpr unsigned kHalfFactorWords = 8;  // Whatever the shape; what is not needed repeats the rest.

/// In elements. Memory runs along a line, and lines are a stride apart.
struct Position {
  unsigned line = 0;
  unsigned along = 0;
};

/// Rows and columns are as the registers have them, which for B is the transpose.
struct WarpMatrix {
  Type type;
  unsigned rows, columns;
  unsigned tile_rows;  ///< Of one mma.
  unsigned run;        ///< Neighbours in a row that one lane holds.
  bool rows_are_lines = true;
  bool padded = false;

  [[nodiscard]] unsigned words() const { return fragment_words(rows * columns, type); }
  [[nodiscard]] unsigned ptx_words() const { return padded ? kHalfFactorWords : words(); }
  [[nodiscard]] unsigned run_bytes() const { return run * size_of(type); }
  /// Blocks of 16-bit elements are read as they lie, and transposed in registers.
  [[nodiscard]] bool moves_whole_runs() const { return rows_are_lines || size_of(type) == 2; }

  /// The corner of each block of eight rows, in the order of the registers.
  [[nodiscard]] std::vector<Position> blocks() const {
    std::vector<Position> corners;
    for (unsigned top = 0; top < rows; top += tile_rows) {
      for (unsigned column = 0; column < columns; column += kLanesPerRow * run) {
        for (unsigned row = top; row < top + tile_rows; row += kBlockRows) {
          corners.push_back(rows_are_lines ? Position{row, column} : Position{column, row});
        }
      }
    }
    return corners;
  }
};

bool is_transposed(MatrixShape shape) { return shape.m == 8 && shape.n == 32; }

/// `role` is a, b, c or d.
WarpMatrix warp_matrix(Statement& statement, char role, MatrixShape shape, Type type, bool row_major = true) {
  const bool turned = is_transposed(shape);
  if (role >= 'c') {
    const bool fits = shape.k == 4 ? type == Type::F64
                                   : type == Type::F32 || (shape.k == 16 && (type == Type::F16 || type == Type::S32));
    if (!fits) statement.unsupported();
    const unsigned rows = turned ? shape.n : shape.m;
    return {type, rows, turned ? shape.m : shape.n, std::min(rows, 16U), 2, row_major != turned};
  }
  const bool narrow = type == Type::F16 || type == Type::Bf16 || type == Type::S8 || type == Type::U8;
  if (shape.k == 16 ? !narrow : type != (shape.k == 8 ? Type::Tf32 : Type::F64)) statement.unsupported();
  const bool is_a = role == 'a';
  const unsigned rows = is_a ? shape.m : shape.n;
  return {.type = type,
          .rows = rows,
          .columns = shape.k,
          .tile_rows = is_a != turned ? std::min(rows, 16U) : kBlockRows,
          .run = std::max(kWordBytes / size_of(type), 1U),
          .rows_are_lines = row_major == is_a,
          .padded = type == Type::F16};
}

/// Moves a fragment between registers and memory.
class FragmentMover {
 public:
  FragmentMover(Statement& statement, const WarpMatrix& matrix, Access access, std::size_t address)
      : statement_(statement), out_(statement.out()), matrix_(matrix), access_(access) {
    const ptx::Operand& operand = address_operand(statement, address);
    // Clang hands wmma a generic address even for shared memory, and the assembler sees through that.
    if (access_.space == Space::Generic && statement.points_to_shared(operand.elements[0])) {
      access_.space = Space::Shared;
    }
    access_.by_warp = true;
    base_ = read_address(statement, operand, access_);
    if (access_.space > Space::Shared) statement.malformed("works on global and shared memory");
    if (statement.operand_count() > 3) statement.expect_operands(3);
    stride_ = statement.operand_count() == 3 ? statement.read_word(statement.operand(2), Type::U32)
                                             : immediate(matrix.rows_are_lines ? matrix.columns : matrix.rows);
  }

  Values load() {
    if (access_.space == Space::Shared && matrix_.moves_whole_runs() && matrix_.run_bytes() == kWordBytes) {
      return load_by_rows();
    }
    Values words;
    for_each_piece([&](const Values& address, const Access& access, unsigned byte) {
      const Values loaded = new_registers(out_.code, ceil_div<unsigned>(access.bytes, kWordBytes));
      Instruction& instruction = out_.emit("ld", loaded, address);
      instruction.access = access;
      instruction.fresh = true;
      if (byte % kWordBytes == 0) return append(words, loaded);
      words.back() = out_.compute("lea.b32", {loaded[0], immediate(byte % kWordBytes * 8), words.back()});
    });
    return turned(words);
  }

  void store(const Values& fragment) {
    const Values words = turned(fragment);
    for_each_piece([&](Values sources, const Access& access, unsigned byte) {
      const auto first = words.begin() + byte / kWordBytes;
      sources.insert(sources.end(), first, first + access.bytes / kWordBytes);
      out_.emit("st", {}, std::move(sources)).access = access;
    });
  }

 private:
  Value product(Value a, unsigned b) { return out_.compute("mul.lo.s32", {a, immediate(b)}); }
  Value sum(Value a, Value b) { return out_.compute("add.s32", {a, b}); }
  /// In elements, from the matrix's first.
  Value offset_of(Value line, Value along) { return out_.compute("mad.lo.s32", {line, stride_, along}); }

  /// `address + count * bytes`, in steps that fold away where the count is a constant.
  Values advanced(const Values& address, Value count, unsigned bytes) {
    if (bytes == 0) return address;
    if (has_32_bit_addresses(access_.space)) return {sum(address[0], product(count, bytes)), address[1]};
    const Values distance = new_registers(out_.code, 2);
    Values moved = new_registers(out_.code, 2);
    out_.emit("mul.wide.u32", distance, {count, immediate(bytes)}).guard = kTrue;
    out_.emit("add.s64", moved, {address[0], address[1], distance[0], distance[1]}).guard = kTrue;
    return moved;
  }

  void start_lanes_at(Value offset) { lines_ = {{0, advanced(base_, offset, size_of(matrix_.type))}}; }

  /// Where each lane finds `bytes` at this distance from its start.
  std::pair<Values, Access> reach(Position position, unsigned bytes) {
    const unsigned size = size_of(matrix_.type);
    if (!lines_.contains(position.line)) lines_[position.line] = advanced(lines_[0], stride_, position.line * size);
    Access access = access_;
    access.bytes = bytes;
    access.offset = static_cast<std::int32_t>(access.offset + position.along * size);
    return {lines_[position.line], access};
  }

  /// Calls `visit(address, access, first byte in the fragment)` for each access that a lane makes.
  template <class Visit>
  void for_each_piece(Visit visit) {
    const Value row = statement_.lane_bits(2, 3);
    const Value column = product(statement_.lane_bits(0, 2), matrix_.run);
    const bool whole = matrix_.moves_whole_runs();
    start_lanes_at(whole ? offset_of(row, column) : offset_of(column, row));
    const unsigned bytes = whole ? matrix_.run_bytes() : size_of(matrix_.type);
    unsigned byte = 0;
    for (const Position corner : matrix_.blocks()) {
      for (unsigned piece = 0; piece * bytes < matrix_.run_bytes(); ++piece, byte += bytes) {
        const auto [address, access] = reach({corner.line + piece, corner.along}, bytes);
        visit(address, access, byte);
      }
    }
  }

  /// With ldmatrix, for which each lane points at one row of one block.
  Values load_by_rows() {
    const std::vector<Position> corners = matrix_.blocks();
    const unsigned together = std::min<unsigned>(corners.size(), 4);
    Value line = statement_.lane_bits(0, 3);
    Value along = immediate(0);
    for (unsigned bit = 0; 1U << bit < together; ++bit) {
      line = sum(line, product(statement_.lane_bits(3 + bit, 1), corners[1U << bit].line));
      along = sum(along, product(statement_.lane_bits(3 + bit, 1), corners[1U << bit].along));
    }
    start_lanes_at(offset_of(line, along));
    Values words;
    for (unsigned first = 0; first < corners.size(); first += together) {
      const auto [address, access] = reach(corners[first], 0);
      append(words, load_blocks(statement_, together, !matrix_.rows_are_lines, address, access));
    }
    return words;
  }

  Values turned(Values words) {
    if (matrix_.rows_are_lines || !matrix_.moves_whole_runs()) return words;
    for (Value& word : words) word = emit_for_warp(statement_, statement_.row("movmatrix"), {word}).front();
    return words;
  }

  Statement& statement_;
  Emitter& out_;
  const WarpMatrix& matrix_;
  Access access_;
  Values base_;
  Value stride_;
  std::map<unsigned, Values> lines_;  // Each lane's address, by how many lines it is past its start.
};

void translate_fragment_access(Statement& statement, MatrixShape shape, bool is_load) {
  const auto role = is_load ? statement.take_one_of({"a", "b", "c"}) : statement.take_one_of({"d"});
  const auto layout = statement.take_one_of({"row", "col"});
  if (!role || !layout) statement.malformed("needs a matrix and a layout");
  const Access access = take_access(statement);
  const WarpMatrix matrix = warp_matrix(statement, role->front(), shape, statement.take_type(), layout == "row");
  statement.expect_no_more_modifiers();
  FragmentMover mover(statement, matrix, access, is_load ? 1 : 0);
  if (!is_load) return mover.store(read_fragment(statement, 1, matrix.type, matrix.words()));
  Values words = mover.load();
  while (words.size() < matrix.ptx_words()) words.push_back(words[words.size() - matrix.words()]);
  write_fragment(statement, 0, matrix.type, words);
}

void translate_fragment_product(Statement& statement, MatrixShape shape) {
  // Layouts only matter to loads.
  for (int factor = 0; factor < 2; ++factor) statement.take_one_of({"row", "col"});
  const Type c = statement.take_type();
  const Type second_last = statement.take_type();
  const bool implies_half = shape.k == 16 && (second_last == Type::F16 || second_last == Type::F32);
  const Type factor = implies_half ? Type::F16 : statement.take_type();
  const Type d = implies_half ? second_last : statement.take_type();
  if (!implies_half && factor != second_last) statement.unsupported();
  statement.expect_operands(4);

  const auto read = [&](char role, Type type) {
    const WarpMatrix matrix = warp_matrix(statement, role, shape, type);
    const Values words = read_fragment(statement, 1 + role - 'a', type, matrix.ptx_words());
    const unsigned tile_columns = role == 'c' ? kBlockRows : matrix.columns;
    const unsigned tile_words = fragment_words(matrix.tile_rows * tile_columns, type);
    std::vector<Values> tiles;
    for (auto word = words.begin(); word < words.begin() + matrix.words(); word += tile_words) {
      tiles.emplace_back(word, word + tile_words);
    }
    return tiles;
  };
  const std::vector<Values> left = read(is_transposed(shape) ? 'b' : 'a', factor);
  const std::vector<Values> right = read(is_transposed(shape) ? 'a' : 'b', factor);
  const std::vector<Values> sums = read('c', c);
  const isa::Opcode opcode = product_row(statement, shape.k == 4 ? 8 : 16, shape.k, std::array{d, factor, factor, c});
  Values results;
  for (std::size_t tile = 0; tile < sums.size(); ++tile) {
    Values sources = left[tile / right.size()];
    append(sources, right[tile % right.size()]);
    append(sources, sums[tile]);
    append(results, emit_for_warp(statement, opcode, std::move(sources)));
  }
  write_fragment(statement, 0, d, results);
}

}  // namespace

bool translate_wmma(Statement& statement) {
  if (statement.mnemonic() != "wmma") return false;
  const MatrixShape shape = take_shape(statement, {"m16n16k16", "m32n8k16", "m8n32k16", "m16n16k8", "m8n8k4"});
  const auto action = statement.take_one_of({"load", "store", "mma"});
  if (!action) statement.malformed("needs .load, .store or .mma");
  if (action == "mma") {
    translate_fragment_product(statement, shape);
  } else {
    translate_fragment_access(statement, shape, action == "load");
  }
  return true;
}

}  // namespace warpglass::simt::lower
