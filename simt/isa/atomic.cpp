// What each atomic does to the word in memory. Sources are those after the address.
#include <cstring>

#include "simt/isa/mbarrier.h"
#include "simt/isa/nan.h"
#include "simt/isa/narrow_float.h"
#include "simt/isa/table.h"

namespace warpglass::simt::isa {
namespace {

template <class T, class Update>
constexpr bool kTwoSources = std::is_invocable_v<Update, T, T, T>;

template <class T, class Update>
bool update_lanes(std::byte* memory, const Lanes& offsets, LaneMask lanes, const Registers& registers,
                  const Slot* sources, Lanes* previous) {
  const Source<T> a(registers, sources);
  const Source<T> b(registers, sources + (kTwoSources<T, Update> ? kSlotsOf<T> : 0));
  decltype(to_bits(T{})) changed = 0;
  for_each_lane(lanes, [&](unsigned lane) {
    decltype(changed) old = 0;
    std::memcpy(&old, memory + offsets[lane], sizeof(T));
    decltype(changed) updated = 0;
    if constexpr (kTwoSources<T, Update>) {
      updated = to_bits<T>(Update{}(from_bits<T>(old), a[lane], b[lane]));
    } else {
      updated = to_bits<T>(Update{}(from_bits<T>(old), a[lane]));
    }
    std::memcpy(memory + offsets[lane], &updated, sizeof(T));
    changed |= updated ^ old;
    for (unsigned word = 0; word < kSlotsOf<T>; ++word) previous[word][lane] = u64{old} >> (32 * word);
  });
  return changed != 0;
}

template <class T, class Update>
void add_atomic(Table& table, const Spellings& spellings, Variant variant, Update /*update*/) {
  table.add_row(spellings, {.results = {type_of<T>()},
                            .sources = std::vector(kTwoSources<T, Update> ? 2 : 1, type_of<T>()),
                            .effect = Effect::Atomic,
                            .variant = variant,
                            .cost = {.other = 1},
                            .update = update_lanes<T, Update>});
}

template <class Format>
u32 sum_of_halves(u32 a, u32 b) {
  const auto sum = [](u32 x, u32 y) { return Format::narrow(double{Format::widen(x)} + Format::widen(y)); };
  return sum(a, b) | sum(a >> 16, b >> 16) << 16;
}

}  // namespace

void add_atomic_rows(Table& table) {
  using enum Variant;
  for_types<u32, u64>([&]<class T>() {
    add_atomic<T>(table, {"atom.add", "us", sizeof(T)}, IntegerAdd, [](T old, T a) { return old + a; });
    add_atomic<T>(table, {"atom.and", "b", sizeof(T)}, Idempotent, [](T old, T a) { return old & a; });
    add_atomic<T>(table, {"atom.or", "b", sizeof(T)}, Idempotent, [](T old, T a) { return old | a; });
    add_atomic<T>(table, {"atom.xor", "b", sizeof(T)}, Toggle, [](T old, T a) { return old ^ a; });
    add_atomic<T>(table, {"atom.exch", "b", sizeof(T)}, Exchange, [](T /*old*/, T a) { return a; });
  });
  for_types<u16, u32, u64>([&]<class T>() {
    add_atomic<T>(table, {"atom.cas", "b", sizeof(T)}, CompareAndSwap,
                  [](T old, T expected, T a) { return old == expected ? a : old; });
  });
  for_types<u32, u64, s32, s64>([&]<class T>() {
    add_atomic<T>(table, typed<T>("atom.min"), Idempotent, [](T old, T a) { return std::min(old, a); });
    add_atomic<T>(table, typed<T>("atom.max"), Idempotent, [](T old, T a) { return std::max(old, a); });
  });
  add_atomic<u32>(table, "atom.inc.u32", WrappingCount, [](u32 old, u32 limit) { return old >= limit ? 0 : old + 1; });
  add_atomic<u32>(table, "atom.dec.u32", WrappingCount,
                  [](u32 old, u32 limit) { return old == 0 || old > limit ? limit : old - 1; });
  constexpr auto kArrive = [](u64 old, u64 count) { return Mbarrier{old}.after(count, 0); };
  add_atomic<u64>(table, "mbarrier.arrive", PhaseArrival, kArrive);
  add_atomic<u64>(table, "cp.async.mbarrier.arrive", CopyArrival, kArrive);
  add_atomic<u64>(table, "mbarrier.arrive_drop", PhaseArrival,
                  [](u64 old, u64 count) { return Mbarrier{old}.after(count, count); });
  add_atomic<double>(table, "atom.add.f64", FloatAdd,
                     [](double old, double a) { return with_gpu_nan(old + a, old, a); });
  add_atomic<float>(table, "atom.add.noftz.f32", FloatAdd, [](float old, float a) { return old + a; });
  add_atomic<u16>(table, "atom.add.noftz.f16", FloatAdd, [](u16 old, u16 a) { return sum_of_halves<Half>(old, a); });
  add_atomic<u32>(table, "atom.add.noftz.f16x2", FloatAdd, [](u32 old, u32 a) { return sum_of_halves<Half>(old, a); });
  add_atomic<u16>(table, "atom.add.noftz.bf16", FloatAdd, [](u16 old, u16 a) { return sum_of_halves<Bfloat>(old, a); });
  add_atomic<u32>(table, "atom.add.noftz.bf16x2", FloatAdd,
                  [](u32 old, u32 a) { return sum_of_halves<Bfloat>(old, a); });
  add_atomic<float>(table, "atom.add.f32", FloatAdd, [](float old, float a) {
    constexpr Modifiers kFlush{.flush_to_zero = true};
    return flushed(flushed(old, kFlush) + flushed(a, kFlush), kFlush);
  });
}

}  // namespace warpglass::simt::isa
