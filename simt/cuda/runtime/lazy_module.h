// Loads a large module one kernel at a time, as CUDA's lazy loading does.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "simt/cuda/runtime/cubin.h"
#include "simt/cuda/runtime/fat_binary.h"
#include "simt/gpu/gpu.h"
#include "simt/ptx/outline.h"

namespace warpglass::simt::cuda {

class LazyModule {
 public:
  /// Smaller PTX is parsed whole in a few milliseconds.
  static constexpr std::uint64_t kLeastBytes = 64 << 10;

  explicit LazyModule(const FatBinary::Entry& ptx);

  /// A module that holds the kernel or variable of this name, if the PTX has one. All such parts share their variables.
  LoadedModule& part_with(Gpu& gpu, const std::string& symbol, const Cubin& cubin, std::string_view module_name);

 private:
  FatBinary::Entry ptx_;
  ptx::Outline outline_;
  VariableTable variables_;
  std::map<std::string, LoadedModule*> parts_;
  LoadedModule* whole_ = nullptr;
};

}  // namespace warpglass::simt::cuda
