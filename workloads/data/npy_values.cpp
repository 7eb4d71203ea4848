#include "workloads/data/npy_values.h"

#include <cmath>
#include <cstring>
#include <limits>

#include "simt/base/error.h"

namespace warpglass::workloads {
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

}  // namespace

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

}  // namespace warpglass::workloads
