#include "warpglass/compare.h"

#include <cmath>
#include <cstring>
#include <limits>

#include "simt/base/error.h"
#include "simt/base/npy.h"
#include "tools/cli/commands.h"

namespace warpglass::cli {
namespace {

float half_to_float(std::uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const auto fraction = static_cast<float>(bits & 1023);
  float magnitude = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  if (exponent == 31) magnitude = fraction == 0 ? std::numeric_limits<float>::infinity() : std::nanf("");
  return bits >> 15 != 0 ? -magnitude : magnitude;
}

template <class From, class To>
TensorData converted(
    const NpyArray& array, const Shape& shape, To (*convert)(From) = [](From x) { return static_cast<To>(x); }) {
  std::vector<To> values(array.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    From value;
    std::memcpy(&value, &array.bytes[i * sizeof(From)], sizeof(From));
    values[i] = convert(value);
  }
  return TensorData::from_vector(values, shape);
}

/// In the nearest type that tensors have.
TensorData npy_values(const NpyArray& array, const std::string& path) {
  const Shape shape = array.shape.empty() ? Shape{1} : Shape(array.shape.begin(), array.shape.end());
  const std::string type = to_string(array.type);
  for (const DType dtype : {DType::Float32, DType::Float64, DType::Int64}) {
    if (type == to_string(dtype)) return TensorData::from_bytes(array.bytes, dtype, shape);
  }
  if (type == "float16") return converted<std::uint16_t, float>(array, shape, half_to_float);
  if (type == "int8") return converted<std::int8_t, std::int64_t>(array, shape);
  if (type == "int16") return converted<std::int16_t, std::int64_t>(array, shape);
  if (type == "int32") return converted<std::int32_t, std::int64_t>(array, shape);
  if (type == "uint8" || type == "bool") return converted<std::uint8_t, std::int64_t>(array, shape);
  if (type == "uint16") return converted<std::uint16_t, std::int64_t>(array, shape);
  if (type == "uint32") return converted<std::uint32_t, std::int64_t>(array, shape);
  if (type == "uint64") return converted<std::uint64_t, double>(array, shape);
  fail(ErrorKind::Input, "{} holds {}; save its real and imaginary parts, and compare those", path, type);
}

}  // namespace

int compare_command(CommandLine& line) {
  CompareOptions options;
  line.usage("ACTUAL.npy EXPECTED.npy [OPTIONS]");
  line.option("atol", "X", options.atol, "absolute tolerance");
  line.option("rtol", "X", options.rtol, "tolerance relative to the expected value");
  line.option("max-error-ratio", "X", options.max_error_ratio, "the share of elements that may be off");
  line.option("max-error-count", "N", options.max_error_count, "how many of them to show");
  line.epilogue(
      "An element is off when |actual - expected| > atol + rtol * |expected|. The status is 1 if too many are off,\n"
      "if shapes or dtypes differ, if ACTUAL holds a NaN or an infinity, or if EXPECTED holds a NaN.");
  const std::vector<std::string> paths = line.parse(2, 2);
  options.name = paths[0];

  const NpyArray actual = read_npy(paths[0]);
  const NpyArray expected = read_npy(paths[1]);
  if (actual.type != expected.type) {
    fmt::print("FAIL: {} has dtype {}, but {} has {}\n", paths[0], to_string(actual.type), paths[1],
               to_string(expected.type));
    return 1;
  }
  const CompareReport report = compare(npy_values(actual, paths[0]), npy_values(expected, paths[1]), options);
  fmt::print("{}{}: {} {} {}\n", report.message, report.passed ? "PASS" : "FAIL", paths[0],
             report.passed ? "matches" : "does not match", paths[1]);
  return report.passed ? 0 : 1;
}

}  // namespace warpglass::cli
