// mma, ldmatrix and movmatrix, whose layouts PTX defines.
#include <fmt/core.h>

#include <charconv>

#include "simt/compile/translate/matrix.h"

namespace warpglass::simt::lower {
namespace {

Type register_type(Type element) { return element == Type::F64 ? element : Type::B32; }

std::span<const ptx::Operand> fragment_registers(Statement& statement, std::size_t operand, Type element,
                                                 std::size_t words) {
  const std::span registers = elements_of(statement.operand(operand));
  const std::size_t needed = words / isa::words_of(element);
  if (registers.size() != needed) {
    statement.malformed(
        fmt::format("operand {} must have {} registers, not {}", operand + 1, needed, registers.size()));
  }
  return registers;
}

void translate_product(Statement& statement) {
  const MatrixShape shape = take_shape(statement, {"m8n8k4", "m8n8k16", "m16n8k4", "m16n8k8", "m16n8k16", "m16n8k32"});
  if (statement.take_one_of({"row", "col"}) != "row" || !statement.take("col")) statement.unsupported();
  const Type c = statement.take_type();
  const Type b = statement.take_type();
  const Type a = statement.take_type();
  const Type d = statement.take_type();
  const isa::Opcode opcode = product_row(statement, shape.m, shape.k, std::array{d, a, b, c});
  statement.expect_operands(4);
  Values sources = read_fragment(statement, 1, a, fragment_words(shape.m * shape.k, a));
  append(sources, read_fragment(statement, 2, b, fragment_words(shape.k * shape.n, b)));
  append(sources, read_fragment(statement, 3, c, fragment_words(shape.m * shape.n, c)));
  write_fragment(statement, 0, d, emit_for_warp(statement, opcode, std::move(sources)));
}

void translate_matrix_load(Statement& statement) {
  take_shape(statement, {"m8n8"});
  Access access = take_access(statement);
  const auto count = statement.take_one_of({"x1", "x2", "x4"});
  const bool transpose = statement.take("trans");
  if (!count || !statement.take("b16")) statement.unsupported();
  statement.expect_no_more_modifiers();
  statement.expect_operands(2);
  const Values address = read_address(statement, address_operand(statement, 1), access);
  if (access.space != Space::Shared && access.space != Space::Generic) statement.malformed("reads shared memory");
  write_fragment(statement, 0, Type::B16, load_blocks(statement, count->back() - '0', transpose, address, access));
}

void translate_matrix_move(Statement& statement) {
  take_shape(statement, {"m8n8"});
  if (!statement.take("trans") || !statement.take("b16")) statement.unsupported();
  statement.expect_no_more_modifiers();
  translate_row(statement, statement.row("movmatrix"), {immediate(kAllLanes)});
}

}  // namespace

MatrixShape take_shape(Statement& statement, std::initializer_list<std::string_view> shapes) {
  statement.take("sync");
  statement.take("aligned");
  const auto name = statement.take_one_of(shapes);
  if (!name) statement.unsupported();
  const auto size = [&](char letter) {
    unsigned value = 0;
    const std::size_t position = name->find(letter);
    if (position != std::string_view::npos) std::from_chars(&(*name)[position + 1], name->data() + name->size(), value);
    return value;
  };
  return {.m = size('m'), .n = size('n'), .k = size('k')};
}

Values read_fragment(Statement& statement, std::size_t operand, Type element, std::size_t words) {
  return pack(statement, fragment_registers(statement, operand, element, words), register_type(element));
}

void write_fragment(Statement& statement, std::size_t operand, Type element, const Values& words) {
  unpack(statement, fragment_registers(statement, operand, element, words.size()), register_type(element), words);
}

Values emit_for_warp(Statement& statement, const isa::Opcode& opcode, Values sources) {
  const std::vector<Type>& types = opcode.form->results;
  Values results = new_registers(statement.out().code, types.size() * isa::words_of(types.front()));
  sources.push_back(immediate(kAllLanes));
  statement.out().emit(opcode, results, std::move(sources)).fresh = true;
  return results;
}

Values load_blocks(Statement& statement, unsigned blocks, bool transpose, const Values& address, Access access) {
  // A 16-byte load serves eight lanes in a pass, so it meets the same bank conflicts as the real instruction.
  Emitter& out = statement.out();
  Value guard = out.guard;
  if (blocks < 4) {
    const Value has_row = out.compute("setp.lt.u32", {statement.lane_bits(3, 2), immediate(blocks)});
    guard = out.compute("and.pred", {guard, has_row});
  }
  const Values row = new_registers(out.code, 4);
  Instruction& load = out.emit("ld", row, address);
  access.bytes = row.size() * kWordBytes;
  access.by_warp = access.compound = true;
  load.access = access;
  load.guard = guard;
  load.fresh = true;
  return emit_for_warp(statement, statement.row(fmt::format("ldmatrix.x{}{}", blocks, transpose ? ".trans" : "")), row);
}

isa::Opcode product_row(Statement& statement, unsigned rows, unsigned depth, std::span<const Type> types) {
  std::string spelling = fmt::format("mma.m{}n8k{}{}", rows, depth, statement.take("satfinite") ? ".satfinite" : "");
  statement.take("rn");
  statement.expect_no_more_modifiers();
  for (const Type type : types) spelling = with_type(spelling, type);
  return statement.row(spelling);
}

bool translate_matrix(Statement& statement) {
  const std::string_view mnemonic = statement.mnemonic();
  if (mnemonic == "mma") {
    translate_product(statement);
  } else if (mnemonic == "ldmatrix") {
    translate_matrix_load(statement);
  } else if (mnemonic == "movmatrix") {
    translate_matrix_move(statement);
  } else {
    return false;
  }
  return true;
}

}  // namespace warpglass::simt::lower
