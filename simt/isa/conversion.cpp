// cvt. Between integers it only moves and extends words unless it saturates, and lowering does that itself.
#include <limits>

#include "simt/isa/nan.h"
#include "simt/isa/table.h"
#include "simt/isa/to_integer.h"

namespace warpglass::simt::isa {
namespace {

using Truncate = decltype([](auto a) { return std::trunc(a); });

template <class From, class Round>
void add_rounding(Table& table, std::string_view stem, Round /*round*/) {
  table.add(typed<From, From>(stem), kSfu, [](From a) { return with_gpu_nan(Round{}(a), a); });
  for_types<u8, u16, u32, u64, s8, s16, s32, s64>([&]<class To>() {
    const auto convert = [](From a) { return to_integer<To>(Round{}(a)); };
    // Other roundings than C's own are rare.
    if constexpr (std::is_same_v<To, s32> || (std::is_same_v<Round, Truncate> && sizeof(From) == 4 && sizeof(To) < 8)) {
      table.add(typed<To, From>(stem), kSfu, convert);
    } else {
      table.add_scalar(typed<To, From>(stem), kSfu, convert);
    }
  });
}

template <class F>
void add_float_conversions(Table& table) {
  add_rounding<F>(table, "cvt.rni", [](F a) { return std::nearbyint(a); });
  add_rounding<F>(table, "cvt.rzi", Truncate{});
  add_rounding<F>(table, "cvt.rmi", [](F a) { return std::floor(a); });
  add_rounding<F>(table, "cvt.rpi", [](F a) { return std::ceil(a); });
  for_types<u16, s16, u32, s32, float, double>([&]<class From>() {
    table.add(typed<F, From>("cvt"), std::is_same_v<F, From> ? kFma : kSfu, [](From a) { return static_cast<F>(a); });
  });
  for_types<u8, u64, s8, s64>(
      [&]<class From>() { table.add_scalar(typed<F, From>("cvt"), kSfu, [](From a) { return static_cast<F>(a); }); });
}

template <class To, class From>
To saturate_integer(From a) {
  if (std::in_range<To>(a)) return static_cast<To>(a);
  return a > 0 ? std::numeric_limits<To>::max() : std::numeric_limits<To>::min();
}

template <class... Ts>
void add_saturating(Table& table) {
  for_types<Ts...>(
      [&]<class To>() { (table.add_scalar(typed<To, Ts>("cvt.sat"), {.alu = 2}, saturate_integer<To, Ts>), ...); });
}

}  // namespace

void add_conversion_rows(Table& table) {
  for_types<float, double>([&]<class F>() { add_float_conversions<F>(table); });
  add_saturating<u8, u16, u32, u64, s8, s16, s32, s64>(table);
  table.add("extend.u8", kAlu, [](u32 a) { return static_cast<u8>(a); });
  table.add("extend.s8", kAlu, [](u32 a) { return static_cast<s8>(a); });
  table.add("extend.u16", kAlu, [](u32 a) { return static_cast<u16>(a); });
  table.add("extend.s16", kAlu, [](u32 a) { return static_cast<s16>(a); });
}

}  // namespace warpglass::simt::isa
