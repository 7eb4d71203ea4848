// Tensor cores. A matrix is spread over the warp in blocks of eight rows: lane 4r + i holds the i-th quarter of row r.
// B is held as its transpose. The last source of each row is the member mask.
#include <limits>
#include <span>

#include "simt/isa/nan.h"
#include "simt/isa/narrow_float.h"
#include "simt/isa/table.h"

namespace warpglass::simt::isa {
namespace {

constexpr unsigned kBlockRows = 8;
constexpr unsigned kLanesPerRow = 4;
constexpr unsigned kMostFragmentWords = 4;

/// One element of every lane. Doubles hold all the types exactly, and the products of all but their own.
using Elements = std::array<double, kWarpSize>;
/// A lane's part of a matrix is its fragment. These are the registers that hold it.
using Fragment = std::array<const Lanes*, kMostFragmentWords>;

/// D = A B + C, of `rows` x 8. A fragment's blocks go down first, then across.
struct Product {
  unsigned rows, depth;
  Type d, a, b, c;
  bool saturate = false;

  [[nodiscard]] unsigned factor_words(unsigned across) const { return words(across * depth, a); }
  [[nodiscard]] unsigned sum_words(Type type) const { return words(rows * kBlockRows, type); }
  static unsigned words(unsigned elements, Type type) { return elements / kWarpSize * size_of(type) / kWordBytes; }
};

/// `widen` takes the element in the low bits of a word.
template <unsigned kBits, class Widen>
void unpack_words(std::span<const Lanes* const> words, Elements* to, Widen widen) {
  for (const Lanes* word : words) {
    for (unsigned shift = 0; shift < 32; shift += kBits, ++to) {
      WARPGLASS_INDEPENDENT_LANES
      for (unsigned lane = 0; lane < kWarpSize; ++lane) (*to)[lane] = widen((*word)[lane] >> shift);
    }
  }
}

void unpack(std::span<const Lanes* const> words, Type type, Elements* to) {
  switch (type) {
    case Type::F16: return unpack_words<16>(words, to, [](u32 bits) { return Half::widen(bits); });
    case Type::Bf16: return unpack_words<16>(words, to, [](u32 bits) { return Bfloat::widen(bits); });
    case Type::Tf32: return unpack_words<32>(words, to, [](u32 bits) { return from_bits<float>(bits & ~0x1FFFU); });
    case Type::F32: return unpack_words<32>(words, to, [](u32 bits) { return from_bits<float>(bits); });
    case Type::U8: return unpack_words<8>(words, to, [](u32 bits) { return static_cast<s32>(bits & 0xFF); });
    case Type::S8: return unpack_words<8>(words, to, [](u32 bits) { return static_cast<s32>(bits << 24) >> 24; });
    case Type::S32: return unpack_words<32>(words, to, [](u32 bits) { return static_cast<s32>(bits); });
    default:
      for (std::size_t low = 0; low < words.size(); low += 2, ++to) {
        for (unsigned lane = 0; lane < kWarpSize; ++lane)
          (*to)[lane] = from_bits<double>((*words[low])[lane] | u64{(*words[low + 1])[lane]} << 32);
      }
  }
}

/// The `index`-th register of D.
Lanes pack(const Elements* sums, unsigned index, const Product& product) {
  Lanes word;
  const auto fill = [&](auto of_lane) {
    for (unsigned lane = 0; lane < kWarpSize; ++lane) word[lane] = static_cast<u32>(of_lane(lane));
  };
  using Limits = std::numeric_limits<s32>;
  if (product.d == Type::F32) {
    fill([&](unsigned lane) { return to_bits(static_cast<float>(sums[index][lane])); });
  } else if (product.d == Type::F16) {
    const Elements* pair = sums + std::size_t{2} * index;
    fill([&](unsigned lane) { return Half::narrow(pair[0][lane]) | Half::narrow(pair[1][lane]) << 16; });
  } else if (product.d == Type::F64) {
    fill([&](unsigned lane) { return to_bits(with_gpu_nan(sums[index / 2][lane])) >> index % 2 * 32; });
  } else if (product.saturate) {
    fill([&](unsigned lane) {
      return static_cast<s32>(std::clamp<double>(sums[index][lane], Limits::min(), Limits::max()));
    });
  } else {
    fill([&](unsigned lane) { return to_bits(sums[index][lane] + 0x1.8p52); });  // Leaves the integer in the low bits.
  }
  return word;
}

/// A register is four vectors of eight lanes.
using Octet [[gnu::vector_size(kBlockRows * kWordBytes), gnu::may_alias]] = u32;
using Octets = Octet[kWarpSize / kBlockRows];

const Octets& octets_of(const Lanes& word) { return reinterpret_cast<const Octets&>(word); }
Octets& octets_of(Lanes& word) { return reinterpret_cast<Octets&>(word); }

/// Transposes the 4 x 4 words in the low halves of the vectors, and those in the high halves.
void transpose_halves(const Octets& from, Octets& to) {
  const Octet low01 = __builtin_shufflevector(from[0], from[1], 0, 8, 1, 9, 4, 12, 5, 13);
  const Octet high01 = __builtin_shufflevector(from[0], from[1], 2, 10, 3, 11, 6, 14, 7, 15);
  const Octet low23 = __builtin_shufflevector(from[2], from[3], 0, 8, 1, 9, 4, 12, 5, 13);
  const Octet high23 = __builtin_shufflevector(from[2], from[3], 2, 10, 3, 11, 6, 14, 7, 15);
  to[0] = __builtin_shufflevector(low01, low23, 0, 1, 8, 9, 4, 5, 12, 13);
  to[1] = __builtin_shufflevector(low01, low23, 2, 3, 10, 11, 6, 7, 14, 15);
  to[2] = __builtin_shufflevector(high01, high23, 0, 1, 8, 9, 4, 5, 12, 13);
  to[3] = __builtin_shufflevector(high01, high23, 2, 3, 10, 11, 6, 7, 14, 15);
}

/// The same element of the four lanes that hold a row.
using Quad [[gnu::vector_size(kLanesPerRow * sizeof(double)), gnu::may_alias]] = double;

template <bool kFused>
void add_product(Quad& sum, double a, const Quad& b) {
  if constexpr (kFused) {
    sum = Quad{std::fma(a, b[0], sum[0]), std::fma(a, b[1], sum[1]), std::fma(a, b[2], sum[2]),
               std::fma(a, b[3], sum[3])};
  } else {
    sum += a * b;
  }
}

/// Adds each sum's products in the order of k. A lane has `kRun` neighbouring k in each block.
template <bool kFused, std::size_t kRun>
void accumulate(const Product& product, const Elements* a, const Elements* b, Elements* sums) {
  constexpr std::size_t kRowsAtOnce = 4;  // Enough independent sums to hide the latency of an addition.
  const std::size_t down = product.rows / kBlockRows;
  for (std::size_t top = 0; top < product.rows; top += kRowsAtOnce) {
    const std::size_t block = top / kBlockRows;
    const std::size_t first_lane = top % kBlockRows * kLanesPerRow;
    auto* const even_sums = reinterpret_cast<Quad*>(&sums[2 * block][first_lane]);
    auto* const odd_sums = reinterpret_cast<Quad*>(&sums[2 * block + 1][first_lane]);
    Quad even[]{even_sums[0], even_sums[1], even_sums[2], even_sums[3]};
    Quad odd[]{odd_sums[0], odd_sums[1], odd_sums[2], odd_sums[3]};
    for (std::size_t first = 0; first < product.depth / kLanesPerRow; first += kRun) {
      for (std::size_t quarter = 0; quarter < kLanesPerRow; ++quarter) {
        for (std::size_t element = 0; element < kRun; ++element) {
          const double* left = &a[first * down + block * kRun + element][first_lane + quarter];
          const auto* right = reinterpret_cast<const Quad*>(&b[first + element][quarter * kBlockRows]);
          for (std::size_t row = 0; row < kRowsAtOnce; ++row) {
            add_product<kFused>(even[row], left[row * kLanesPerRow], right[0]);
            add_product<kFused>(odd[row], left[row * kLanesPerRow], right[1]);
          }
        }
      }
    }
    for (std::size_t row = 0; row < kRowsAtOnce; ++row) {
      even_sums[row] = even[row];
      odd_sums[row] = odd[row];
    }
  }
}

[[gnu::noinline]] void multiply(const Product& product, const Operation& operation, Registers& registers,
                                LaneMask lanes) {
  const unsigned result_words = product.sum_words(product.d);
  at_host_width([&]<Simd kSimd>() {
    alignas(Lanes) std::array<Elements, 16> a;
    alignas(Lanes) std::array<Elements, 8> b;
    alignas(Lanes) std::array<Elements, 4> sums;
    const Slot* next = operation.operands.data() + result_words;
    for (const auto& [to, type, count] : {std::tuple(a.data(), product.a, product.factor_words(product.rows)),
                                          std::tuple(b.data(), product.b, product.factor_words(kBlockRows)),
                                          std::tuple(sums.data(), product.c, product.sum_words(product.c))}) {
      Fragment words;
      std::array<Lanes, kMostFragmentWords> sorted;
      for (unsigned index = 0; index < count; ++index) {
        words[index] = &registers.word(*next++);
        if (to != b.data()) continue;
        // Lane 4n + i goes to 8i + 4(n % 2) + n / 2. Each k then has its even columns together and its odd ones after
        // them, as the lanes of a row have them in C.
        transpose_halves(octets_of(*words[index]), octets_of(sorted[index]));
        words[index] = &sorted[index];
      }
      unpack({words.data(), count}, type, to);
    }
    // An exact product adds the same whether it is fused or not, and fusing is slow without an instruction for it.
#ifdef __aarch64__
    constexpr bool kFused = true;
#else
    constexpr bool kFused = kSimd != Simd::Portable;
#endif
    switch (size_of(product.a)) {
      case 1: accumulate<kFused, 4>(product, a.data(), b.data(), sums.data()); break;
      case 2: accumulate<kFused, 2>(product, a.data(), b.data(), sums.data()); break;
      case 4: accumulate<kFused, 1>(product, a.data(), b.data(), sums.data()); break;
      default: accumulate<true, 1>(product, a.data(), b.data(), sums.data());
    }
    for (unsigned index = 0; index < result_words; ++index)
      registers.set_word(operation.operands[index], pack(sums.data(), index, product), lanes);
  });
}

Form matrix_row(std::vector<Type> results, std::vector<Type> sources, Cost cost, Handlers handlers) {
  sources.push_back(Type::B32);
  return {.results = std::move(results),
          .sources = std::move(sources),
          .effect = Effect::WarpSync,
          .variant = Variant::Matrix,
          .cost = cost,
          .handlers = handlers};
}

void add_product_row(Table& table, const Product& product, Handler handler) {
  const std::string stem = "mma.m" + std::to_string(product.rows) + "n8k" + std::to_string(product.depth) +
                           (product.saturate ? ".satfinite" : "");
  const bool wide = product.d == Type::F64;
  const auto registers = [&](unsigned words) {
    return std::vector(wide ? words / 2 : words, wide ? Type::F64 : Type::B32);
  };
  const unsigned source_words =
      product.factor_words(product.rows) + product.factor_words(kBlockRows) + product.sum_words(product.c);
  // On A100 and H100 double precision has a sixteenth of half precision's rate, and its shape an eighth of the work.
  const Cost cost{.tensor = static_cast<u8>(wide ? 2 : 1)};
  table.add_row(
      spell(stem, {product.d, product.a, product.b, product.c}),
      matrix_row(registers(product.sum_words(product.d)), registers(source_words), cost, at_every_width(handler)));
}

template <Product... kProducts>
void add_products(Table& table) {
  (add_product_row(table, kProducts,
                   [](const Operation& operation, Registers& registers, LaneMask lanes) {
                     multiply(kProducts, operation, registers, lanes);
                   }),
   ...);
}

template <Type kA, Type kB, bool kSaturate>
void add_integer_products(Table& table) {
  using enum Type;
  add_products<Product{8, 16, S32, kA, kB, S32, kSaturate}, Product{16, 16, S32, kA, kB, S32, kSaturate},
               Product{16, 32, S32, kA, kB, S32, kSaturate}>(table);
}

/// Deals out an 8 x 8 block of 16-bit elements, given as `quarters[i][row]`, or its transpose.
template <bool kTranspose>
void deal(const Octets& quarters, Octets& to) {
  if constexpr (kTranspose) {
    using Halves [[gnu::vector_size(sizeof(Octet))]] = u16;
    for (std::size_t i = 0; i < kLanesPerRow; ++i) {
      const auto pairs = reinterpret_cast<Halves>(quarters[i]);
      to[i] = reinterpret_cast<Octet>(
          __builtin_shufflevector(pairs, pairs, 0, 2, 4, 6, 8, 10, 12, 14, 1, 3, 5, 7, 9, 11, 13, 15));
    }
  } else {
    Octets rows;  // Vector r has rows r and r + 4.
    transpose_halves(quarters, rows);
    to[0] = __builtin_shufflevector(rows[0], rows[1], 0, 1, 2, 3, 8, 9, 10, 11);
    to[1] = __builtin_shufflevector(rows[2], rows[3], 0, 1, 2, 3, 8, 9, 10, 11);
    to[2] = __builtin_shufflevector(rows[0], rows[1], 4, 5, 6, 7, 12, 13, 14, 15);
    to[3] = __builtin_shufflevector(rows[2], rows[3], 4, 5, 6, 7, 12, 13, 14, 15);
  }
}

/// The second half of ldmatrix: lane 8m + r has loaded row r of block m into the four sources.
template <unsigned kBlocks, bool kTranspose>
struct SpreadRows {
  template <Simd>
  static void run(const Operation& operation, Registers& registers, LaneMask lanes) {
    std::array<Lanes, kBlocks> blocks;
    for (std::size_t block = 0; block < kBlocks; ++block) {
      Octets quarters;
      for (std::size_t i = 0; i < kLanesPerRow; ++i) {
        quarters[i] = octets_of(registers.word(operation.operands[kBlocks + i]))[block];
      }
      deal<kTranspose>(quarters, octets_of(blocks[block]));
    }
    for (unsigned block = 0; block < kBlocks; ++block)
      registers.set_word(operation.operands[block], blocks[block], lanes);
  }
};

template <unsigned kBlocks>
void add_spreading(Table& table) {
  const std::string name = "ldmatrix.x" + std::to_string(kBlocks);
  const std::vector blocks(kBlocks, Type::B32);
  const std::vector row(kLanesPerRow, Type::B32);
  table.add_row(name, matrix_row(blocks, row, kAlu, vectorised<SpreadRows<kBlocks, false>>()));
  table.add_row(name + ".trans", matrix_row(blocks, row, kAlu, vectorised<SpreadRows<kBlocks, true>>()));
}

void move_transposed(const Operation& operation, Registers& registers, LaneMask lanes) {
  Lanes block = registers.word(operation.operands[1]);
  Octets quarters{};
  for (unsigned lane = 0; lane < kWarpSize; ++lane) quarters[lane % kLanesPerRow][lane / kLanesPerRow] = block[lane];
  deal<true>(quarters, octets_of(block));
  registers.set_word(operation.operands[0], block, lanes);
}

}  // namespace

void add_matrix_rows(Table& table) {
  using enum Type;
  add_products<
      Product{16, 8, F16, F16, F16, F16}, Product{16, 8, F32, F16, F16, F32}, Product{16, 16, F16, F16, F16, F16},
      Product{16, 16, F32, F16, F16, F32}, Product{16, 16, F16, F16, F16, F32}, Product{16, 16, F32, F16, F16, F16},
      Product{16, 8, F32, Bf16, Bf16, F32}, Product{16, 16, F32, Bf16, Bf16, F32}, Product{16, 4, F32, Tf32, Tf32, F32},
      Product{16, 8, F32, Tf32, Tf32, F32}, Product{8, 4, F64, F64, F64, F64}>(table);
  for_types<u8, s8>([&]<class A>() {
    for_types<u8, s8>([&]<class B>() {
      add_integer_products<type_of<A>(), type_of<B>(), false>(table);
      add_integer_products<type_of<A>(), type_of<B>(), true>(table);
    });
  });
  add_spreading<1>(table);
  add_spreading<2>(table);
  add_spreading<4>(table);
  table.add_row("movmatrix", matrix_row({B32}, {B32}, {.shuffle = 1}, at_every_width(move_transposed)));
}

}  // namespace warpglass::simt::isa
