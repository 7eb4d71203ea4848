// Hugging Face's safetensors format: the length of a JSON header, that header, then the arrays end to end.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "warpglass/tensor_data.h"

namespace warpglass {

struct Safetensors {
  State arrays;
  std::map<std::string, std::string> metadata;
};

std::string to_safetensors(const Safetensors& contents);

/// The arrays are in host memory. `name` stands for the bytes in error messages.
Safetensors parse_safetensors(std::string_view bytes, std::string_view name);

}  // namespace warpglass
