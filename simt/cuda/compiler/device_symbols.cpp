#include "simt/cuda/compiler/device_symbols.h"

#include <algorithm>
#include <boost/core/demangle.hpp>

#include "simt/base/error.h"
#include "simt/cuda/compiler/diagnostics.h"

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

void refuse_device_launches(const ptx::Module& module) {
  if (std::ranges::count(module.functions, "__cudaCDP2LaunchDeviceV2", &ptx::Function::name) != 0)
    fail(ErrorKind::Compile, "{}: a launch from device code needs separate compilation; add -rdc=true", module.name);
}

std::string registering_itself(const std::string& object, const std::string& copy) {
  const std::string imports = Process({"nm", "--undefined-only", "--format=posix", object}).finish().output;
  const std::size_t at = imports.find("__cudaRegisterLinkedBinary");
  if (at == std::string::npos) return object;
  const std::string renaming = imports.substr(at, imports.find(' ', at) - at) + "=__cudaRegisterRelocatableBinary";
  const Process::Result result = Process({"objcopy", "--redefine-sym", renaming, object, copy}).finish();
  if (!result.succeeded) fail_to_build("the device code could not be registered", result.output);
  return copy;
}

std::string device_symbols(const ptx::Module& module) {
  std::string assembly;
  // Several objects may define one symbol, provided that it is absolute and has one value.
  const auto add = [&](const std::string& name, bool is_defined) {
    assembly += fmt::format(".globl \"__wg_device_{}\"\n", name);
    if (is_defined) assembly += fmt::format(".set \"__wg_device_{}\", 1\n", name);
  };
  for (const ptx::Function& function : module.functions) {
    if (!function.is_kernel) add(function.name, function.is_defined);
  }
  for (const ptx::Variable& variable : module.variables) {
    if (variable.space != Space::Shared) add(variable.name, !variable.is_extern);
  }
  return assembly;
}

}  // namespace warpglass::simt::cuda
