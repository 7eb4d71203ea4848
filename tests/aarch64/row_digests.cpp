// Prints a digest of what each row of the instruction table makes of the same operands, for two hosts to compare.
#include <fmt/core.h>
#include <xxhash.h>

#include <random>

#include "simt/isa/table.h"

namespace warpglass::simt::isa {
namespace {

constexpr unsigned kWarpsOfOperands = 256;

/// A third each: a value at an edge, one of everyday size, and any bits.
template <class Float>
u64 draw_float(std::mt19937_64& random) {
  using Limits = std::numeric_limits<Float>;
  using Bits = decltype(to_bits(Float{}));
  constexpr std::array kEdges{Float{0},
                              Float{0.5},
                              Float{1},
                              Float{2.5},
                              Float{0x1p31},
                              Float{0x1p63},
                              Limits::denorm_min(),
                              Limits::min(),
                              Limits::max(),
                              Limits::infinity(),
                              Limits::quiet_NaN(),
                              Limits::signaling_NaN()};
  const u64 kind = random() % 3;
  const auto bits = static_cast<Bits>(random());
  if (kind == 0) return bits;
  const Bits sign = bits & ~(~Bits{0} >> 1);
  if (kind == 1) return (std::bit_cast<Bits>(kEdges[random() % kEdges.size()]) | sign) + bits % 5 / 3;
  return to_bits(std::ldexp(static_cast<Float>(bits), static_cast<int>(random() % 12 - 4 - 8 * sizeof bits))) | sign;
}

u64 draw(Type type, std::mt19937_64& random) {
  if (type == Type::F32) return draw_float<float>(random);
  if (type == Type::F64) return draw_float<double>(random);
  const u64 kind = random() % 3;
  return kind == 0 ? random() % 70 - 3 : kind == 1 ? (u64{1} << (random() % 8 * 8 + 7)) - random() % 2 : random();
}

/// The registers of a warp, in which operand i is register i, or predicate i.
struct Warp {
  Warp(const Opcode& opcode, std::mt19937_64& random) : operation{.form = opcode.form, .modifiers = opcode.modifiers} {
    const bool takes_order = opcode.form->name.starts_with("__wg_jn") || opcode.form->name.starts_with("__wg_yn");
    Slot next = 0;
    for (const std::vector<Type>* types : {&opcode.form->results, &opcode.form->sources}) {
      first_source = next;
      for (const Type type : *types) {
        predicates[next] = random();
        for (unsigned lane = 0; lane < kWarpSize; ++lane) {
          const u64 bits = takes_order && type == Type::S32 ? random() % 9 - 1 : draw(type, random);
          for (unsigned word = 0; word < words_of(type); ++word) words[next + word][lane] = bits >> 32 * word;
        }
        for (unsigned word = 0; word < words_of(type); ++word, ++next)
          operation.operands[next] = static_cast<Slot>(type == Type::Pred ? 2 * next : next);
      }
    }
  }

  void run(LaneMask lanes) {
    Registers registers{.words = words.data(), .predicates = predicates.data()};
    if (operation.form->update == nullptr) return handler_of(operation, host_simd())(operation, registers, lanes);
    // The lanes update one place in turn, and the results are what each found there.
    operation.form->update(reinterpret_cast<std::byte*>(&words.back()), Lanes{}, lanes, registers,
                           &operation.operands[first_source], words.data());
  }

  Operation operation;
  Slot first_source = 0;
  std::array<Lanes, Operation::kMaxOperands> words{};
  std::array<LaneMask, Operation::kMaxOperands> predicates{};
};

void print_digest(const Opcode& opcode) {
  std::mt19937_64 random;  // NOLINT(bugprone-random-generator-seed): every host must draw the same.
  u64 digest = 0;
  for (unsigned index = 0; index < kWarpsOfOperands; ++index) {
    Warp warp(opcode, random);
    warp.run(index % 4 == 0 ? random() | 1 : kAllLanes);
    digest = XXH3_64bits_withSeed(&warp.words, sizeof warp.words, digest);
    digest = XXH3_64bits_withSeed(&warp.predicates, sizeof warp.predicates, digest);
  }
  fmt::print("{} {:016x}\n", to_string(opcode), digest);
}

}  // namespace
}  // namespace warpglass::simt::isa

int main() {
  namespace isa = warpglass::simt::isa;
  for (const isa::Form& row : isa::table().rows()) {
    if (row.handlers[isa::Simd::Portable] == nullptr && row.update == nullptr) continue;
    for (const std::string modifiers : {"", ".rz", ".rm", ".rp.ftz", ".ftz", ".sat"}) {
      if (row.name.starts_with("__wg_") && !modifiers.empty()) break;
      if (row.name.starts_with("cvt.r") && modifiers.starts_with(".r")) continue;  // PTX allows one rounding.
      if (const auto opcode = isa::find_opcode(row.name + modifiers)) isa::print_digest(*opcode);
    }
  }
}
