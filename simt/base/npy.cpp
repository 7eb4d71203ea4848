// The format is described in NumPy's reference, under numpy.lib.format.
#include "simt/base/npy.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>
#include <span>

#include "simt/base/error.h"
#include "simt/base/files.h"

namespace warpglass {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kNpyMagic = "\x93NUMPY";
constexpr std::size_t kNpyAlignment = 64;
constexpr std::size_t kNpyMaxDimensions = 64;  // As in NumPy.
constexpr auto kNpyTypeCodes = std::to_array<std::string_view>(
    {"b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"});

/// The header, which is a Python dictionary with three keys.
class NpyHeader {
 public:
  NpyHeader(std::string_view text, std::string_view file) : text_(text), file_(file) {}

  [[nodiscard]] NpyType type() const {
    const std::string_view description = descr();
    const std::string_view code = skip(description, "<>|=");
    if (std::ranges::find(kNpyTypeCodes, code) == kNpyTypeCodes.end()) {
      fail(ErrorKind::Input, "{}: dtype '{}' is not supported; save booleans, integers, or floats of up to 64 bits",
           file_, description);
    }
    return {static_cast<NpyType::Kind>(code[0]), std::stoul(std::string(code.substr(1)))};
  }

  [[nodiscard]] bool big_endian() const { return descr().starts_with('>'); }

  [[nodiscard]] bool fortran_order() const {
    const std::string_view text = value("fortran_order");
    if (!text.starts_with("True") && !text.starts_with("False")) malformed("fortran_order");
    return text.starts_with("True");
  }

  [[nodiscard]] std::vector<std::size_t> shape() const {
    std::string_view text = value("shape");
    if (!text.starts_with('(')) malformed("shape");
    text.remove_prefix(1);
    std::vector<std::size_t> lengths;
    // Python 2 wrote an L after each number.
    while (!(text = skip(text, " ,L")).starts_with(')')) {
      const auto [end, error] = std::from_chars(text.begin(), text.end(), lengths.emplace_back());
      if (error != std::errc{} || lengths.size() > kNpyMaxDimensions) malformed("shape");
      text = {end, text.end()};
    }
    return lengths;
  }

 private:
  static std::string_view skip(std::string_view text, std::string_view characters) {
    return text.substr(std::min(text.find_first_not_of(characters), text.size()));
  }

  [[noreturn]] void malformed(std::string_view key) const {
    fail(ErrorKind::Input, "{}: the .npy header has no valid '{}'", file_, key);
  }

  /// The rest of the header, from the key's value on.
  [[nodiscard]] std::string_view value(std::string_view key) const {
    const std::size_t at = text_.find(key);
    if (at == std::string_view::npos) malformed(key);
    return skip(skip(text_.substr(at + key.size()), "'\""), " :");
  }

  [[nodiscard]] std::string_view descr() const {
    const std::string_view text = value("descr");
    if (text.starts_with('[')) fail(ErrorKind::Input, "{}: arrays of records are not supported; save one field", file_);
    const std::size_t end = text.find_first_of("'\"", 1);
    if (end == std::string_view::npos) malformed("descr");
    return text.substr(1, end - 1);
  }

