// NumPy's .npy files, as plain bytes with an element type and a shape.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace warpglass {

struct NpyType {
  /// The values are NumPy's letters.
  enum class Kind : char { Bool = 'b', Signed = 'i', Unsigned = 'u', Float = 'f', Complex = 'c' };

  Kind kind = Kind::Float;
  std::size_t bytes = 4;

  bool operator==(const NpyType&) const = default;
};

/// NumPy's name for it, such as "float32".
std::string to_string(NpyType type);

struct NpyArray {
  NpyType type;
  std::vector<std::size_t> shape;  ///< Empty for a scalar.
  std::vector<std::byte> bytes;    ///< Little-endian and in C order, whatever the file held.

  [[nodiscard]] std::size_t size() const { return bytes.size() / type.bytes; }
};

/// `name` stands for the contents in error messages.
NpyArray parse_npy(std::string_view contents, std::string_view name);
NpyArray read_npy(const std::filesystem::path& path);

/// The contents of its file.
std::string npy_contents(const NpyArray& array);
/// Writes the file whole or not at all.
void write_npy(const std::filesystem::path& path, const NpyArray& array);

}  // namespace warpglass
