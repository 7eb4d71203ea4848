// Half precision and bfloat16, alone and in pairs. Values are computed in double precision and rounded once.
#include "simt/isa/elementary.h"
#include "simt/isa/extremes.h"
#include "simt/isa/narrow_float.h"
#include "simt/isa/table.h"
#include "simt/isa/to_integer.h"

namespace warpglass::simt::isa {
namespace {

/// The host's rounding mode knows nothing of these formats, so these rows' functions are given the modifiers.
template <class R, class... Args>
void each_lane_with_modifiers(const Operation& operation, Registers& registers, LaneMask lanes) {
  const auto function = reinterpret_cast<R (*)(Modifiers, Args...)>(operation.form->function);
  Result<R> result{};
  std::apply(
      [&](const Source<Args>&... source) {
        for_each_lane(lanes, [&](unsigned lane) { result.set(lane, function(operation.modifiers, source[lane]...)); });
      },
      sources_of<R, Args...>(operation, registers));
  result.commit(registers, operation.operands.data(), lanes);
}

template <class R, class... Args>
Form& add_modified(Table& table, const std::string& name, Cost cost, Type result, Type source,
                   R (*function)(Modifiers, Args...)) {
  const Handler handler = each_lane_with_modifiers<R, Args...>;
  return table.add_row(name, {.results = {result},
                              .sources = std::vector(sizeof...(Args), source),
                              .cost = cost,
                              .handlers = at_every_width(handler),
                              .modified = handler,
                              .function = reinterpret_cast<void (*)()>(function)});
}

double sum_to_odd(double a, double b) {
  const double sum = a + b;
  const double part_of_b = sum - a;
  return made_odd(sum, (a - (sum - part_of_b)) + (b - part_of_b));
}

template <class T>
double double_to_odd(T a) {
  if constexpr (sizeof(T) == 8 && std::is_integral_v<T>) {
    return sum_to_odd(static_cast<double>(a >> 32) * 0x1p32, static_cast<u32>(a));
  } else {
    return a;
  }
}

double rectified(double a) { return a <= 0 ? 0 : a; }

using Fma = decltype([](double a, double b, double c) { return sum_to_odd(a * b, c); });

/// The value that is still to be rounded.
template <class Function, class... Values>
double unrounded(Rounding rounding, Values... values) {
  if constexpr (std::is_same_v<Function, Fma>) {
    // Terms that cancel give -0 when rounding down, and so does this.
    const auto negated_twice = [](double a, double b, double c) { return -Fma{}(-a, b, -c); };
    if (rounding == Rounding::Down) return negated_twice(values...);
  }
  return Function{}(values...);
}

template <class Format, class Function, class... Words>
u32 on_one(Modifiers modifiers, Words... words) {
  const double exact = unrounded<Function>(modifiers.rounding, Format::widen(Format::flushed(words, modifiers))...);
  return Format::flushed(Format::narrow(saturated(exact, modifiers), modifiers.rounding), modifiers);
}

template <class Format, class Function, class... Words>
u32 on_pair(Modifiers modifiers, Words... words) {
  return on_one<Format, Function>(modifiers, words...) | on_one<Format, Function>(modifiers, words >> 16 ...) << 16;
}

template <class>
using WordFor = u32;

/// Whether rows also get handlers for whole vectors, which take long to compile.
enum class Use : std::uint8_t { Rare, Common };

template <auto kFunction>
struct Unmodified {
  u32 operator()(auto... words) const { return kFunction(Modifiers{}, words...); }
};

template <Use kUse, auto kFunction, class... Words>
void add_width(Table& table, const std::string& name, Cost cost, Type type) {
  Form& row = add_modified(table, name, cost, type, type, kFunction);
  if constexpr (kUse == Use::Common) row.handlers = vectorised<AllLanes<Unmodified<kFunction>, u32, Words...>>();
}

template <Use kUse, class Format, class Function, class R, class... Args>
void add_widths(Table& table, std::string_view stem, Cost cost, R (* /*signature*/)(Args...)) {
  // `set` names the type of its result too.
  const auto name = [&](Type type) {
    return stem.starts_with("set") ? spell(stem, {type, type}) : spell(stem, {type});
  };
  add_width<kUse, on_one<Format, Function, WordFor<Args>...>, WordFor<Args>...>(table, name(Format::kType), cost,
                                                                                Format::kType);
  cost.sfu *= 2;
  add_width<kUse, on_pair<Format, Function, WordFor<Args>...>, WordFor<Args>...>(table, name(Format::kPairType), cost,
                                                                                 Format::kPairType);
}

template <Use kUse = Use::Rare, class Function>
void add_halves(Table& table, std::string_view stem, Cost cost, Function function) {
  add_widths<kUse, Half, Function>(table, stem, cost, +function);
  add_widths<kUse, Bfloat, Function>(table, stem, cost, +function);
}

template <class Holds>
void add_half_comparison(Table& table, const std::string& name, Holds holds) {
  add_halves(table, "set." + name, kFma, holds);
  for_types<Half, Bfloat>([&]<class F>() {
    add_modified(
        table, spell("setp." + name, {F::kType}), kFma, Type::Pred, F::kType,
        +[](Modifiers modifiers, u32 a, u32 b) { return on_one<F, Holds>(modifiers, a, b) != 0; });
  });
}

void add_half_comparisons(Table& table) {
  add_half_comparison(table, "eq", [](float a, float b) { return a == b; });
  add_half_comparison(table, "ne", [](float a, float b) { return std::islessgreater(a, b); });
  add_half_comparison(table, "lt", [](float a, float b) { return a < b; });
  add_half_comparison(table, "le", [](float a, float b) { return a <= b; });
  add_half_comparison(table, "gt", [](float a, float b) { return a > b; });
  add_half_comparison(table, "ge", [](float a, float b) { return a >= b; });
  add_half_comparison(table, "equ", [](float a, float b) { return !std::islessgreater(a, b); });
  add_half_comparison(table, "neu", [](float a, float b) { return a != b; });
  add_half_comparison(table, "ltu", [](float a, float b) { return !(a >= b); });
  add_half_comparison(table, "leu", [](float a, float b) { return !(a > b); });
  add_half_comparison(table, "gtu", [](float a, float b) { return !(a <= b); });
  add_half_comparison(table, "geu", [](float a, float b) { return !(a < b); });
  add_half_comparison(table, "num", [](float a, float b) { return !std::isunordered(a, b); });
  add_half_comparison(table, "nan", [](float a, float b) { return std::isunordered(a, b); });
}

template <class F, class Round>
void add_half_rounding(Table& table, std::string_view stem, Round /*round*/) {
  add_modified(table, spell(stem, {F::kType, F::kType}), kSfu, F::kType, F::kType, on_one<F, Round, u32>);
  for_types<u8, u16, u32, u64, s8, s16, s32, s64>([&]<class To>() {
    const auto convert = [](u32 a) { return to_integer<To>(Round{}(F::widen(a))); };
    table.add_scalar(spell(stem, {type_of<To>(), F::kType}), kSfu, convert).sources = {F::kType};
  });
}

template <class F, class From, bool kRectify = false, bool kFinite = false>
u32 to_narrow(Modifiers modifiers, From a) {
  // The machine's conversion to half precision has no .ftz, and the assembler drops it.
  const double exact = saturated(double_to_odd(std::is_same_v<F, Half> ? a : flushed(a, modifiers)), modifiers);
  const u32 bits = F::narrow(kRectify ? rectified(exact) : exact, modifiers.rounding);
  return kFinite && bits % F::kSign == F::kInfinity ? bits - 1 : bits;
}

template <class F, bool kRectify, bool kFinite>
void add_from_float(Table& table, std::string_view stem) {
  static constexpr auto kConvert = to_narrow<F, float, kRectify, kFinite>;
  Form& one = add_modified(table, spell(stem, {F::kType, Type::F32}), kAlu, F::kType, Type::F32, kConvert);
  if constexpr (!kRectify && !kFinite) {
    const auto nearest = [](float a) { return F::narrow(a); };
    one.handlers = vectorised<AllLanes<decltype(nearest), u32, float>>();
  }
  Form& two = add_modified(
      table, spell(stem, {F::kPairType, Type::F32}), kAlu, F::kPairType, Type::F32,
      +[](Modifiers m, float high, float low) { return kConvert(m, high) << 16 | kConvert(m, low); });
  if constexpr (!kRectify && !kFinite) {
    const auto nearest = [](float high, float low) { return F::narrow(high) << 16 | F::narrow(low); };
    two.handlers = vectorised<AllLanes<decltype(nearest), u32, float, float>>();
  }
}

template <class F, class Other>
void add_half_conversions(Table& table) {
  table.add(spell("cvt", {Type::F32, F::kType}), kFma, [](u32 a) { return F::widen(a); }).sources = {F::kType};
  table.add_scalar(spell("cvt", {Type::F64, F::kType}), kSfu, [](u32 a) { return double{F::widen(a)}; }).sources = {
      F::kType};
  add_from_float<F, false, false>(table, "cvt");
  add_from_float<F, true, false>(table, "cvt.relu");
  add_from_float<F, false, true>(table, "cvt.satfinite");
  add_from_float<F, true, true>(table, "cvt.relu.satfinite");
  for_types<u8, u16, u32, u64, s8, s16, s32, s64, double>([&]<class From>() {
    add_modified(table, spell("cvt", {F::kType, type_of<From>()}), kSfu, F::kType, type_of<From>(), to_narrow<F, From>);
  });
  for_types<F, Other>([&]<class From>() {
    add_modified(
        table, spell("cvt", {F::kType, From::kType}), kFma, F::kType, From::kType,
        +[](Modifiers modifiers, u32 a) { return to_narrow<F, double>(modifiers, From::widen(a)); });
  });
  add_half_rounding<F>(table, "cvt.rni", [](float a) { return std::nearbyint(a); });
  add_half_rounding<F>(table, "cvt.rzi", [](float a) { return std::trunc(a); });
  add_half_rounding<F>(table, "cvt.rmi", [](float a) { return std::floor(a); });
  add_half_rounding<F>(table, "cvt.rpi", [](float a) { return std::ceil(a); });
}

}  // namespace

void add_half_rows(Table& table) {
  add_halves<Use::Common>(table, "add", kFma, [](double a, double b) { return a + b; });
  add_halves<Use::Common>(table, "sub", kFma, [](double a, double b) { return a - b; });
  add_halves<Use::Common>(table, "mul", kFma, [](double a, double b) { return a * b; });
  add_halves<Use::Common>(table, "fma", kFma, Fma{});
  add_halves(table, "fma.relu", kFma, [](double a, double b, double c) { return rectified(sum_to_odd(a * b, c)); });
  add_halves(table, "neg", kFma, [](float a) { return -a; });
  add_halves(table, "abs", kFma, [](float a) { return std::abs(a); });
  add_halves(table, "min", kAlu, [](float a, float b) { return minimum(a, b); });
  add_halves(table, "max", kAlu, [](float a, float b) { return maximum(a, b); });
  add_halves(table, "min.NaN", kAlu, [](float a, float b) { return std::isunordered(a, b) ? NAN : minimum(a, b); });
  add_halves(table, "max.NaN", kAlu, [](float a, float b) { return std::isunordered(a, b) ? NAN : maximum(a, b); });
  add_halves(table, "ex2.approx", kSfu, [](float a) { return elementary::exp2(a); });
  add_halves(table, "tanh.approx", kSfu, [](float a) { return elementary::tanh(a); });
  add_half_comparisons(table);
  add_half_conversions<Half, Bfloat>(table);
  add_half_conversions<Bfloat, Half>(table);

  // Ties go away from zero.
  table
      .add("cvt.rna.tf32.f32", {.alu = 3},
           [](u32 a) { return (a << 1 > 0xFF000000 ? 0x7FFFFFFF : a + 0x1000) & ~0x1FFFU; })
      .sources = {Type::F32};
}

}  // namespace warpglass::simt::isa