  std::string_view text_;
  std::string_view file_;
};

/// Removes the magic string, the version and the header from `contents`, and returns the header.
std::string_view take_npy_header(std::string_view& contents, std::string_view name) {
  if (contents.starts_with("PK")) fail(ErrorKind::Input, "{} is a .npz archive; save one array with numpy.save", name);
  if (!contents.starts_with(kNpyMagic))
    fail(ErrorKind::Input, "{} is not a .npy file; write one with numpy.save", name);
  const auto take = [&](std::size_t count) {
    if (contents.size() < count) fail(ErrorKind::Input, "{} is truncated: it ends inside the .npy header", name);
    const std::string_view taken = contents.substr(0, count);
    contents.remove_prefix(count);
    return taken;
  };
  take(kNpyMagic.size());
  const int version = static_cast<unsigned char>(take(2)[0]);
  if (version < 1 || version > 3) fail(ErrorKind::Input, "{}: version {} of .npy is not supported", name, version);
  const std::string_view length_bytes = take(version == 1 ? 2 : 4);
  std::size_t length = 0;
  std::memcpy(&length, length_bytes.data(), length_bytes.size());
  return take(length);
}

std::size_t npy_data_bytes(const NpyArray& array, std::string_view name) {
  std::size_t bytes = array.type.bytes;
  for (const std::size_t length : array.shape) {
    if (__builtin_mul_overflow(bytes, length, &bytes)) {
      fail(ErrorKind::Input, "{}: shape ({}) is too large", name, fmt::join(array.shape, ", "));
    }
  }
  return bytes;
}

void swap_byte_order(NpyArray& array) {
  const std::size_t word = array.type.kind == NpyType::Kind::Complex ? array.type.bytes / 2 : array.type.bytes;
  for (std::size_t at = 0; at < array.bytes.size(); at += word) {
    std::ranges::reverse(std::span(array.bytes).subspan(at, word));
  }
}

void fortran_to_c_order(NpyArray& array) {
  const std::size_t element = array.type.bytes;
  std::vector<std::byte> reordered(array.bytes.size());
  for (std::size_t from = 0; from < array.size(); ++from) {
    std::size_t to = 0;
    std::size_t rest = from;
    for (const std::size_t length : array.shape) {
      to = to * length + rest % length;
      rest /= length;
    }
    std::memcpy(&reordered[to * element], &array.bytes[from * element], element);
  }
  array.bytes = std::move(reordered);
}

}  // namespace

std::string to_string(NpyType type) {
  const std::size_t bits = type.bytes * 8;
  switch (type.kind) {
    case NpyType::Kind::Signed: return fmt::format("int{}", bits);
    case NpyType::Kind::Unsigned: return fmt::format("uint{}", bits);
    case NpyType::Kind::Float: return fmt::format("float{}", bits);
    case NpyType::Kind::Complex: return fmt::format("complex{}", bits);
    case NpyType::Kind::Bool: break;
  }
  return "bool";
}

NpyArray parse_npy(std::string_view contents, std::string_view name) {
  const NpyHeader header(take_npy_header(contents, name), name);
  NpyArray array{.type = header.type(), .shape = header.shape()};
  const std::size_t needed = npy_data_bytes(array, name);
  if (contents.size() < needed) {
    fail(ErrorKind::Input, "{} is truncated: {} of shape ({}) needs {} bytes, and it holds {}", name,
         to_string(array.type), fmt::join(array.shape, ", "), needed, contents.size());
  }
  const auto data = std::as_bytes(std::span(contents).first(needed));
  array.bytes.assign(data.begin(), data.end());
  if (header.big_endian()) swap_byte_order(array);
  if (header.fortran_order()) fortran_to_c_order(array);
  return array;
}

NpyArray read_npy(const std::filesystem::path& path) { return parse_npy(read_file(path), path.string()); }

std::string npy_contents(const NpyArray& array) {
  std::string header = fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                   array.type.bytes == 1 ? '|' : '<', static_cast<char>(array.type.kind),
                                   array.type.bytes, fmt::join(array.shape, ", "), array.shape.size() == 1 ? "," : "");
  const std::size_t unpadded = kNpyMagic.size() + 4 + header.size() + 1;
  header.append(kNpyAlignment - unpadded % kNpyAlignment, ' ') += '\n';

  std::string contents(kNpyMagic);
  contents += {1, 0, static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
  contents += header;
  contents.append(reinterpret_cast<const char*>(array.bytes.data()), array.bytes.size());
  return contents;
}

void write_npy(const std::filesystem::path& path, const NpyArray& array) { write_file(path, npy_contents(array)); }

}  // namespace warpglass
