#include "tools/cli/kernel_arguments.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <climits>
#include <cstring>
#include <deque>
#include <sstream>

#include "simt/base/error.h"
#include "simt/base/file_claims.h"
#include "simt/base/files.h"
#include "simt/base/independently.h"
#include "simt/base/output_file.h"
#include "simt/base/terminal.h"
#include "simt/base/text.h"
#include "simt/gpu/uncomputed_memory.h"
#include "simt/ptx/parameter_uses.h"

namespace warpglass::cli {
namespace {

using simt::Type;
using simt::cuda::DeclaredType;
using simt::ptx::ParameterUse;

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

/// Newer compilers leave a float parameter untyped in PTX.
bool takes_float(const simt::KernelParameter& parameter, const DeclaredType& declared, const ParameterUse& use,
                 std::string_view text) {
  if (parameter.type != Type::B32 && parameter.type != Type::B64) return simt::is_float(parameter.type);
  if (!declared.dtypes.empty()) return !declared.is_pointer && declared.dtypes.front().kind == NpyType::Kind::Float;
  return use.types.empty() ? text.find('.') != std::string_view::npos : std::ranges::any_of(use.types, simt::is_float);
}

/// Why such an array cannot be given for the parameter; empty if it can.
std::string dtype_conflict(NpyType dtype, const DeclaredType& declared, const ParameterUse& use) {
  if (!declared.dtypes.empty()) {
    return std::ranges::count(declared.dtypes, dtype) > 0 ? "" : "takes " + to_string(declared.dtypes.front());
  }
  const bool is_raw_bytes = !declared.text.empty() && dtype == NpyType{NpyType::Kind::Unsigned, 1};  // Of structs.
  return is_raw_bytes ? "" : use.conflict_with(dtype);
}

std::uint64_t scalar_bits(std::string_view what, std::string_view text, const simt::KernelParameter& parameter,
                          bool is_float) {
  if (parameter.type == Type::B8 && parameter.bytes > 1) {
    fail(ErrorKind::Input, "{} is a struct; give a .npy file that holds its {} bytes", what, parameter.bytes);
  }
  if (!is_float) return integer_bits(what, text, parameter.bytes);
  const double value = parse_number(what, text);
  return parameter.bytes == sizeof(double) ? std::bit_cast<std::uint64_t>(value)
                                           : std::bit_cast<std::uint32_t>(static_cast<float>(value));
}

}  // namespace

KernelArguments::Array KernelArguments::read_array(const std::string& word) {
  const std::size_t first = word.find(':');
  const std::size_t last = word.rfind(':');
  if (first == std::string::npos || std::filesystem::exists(word)) return {read_npy(word), word, word, true};
  const std::string input = word.substr(0, first);
  const std::string output = word.substr(last + 1);
  if (first == last) return {read_npy(input), input, output, is_same_file(input, output)};
  return {zeroed_array(input, word.substr(first + 1, last - first - 1)), "", output};
}

simt::DeviceAddress KernelArguments::upload(simt::InstrumentedGpu& gpu, Array array, std::string_view argument) {
  // An array that is given twice is one allocation, as in a program that passes one pointer twice.
  for (const Array& earlier : arrays_) {
    const bool same_start = array.input.empty() ? earlier.input.empty() && earlier.values.type == array.values.type &&
                                                      earlier.values.shape == array.values.shape
                                                : is_same_file(array.input, earlier.input);
    if (same_start && is_same_file(array.output, earlier.output)) return earlier.address;
  }
  (array.is_in_place ? claim_update : claim_output)(argument, array.output, FileKind::Array);
  array.address = gpu.memory().allocate(std::max<std::size_t>(array.values.bytes.size(), 1));
  gpu.copy_to_device(array.address, array.values.bytes);
  gpu.describe_array(array.address, {array.values.type, {array.values.shape.begin(), array.values.shape.end()}});
  return arrays_.emplace_back(std::move(array)).address;
}

KernelArguments::KernelArguments(simt::InstrumentedGpu& gpu, const simt::LoadedKernel& kernel,
                                 const simt::cuda::KernelSignature& signature, std::span<const std::string> words)
    : parameters_(kernel.parameter_bytes()) {
  if (words.size() != kernel.parameters().size()) {
    fail(ErrorKind::Input, "{} takes {} arguments, not {}", kernel.name(), kernel.parameters().size(), words.size());
  }
  std::vector<bool> is_array(words.size());
  std::transform(words.begin(), words.end(), is_array.begin(), names_npy_file);
  const std::vector<ParameterUse> uses = simt::ptx::parameter_uses(*kernel.function, is_array);
  for (std::size_t i = 0; i < words.size(); ++i) {
    const simt::KernelParameter& parameter = kernel.parameters()[i];
    const DeclaredType& declared = signature.type(i);
    const std::string what = fmt::format("argument {} of {}", i + 1, kernel.name());
    const auto check_dtype = [&](NpyType dtype, const ParameterUse& use) {
      if (const std::string conflict = dtype_conflict(dtype, declared, use); !conflict.empty()) {
        fail(ErrorKind::Input, "{} holds {}, but for {} the kernel {}; convert the array with NumPy's astype", words[i],
             to_string(dtype), signature.describe(i), conflict);
      }
    };
    const bool is_number = !declared.is_pointer && !declared.dtypes.empty();
    std::uint64_t bits = 0;
    if (!is_array[i]) {
      bits = scalar_bits(what, words[i], parameter, takes_float(parameter, declared, uses[i], words[i]));
    } else if (parameter.type == Type::B8) {
      const NpyArray value = read_npy(words[i]);
      if (value.bytes.size() != parameter.bytes)
        fail(ErrorKind::Input, "{} has {} bytes, but {} holds {}", what, parameter.bytes, words[i], value.bytes.size());
      check_dtype(value.type, {});
      std::ranges::copy(value.bytes, &parameters_[parameter.offset]);
      continue;
    } else if (parameter.bytes == sizeof(bits) && parameter.type != Type::F64 && !is_number) {
      Array array = read_array(words[i]);
      check_dtype(array.values.type, uses[i]);
      bits = upload(gpu, std::move(array), fmt::format("argument {}", i + 1));
    } else {
      fail(ErrorKind::Input, "{} is a number, not an array like {}", what, words[i]);
    }
    std::memcpy(&parameters_[parameter.offset], &bits, parameter.bytes);
  }
}

void KernelArguments::fetch_results(simt::InstrumentedGpu& gpu) {
  for (Array& array : arrays_) {
    std::vector<std::byte>& bytes = array.values.bytes;
    if (gpu.uncomputed().any_of({array.address, array.address + bytes.size()})) {
      print_message("{} is not written, since --mode forecast has not computed it.\n", array.output);
      continue;
    }
    array.is_result = !array.is_in_place || !std::ranges::equal(bytes, gpu.memory().bytes(array.address, bytes.size()));
    if (array.is_result) gpu.copy_to_host(bytes, array.address);
  }
}

void KernelArguments::write_outputs() const {
  std::vector<std::function<void()>> writes;
  for (const Array& array : arrays_) {
    if (!array.is_result || array.is_in_place) continue;
    writes.emplace_back([&array] {
      write_npy(array.output, array.values);
      print_message("Wrote {}\n", array.output);
    });
  }
  do_independently(writes);
}

bool KernelArguments::changes_inputs() const {
  return std::ranges::any_of(arrays_, [](const Array& array) { return array.is_result && array.is_in_place; });
}

void KernelArguments::update_inputs() const {
  std::deque<OutputFile> files;
  std::string said;
  for (const Array& array : arrays_) {
    if (!array.is_result || !array.is_in_place) continue;
    files.emplace_back(array.output).append(npy_contents(array.values));
    files.back().flush();
    said += fmt::format("Wrote {}\n", array.output);
  }
  for (OutputFile& file : files) file.finish();
  print_message("{}", said);
}

}  // namespace warpglass::cli
