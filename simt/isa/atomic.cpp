// What each atomic does to the word in memory. Sources are those after the address.
#include "simt/isa/narrow_float.h"
#include "simt/isa/table.h"

namespace warpglass::simt::isa {
namespace {

template <class T, class Update>
void add_atomic(Table& table, const Spellings& spellings, Update /*update*/) {
  constexpr bool kTwoSources = std::is_invocable_v<Update, T, T, T>;
  const AtomicUpdate on_bits = [](u64 old, u64 a, [[maybe_unused]] u64 b) -> u64 {
    if constexpr (kTwoSources) {
      return to_bits<T>(Update{}(from_bits<T>(old), from_bits<T>(a), from_bits<T>(b)));
    } else {
      return to_bits<T>(Update{}(from_bits<T>(old), from_bits<T>(a)));
    }
  };
  table.add_row(spellings, {.results = {type_of<T>()},
                            .sources = std::vector(kTwoSources ? 2 : 1, type_of<T>()),
                            .effect = Effect::Atomic,
                            .cost = {.other = 1},
                            .update = on_bits});
}

template <class Format>
u32 sum_of_halves(u32 a, u32 b) {
  const auto sum = [](u32 x, u32 y) { return Format::narrow(double{Format::widen(x)} + Format::widen(y)); };
  return sum(a, b) | sum(a >> 16, b >> 16) << 16;
}

}  // namespace

void add_atomic_rows(Table& table) {
  for_types<u32, u64>([&]<class T>() {
    add_atomic<T>(table, {"atom.add", "us", sizeof(T)}, [](T old, T a) { return old + a; });
    add_atomic<T>(table, {"atom.and", "b", sizeof(T)}, [](T old, T a) { return old & a; });
    add_atomic<T>(table, {"atom.or", "b", sizeof(T)}, [](T old, T a) { return old | a; });
    add_atomic<T>(table, {"atom.xor", "b", sizeof(T)}, [](T old, T a) { return old ^ a; });
    add_atomic<T>(table, {"atom.exch", "b", sizeof(T)}, [](T /*old*/, T a) { return a; });
  });
  for_types<u16, u32, u64>([&]<class T>() {
    add_atomic<T>(table, {"atom.cas", "b", sizeof(T)},
                  [](T old, T expected, T a) { return old == expected ? a : old; });
  });
  for_types<u32, u64, s32, s64>([&]<class T>() {
    add_atomic<T>(table, typed<T>("atom.min"), [](T old, T a) { return std::min(old, a); });
    add_atomic<T>(table, typed<T>("atom.max"), [](T old, T a) { return std::max(old, a); });
  });
  add_atomic<u32>(table, "atom.inc.u32", [](u32 old, u32 limit) { return old >= limit ? 0 : old + 1; });
  add_atomic<u32>(table, "atom.dec.u32", [](u32 old, u32 limit) { return old == 0 || old > limit ? limit : old - 1; });
  add_atomic<double>(table, "atom.add.f64", [](double old, double a) { return old + a; });
  add_atomic<float>(table, "atom.add.noftz.f32", [](float old, float a) { return old + a; });
  add_atomic<u16>(table, "atom.add.noftz.f16", [](u16 old, u16 a) { return sum_of_halves<Half>(old, a); });
  add_atomic<u32>(table, "atom.add.noftz.f16x2", [](u32 old, u32 a) { return sum_of_halves<Half>(old, a); });
  add_atomic<u16>(table, "atom.add.noftz.bf16", [](u16 old, u16 a) { return sum_of_halves<Bfloat>(old, a); });
  add_atomic<u32>(table, "atom.add.noftz.bf16x2", [](u32 old, u32 a) { return sum_of_halves<Bfloat>(old, a); });
  add_atomic<float>(table, "atom.add.f32", [](float old, float a) {
    constexpr Modifiers kFlush{.flush_to_zero = true};
    return flushed(flushed(old, kFlush) + flushed(a, kFlush), kFlush);
  });
}

}  // namespace warpglass::simt::isa
