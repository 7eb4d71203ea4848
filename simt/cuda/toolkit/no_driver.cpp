// Stands where NVIDIA's driver would, during `warpglass run`. NVIDIA's own runtime loads the driver at its first call,
// so a program that would get past the simulator stops here.

#include <unistd.h>

#include <cstdio>

#include "simt/core/options.h"
#include "simt/cuda/verdict.h"

namespace {

[[gnu::constructor]] void refuse_the_driver() {
  std::fflush(nullptr);
  std::fputs(
      "warpglass: error: this program uses NVIDIA's runtime or driver, which is not supported.\n"
      "Rebuild it with 'warpglass cc' in place of nvcc, or with 'nvcc -cudart shared --no-compress'.\n",
      stderr);
  const int status = warpglass::exit_status(warpglass::ErrorKind::Unsupported);
  warpglass::simt::cuda::report_verdict(status);
  ::_exit(status);
}

}  // namespace
