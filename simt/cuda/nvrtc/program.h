// One NVRTC program: a source, headers given as strings, and the names that its owner wants to look up.
#pragma once

#include <map>
#include <string>

#include "simt/cuda/nvrtc/options.h"

namespace warpglass::simt::cuda::nvrtc {

struct Source {
  std::string text;
  std::string name;
  std::map<std::string, std::string> headers;  ///< By the name that includes them.
  Words name_expressions;                      ///< Such as "reduce<float>" or "&table".
};

struct Compiled {
  std::string ptx;
  std::string log;
  Words lowered_names;  ///< One for each name expression.
};

/// Goes through the compiler's cache, and throws as Compiler does.
Compiled compile(const Source& source, const Options& options);

}  // namespace warpglass::simt::cuda::nvrtc
