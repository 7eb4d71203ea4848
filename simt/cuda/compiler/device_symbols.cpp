#include "simt/cuda/compiler/device_symbols.h"

#include <boost/core/demangle.hpp>

#include "simt/base/error.h"

namespace warpglass::simt::cuda {

void require_whole_program(const ptx::Module& module) {
  for (const ptx::Function& function : module.functions) {
    // The functions that the simulator supplies have C's names, which are not mangled.
    if (function.is_defined || function.is_kernel || !function.name.starts_with("_Z")) continue;
    fail(ErrorKind::Compile,
         "{}: device code calls {}, which this file does not define for the device. Put __device__ on its definition; "
         "if that is in another file, compile both with -rdc=true, or give both to 'warpglass run'",
         module.name, boost::core::demangle(function.name.c_str()));
  }
}

Words device_symbol_flags(const ptx::Module& module) {
  Words flags;
  // Several objects may define one symbol, provided that it is absolute and has one value.
  const auto add = [&](const std::string& name, bool is_defined) {
    flags.push_back(is_defined ? fmt::format("--defsym=__wg_device_{}=1", name) : "--undefined=__wg_device_" + name);
  };
  for (const ptx::Function& function : module.functions) {
    if (!function.is_kernel) add(function.name, function.is_defined);
  }
  for (const ptx::Variable& variable : module.variables) {
    if (variable.space != Space::Shared) add(variable.name, !variable.is_extern);
  }
  return flags;
}

}  // namespace warpglass::simt::cuda
