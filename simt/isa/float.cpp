// Single- and double-precision arithmetic. The .approx forms are more exact than PTX's error bounds ask.
#include <functional>
#include <limits>

#include "simt/isa/elementary.h"
#include "simt/isa/extremes.h"
#include "simt/isa/nan.h"
#include "simt/isa/table.h"

namespace warpglass::simt::isa {
namespace {

/// With .ftz, a result that is subnormal before rounding becomes zero, though it would round to the least normal
/// number. Products do this when rounded to nearest, and quotients always (as measured by github.com/vosen/ptx_tests).
template <class Exact, bool kInEveryMode, class... Args>
void flush_before_rounding(const Operation& operation, Registers& registers, LaneMask lanes) {
  LaneMask subnormal = 0;
  if (operation.modifiers.flush_to_zero && (kInEveryMode || operation.modifiers.rounding == Rounding::Nearest)) {
    const auto sources = sources_of<float, Args...>(operation, registers);
    for_each_lane(lanes, [&](unsigned lane) {
      const double exact = std::apply([&](const auto&... source) { return Exact{}(double{source[lane]}...); }, sources);
      if (std::abs(exact) < std::numeric_limits<float>::min()) subnormal |= kLaneBits[lane];
    });
  }
  each_active_lane<float, Args...>(operation, registers, lanes);
  Lanes& result = registers.words[operation.operands[0]];
  for_each_lane(subnormal, [&](unsigned lane) {
    if ((result[lane] & ~kSignBit) == kLeastNormalBits) result[lane] &= kSignBit;
  });
}

using Reciprocal = decltype([](auto a) { return 1 / a; });

template <class T>
void add_arithmetic(Table& table) {
  constexpr bool kDouble = sizeof(T) == 8;
  constexpr Cost kCost = kDouble ? kFp64 : kFma;
  constexpr Cost kSelect = kDouble ? Cost{.fp64 = 1, .alu = 3} : kAlu;
  // Newton's iteration from the SFU's estimate, with the branch around the slow path.
  constexpr Cost kDivide =
      kDouble ? Cost{.sfu = 1, .fp64 = 8, .alu = 4, .other = 3} : Cost{.sfu = 2, .fma = 5, .other = 3};
  constexpr Cost kReciprocal =
      kDouble ? Cost{.sfu = 1, .fp64 = 5, .alu = 3, .other = 3} : Cost{.sfu = 1, .fma = 3, .alu = 3, .other = 3};
  constexpr Cost kRoot =
      kDouble ? Cost{.sfu = 1, .fp64 = 8, .alu = 4, .other = 3} : Cost{.sfu = 1, .fma = 4, .alu = 2, .other = 3};

  table.add(typed<T>("add"), kCost, [](T a, T b) { return with_gpu_nan(a + b, a, b); });
  table.add(typed<T>("sub"), kCost, [](T a, T b) { return with_gpu_nan(a - b, a, b); });
  Form& product = table.add(typed<T>("mul"), kCost, [](T a, T b) { return with_gpu_nan(a * b, a, b); });
  table.add({typed<T>("fma"), typed<T>("mad")}, kCost,
            [](T a, T b, T c) { return with_gpu_nan(std::fma(a, b, c), a, b, c); });
  Form& quotient = table.add(typed<T>("div"), kDivide, [](T a, T b) { return with_gpu_nan(a / b, a, b); });
  Form& reciprocal = table.add(typed<T>("rcp"), kReciprocal, [](T a) { return 1 / a; });
  if constexpr (!kDouble) {
    product.modified = flush_before_rounding<std::multiplies<>, false, T, T>;
    quotient.modified = flush_before_rounding<std::divides<>, true, T, T>;
    reciprocal.modified = flush_before_rounding<Reciprocal, true, T>;
  }
  table.add(typed<T>("sqrt"), kRoot, [](T a) { return with_gpu_nan(std::sqrt(a), a); });
  table.add(typed<T>("neg"), kCost, [](T a) { return -a; });
  table.add(typed<T>("abs"), kCost, [](T a) { return std::abs(a); });
  table.add(typed<T>("min"), kSelect, [](T a, T b) { return minimum(a, b); });
  table.add(typed<T>("max"), kSelect, [](T a, T b) { return maximum(a, b); });
  table.add(typed<T>("rsqrt.approx"), kDouble ? kReciprocal : kSfu,
            [](T a) { return with_gpu_nan(1 / std::sqrt(a), a); });
  // On the bits, since it keeps a NaN's payload.
  using Bits = BitsOf<T>;
  Form& signed_copy = table.add_scalar(typed<T>("copysign"), kAlu, [](Bits sign, Bits magnitude) {
    constexpr Bits kMagnitude = ~Bits{0} >> 1;
    return (sign & ~kMagnitude) | (magnitude & kMagnitude);
  });
  signed_copy.results = {type_of<T>()};
  signed_copy.sources = {type_of<T>(), type_of<T>()};

  table.add_scalar(typed<T>("testp.finite"), kAlu, [](T a) { return std::isfinite(a); });
  table.add_scalar(typed<T>("testp.infinite"), kAlu, [](T a) { return std::isinf(a); });
  table.add_scalar(typed<T>("testp.number"), kAlu, [](T a) { return !std::isnan(a); });
  table.add_scalar(typed<T>("testp.notanumber"), kAlu, [](T a) { return std::isnan(a); });
  table.add_scalar(typed<T>("testp.normal"), kAlu, [](T a) { return std::isnormal(a) || a == 0; });
  table.add_scalar(typed<T>("testp.subnormal"), kAlu, [](T a) { return std::fpclassify(a) == FP_SUBNORMAL; });
}

/// The two double-precision estimates with .ftz read and write only the high word of a value.
double flushed_high_word(double a) {
  const u64 bits =
      std::isnan(a) ? ~u64{0} >> 1 : to_bits(std::fpclassify(a) == FP_SUBNORMAL ? std::copysign(0.0, a) : a);
  return from_bits<double>(bits >> 32 << 32);
}

}  // namespace

void add_float_rows(Table& table) {
  for_types<float, double>([&]<class T>() { add_arithmetic<T>(table); });

  constexpr Cost kScaledSfu{.sfu = 1, .fma = 1};
  static constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
  table.add_scalar("min.NaN.f32", kAlu, [](float a, float b) { return std::isunordered(a, b) ? kNan : minimum(a, b); });
  table.add_scalar("max.NaN.f32", kAlu, [](float a, float b) { return std::isunordered(a, b) ? kNan : maximum(a, b); });
  // The reciprocal of a divisor above 2^126 is flushed to zero.
  table.add("div.approx.f32", kScaledSfu,
            [](float a, float b) { return std::abs(b) > 0x1p126F ? a * std::copysign(0.0F, b) : a / b; });
  table.add("div.full.f32", {.sfu = 1, .fma = 3, .alu = 2}, [](float a, float b) { return a / b; });
  table.add("rcp.approx.f32", kSfu, [](float a) { return 1 / a; });
  table.add("sqrt.approx.f32", kSfu, [](float a) { return std::sqrt(a); });
  table.add_scalar("rcp.approx.ftz.f64", kSfu, [](double a) { return flushed_high_word(1 / flushed_high_word(a)); });
  table.add_scalar("rsqrt.approx.ftz.f64", kSfu,
                   [](double a) { return flushed_high_word(1 / std::sqrt(flushed_high_word(a))); });
  table.add_scalar("sin.approx.f32", kScaledSfu, [](float a) { return std::sin(a); });
  table.add_scalar("cos.approx.f32", kScaledSfu, [](float a) { return std::cos(a); });
  table.add("lg2.approx.f32", kSfu, [](float a) { return elementary::log2(a); });
  table.add("ex2.approx.f32", kSfu, [](float a) { return elementary::exp2(a); });
  table.add("tanh.approx.f32", kSfu, [](float a) { return elementary::tanh(a); });
}

}  // namespace warpglass::simt::isa
