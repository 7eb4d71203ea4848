#pragma once

namespace warpglass::simt {
class LoadedKernel;
}

namespace warpglass::simt::cuda {

struct Call;
class Runtime;

/// Whether PyTorch's own libraries make the call, and not the user's extension or Triton.
bool is_by_pytorch(const Call& call);

/// Before each launch. PyTorch's own kernels get short names. They, and the stand-ins that it calls, are trusted.
void note_launcher(Runtime& runtime, LoadedKernel& kernel);

}  // namespace warpglass::simt::cuda
