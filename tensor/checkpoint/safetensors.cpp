#include "tensor/checkpoint/safetensors.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <nlohmann/json.hpp>

#include "simt/base/error.h"

namespace warpglass {
namespace {

using nlohmann::json;

constexpr const char* kMetadataKey = "__metadata__";
constexpr std::size_t kLengthBytes = sizeof(std::uint64_t);

/// Reads one entry of the header. `data` is everything after the header.
TensorData read_array(const json& entry, std::string_view data, std::string_view file, const std::string& key) {
  const auto type_name = entry.at("dtype").get<std::string>();
  const auto* type = std::ranges::find(kDTypes, type_name, &DTypeInfo::safetensors);
  if (type == kDTypes.end()) fail(ErrorKind::Input, "{}: '{}' has type {}, which no tensor has", file, key, type_name);
  const DType dtype = type->dtype;
  const auto shape = entry.at("shape").get<Shape>();
  const auto [begin, end] = entry.at("data_offsets").get<std::array<std::size_t, 2>>();
  if (end > data.size()) {
    fail(ErrorKind::Input, "{} is truncated: '{}' ends at byte {} of its data, and there are {}", file, key, end,
         data.size());
  }
  std::size_t bytes = size_of(dtype);
  const bool overflows = std::ranges::any_of(
      shape, [&](std::int64_t length) { return length < 0 || __builtin_mul_overflow(bytes, length, &bytes); });
  if (overflows || begin > end || end - begin != bytes) {
    fail(ErrorKind::Input, "{} is damaged: '{}' of shape {} cannot be bytes {} to {}", file, key, to_string(shape),
         begin, end);
  }
  return TensorData::from_bytes(std::as_bytes(std::span(data.substr(begin, bytes))), dtype,
                                shape.empty() ? Shape{1} : shape);
}

}  // namespace

std::string to_safetensors(const Safetensors& contents) {
  json header = {{kMetadataKey, contents.metadata}};
  std::string data;
  for (const std::size_t width : {8, 4, 2, 1}) {  // The widest first, so that all are aligned in a mapped file.
    for (const auto& [key, array] : contents.arrays) {
      if (size_of(array.dtype()) != width) continue;
      const std::vector<std::byte> bytes = array.to_bytes();
      header[key] = {{"dtype", info_of(array.dtype()).safetensors},
                     {"shape", array.shape()},
                     {"data_offsets", {data.size(), data.size() + bytes.size()}}};
      data.append(reinterpret_cast<const char*>(bytes.data()), bytes.size());
    }
  }
  std::string text = header.dump(-1, ' ', false, json::error_handler_t::replace);
  text.append(-text.size() % kLengthBytes, ' ');
  const std::uint64_t length = text.size();
  return std::string(reinterpret_cast<const char*>(&length), kLengthBytes) + text + data;
}

Safetensors parse_safetensors(std::string_view bytes, std::string_view name) {
  if (bytes.size() <= kLengthBytes) fail(ErrorKind::Input, "{} is truncated: it has only {} bytes", name, bytes.size());
  if (bytes[kLengthBytes] != '{') fail(ErrorKind::Input, "{} is not a safetensors file", name);
  std::uint64_t length = 0;
  std::memcpy(&length, bytes.data(), kLengthBytes);
  bytes.remove_prefix(kLengthBytes);
  if (length > bytes.size()) fail(ErrorKind::Input, "{} is truncated: it ends inside its header", name);
  try {
    Safetensors contents;
    const json header = json::parse(bytes.substr(0, length));
    for (const auto& [key, entry] : header.items()) {
      if (key == kMetadataKey) {
        entry.get_to(contents.metadata);
      } else {
        contents.arrays.emplace(key, read_array(entry, bytes.substr(length), name, key));
      }
    }
    return contents;
  } catch (const json::exception& error) {
    fail(ErrorKind::Input, "{} is damaged: its header is not valid: {}", name, error.what());
  }
}

}  // namespace warpglass
