#include "simt/cuda/runtime/labels/torch_kernels.h"

#include "simt/cuda/runtime/runtime.h"
#include "simt/exec/memory_pool.h"
#include "simt/instruments/profile/kernel_names.h"

namespace warpglass::simt::cuda {

bool is_by_pytorch(const Call& call) {
  const std::string& file = file_holding(call.site);
  const std::string_view name = std::string_view(file).substr(file.rfind('/') + 1);
  return name.starts_with("libtorch_") || name.starts_with("libc10");
}

void note_launcher(Runtime& runtime, LoadedKernel& kernel) {
  static auto* const short_names = new ShortNames;
  if (kernel.is_trusted) return;
  if (kernel.is_stand_in) {
    kernel.is_trusted = !runtime.gpu.memory().pool().empty();
  } else if (is_by_pytorch(runtime.call)) {
    kernel.is_trusted = kernel.is_of_framework = true;
    kernel.shorten_name(short_names->of(kernel.name()));
  }
}

}  // namespace warpglass::simt::cuda
