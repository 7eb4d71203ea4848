#include "tools/cli/kernel_arguments.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <climits>
#include <cstring>
#include <sstream>

#include "simt/core/error.h"
#include "simt/core/files.h"
#include "simt/core/text.h"

namespace warpglass::cli {
namespace {

using simt::Type;

constexpr std::uint64_t kMostZeroedBytes = std::uint64_t{1} << 32;

bool names_npy_file(std::string_view word) { return to_lower(word).ends_with(".npy"); }

/// From "float32" and "64x64".
NpyArray zeroed_array(const std::string& type_name, const std::string& shape) {
  using enum NpyType::Kind;
  const std::vector<NpyType> types{{Float, 2},  {Float, 4},    {Float, 8},    {Signed, 1},   {Signed, 2},   {Signed, 4},
                                   {Signed, 8}, {Unsigned, 1}, {Unsigned, 2}, {Unsigned, 4}, {Unsigned, 8}, {Bool, 1}};
  std::vector<std::string> names(types.size());
  std::ranges::transform(types, names.begin(), [](NpyType type) { return to_string(type); });
  NpyArray array{
      .type =
          types[parse_choice("an array's type", type_name, std::vector<std::string_view>(names.begin(), names.end()))]};
  std::uint64_t bytes = array.type.bytes;
  std::istringstream sizes(to_lower(shape));
  for (std::string size; std::getline(sizes, size, 'x');) {
    bytes *= array.shape.emplace_back(parse_count("an array's size", size, 1, kMostZeroedBytes / bytes));
  }
  array.bytes.resize(bytes);
  return array;
}

/// PTX does not tell signed parameters from unsigned ones, so either range is accepted.
std::uint64_t integer_bits(std::string_view what, std::string_view text, unsigned bytes) {
  const std::uint64_t most = ~std::uint64_t{0} >> (64 - CHAR_BIT * bytes);
  const bool is_negative = text.starts_with('-');
  const std::string digits = to_lower(text.substr(is_negative ? 1 : 0));
  if (!digits.starts_with("0x")) {
    return is_negative ? -parse_count(what, digits, 0, most / 2 + 1) : parse_count(what, digits, 0, most);
  }
  std::uint64_t bits = 0;
  const auto [end, error] = std::from_chars(digits.data() + 2, digits.data() + digits.size(), bits, 16);
  if (error != std::errc{} || *end != '\0' || bits > most)
    fail(ErrorKind::Input, "{} must fit in {} bytes, not '{}'", what, bytes, text);
  return is_negative ? -bits : bits;
}

std::uint64_t scalar_bits(std::string_view what, std::string_view text, const simt::KernelParameter& parameter) {
  if (parameter.type == Type::B8 && parameter.bytes > 1) {
    fail(ErrorKind::Input, "{} is a struct; give a .npy file that holds its {} bytes", what, parameter.bytes);
  }
  // Newer compilers give floats an untyped parameter.
  const bool is_untyped = parameter.type == Type::B32 || parameter.type == Type::B64;
  if (parameter.type != Type::F32 && parameter.type != Type::F64 &&
      !(is_untyped && text.find('.') != std::string_view::npos)) {
    return integer_bits(what, text, parameter.bytes);
  }
  const double value = parse_number(what, text);
  return parameter.bytes == sizeof(double) ? std::bit_cast<std::uint64_t>(value)
                                           : std::bit_cast<std::uint32_t>(static_cast<float>(value));
}

}  // namespace

KernelArguments::Array KernelArguments::read_array(const std::string& word) {
  const std::size_t first = word.find(':');
  const std::size_t last = word.rfind(':');
  if (first == std::string::npos || std::filesystem::exists(word)) return {read_npy(word), word, true};
  const std::string output = word.substr(last + 1);
  check_writable(output);
  if (first == last) return {read_npy(word.substr(0, first)), output};
  return {zeroed_array(word.substr(0, first), word.substr(first + 1, last - first - 1)), output};
}

simt::DeviceAddress KernelArguments::upload(simt::Gpu& gpu, Array array) {
  const auto same = std::ranges::find(arrays_, array.output, &Array::output);
  if (same != arrays_.end()) return same->address;
  array.address = gpu.memory().allocate(std::max<std::size_t>(array.values.bytes.size(), 1));
  gpu.copy_to_device(array.address, array.values.bytes);
  return arrays_.emplace_back(std::move(array)).address;
}

KernelArguments::KernelArguments(simt::Gpu& gpu, const simt::LoadedKernel& kernel, std::span<const std::string> words)
    : parameters_(kernel.parameter_bytes()) {
  if (words.size() != kernel.parameters().size()) {
    fail(ErrorKind::Input, "{} takes {} arguments, not {}", kernel.name(), kernel.parameters().size(), words.size());
  }
  for (std::size_t i = 0; i < words.size(); ++i) {
    const simt::KernelParameter& parameter = kernel.parameters()[i];
    const std::string what = fmt::format("argument {} of {}", i + 1, kernel.name());
    std::uint64_t bits = 0;
    if (!names_npy_file(words[i])) {
      bits = scalar_bits(what, words[i], parameter);
    } else if (parameter.type == Type::B8) {
      const NpyArray value = read_npy(words[i]);
      if (value.bytes.size() != parameter.bytes)
        fail(ErrorKind::Input, "{} has {} bytes, but {} holds {}", what, parameter.bytes, words[i], value.bytes.size());
      std::ranges::copy(value.bytes, &parameters_[parameter.offset]);
      continue;
    } else if (parameter.bytes == sizeof(bits) && parameter.type != Type::F64) {
      bits = upload(gpu, read_array(words[i]));
    } else {
      fail(ErrorKind::Input, "{} is a number, not an array like {}", what, words[i]);
    }
    std::memcpy(&parameters_[parameter.offset], &bits, parameter.bytes);
  }
}

void KernelArguments::save_results(simt::Gpu& gpu) {
  for (Array& array : arrays_) {
    std::vector<std::byte>& bytes = array.values.bytes;
    if (array.is_in_place && std::ranges::equal(bytes, gpu.memory().bytes(array.address, bytes.size()))) continue;
    gpu.copy_to_host(bytes, array.address);
    write_npy(array.output, array.values);
    fmt::print(stderr, "Wrote {}\n", array.output);
  }
}

}  // namespace warpglass::cli
