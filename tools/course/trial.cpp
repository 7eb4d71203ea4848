#include "tools/course/trial.h"

#include <fmt/core.h>

#include <cstring>

#include "tensor/storage/shape.h"
#include "warpglass/float16.h"

namespace warpglass::course {
namespace {

constexpr std::uint32_t kUnwrittenWord = 0xFFF5A5A5;  // A NaN as a float, and twice over as a double.

template <class Action>
void with_element_type(NpyType type, Action action) {
  if (type == NpyType{NpyType::Kind::Float, sizeof(Fp16)}) return action(Fp16{});
  if (type.kind == NpyType::Kind::Float) return type.bytes == sizeof(float) ? action(float{}) : action(double{});
  if (type.kind == NpyType::Kind::Unsigned) return type.bytes == 1 ? action(std::uint8_t{}) : action(std::uint32_t{});
  return type.bytes == sizeof(std::int32_t) ? action(std::int32_t{}) : action(std::int64_t{});
}

}  // namespace

std::int64_t Array::size() const { return element_count(shape); }

std::string Array::element_name(std::int64_t index) const {
  if (index < 0 || index >= size()) return fmt::format("{}[{}]", name, index);
  std::string indices;
  for (std::size_t dim = shape.size(); dim-- > 0; index /= shape[dim]) {
    indices.insert(0, fmt::format("[{}]", index % shape[dim]));
  }
  return name + indices;
}

std::vector<std::byte> Array::initial_bytes() const {
  if (!initial.empty()) return bytes_of(initial);
  std::vector<std::byte> bytes(size_in_bytes());
  for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<std::byte>(kUnwrittenWord >> i % 4 * 8);
  return bytes;
}

std::vector<std::byte> Array::bytes_of(const std::vector<double>& values) const {
  std::vector<std::byte> bytes(size_in_bytes());
  with_element_type(type, [&]<class T>(T) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      const auto value = static_cast<T>(values[i]);
      std::memcpy(&bytes[i * sizeof(T)], &value, sizeof(T));
    }
  });
  return bytes;
}

std::vector<double> Array::values_of(std::span<const std::byte> bytes) const {
  std::vector<double> values(size());
  with_element_type(type, [&]<class T>(T value) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      std::memcpy(&value, &bytes[i * sizeof(T)], sizeof(T));
      values[i] = static_cast<double>(value);
    }
  });
  return values;
}

bool Array::is_unwritten(std::span<const std::byte> bytes, std::int64_t index) const {
  return initial.empty() && type.bytes >= sizeof kUnwrittenWord &&
         std::memcmp(&bytes[index * type.bytes], &kUnwrittenWord, sizeof kUnwrittenWord) == 0;
}

std::string label_of(const Variables& variables) {
  std::string label;
  for (const auto& [name, value] : variables) label += fmt::format("{}{} = {}", label.empty() ? "" : ", ", name, value);
  return label;
}

}  // namespace warpglass::course
