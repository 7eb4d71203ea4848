#include "simt/base/error.h"
#include "simt/cuda/toolkit.h"
#include "tools/cli/commands.h"
#include "tools/cli/shell_words.h"

namespace warpglass::cli {

int env_command(CommandLine& line) {
  line.usage("");
  line.epilogue("Example:\n  eval \"$(warpglass env)\" && make && ./program");
  line.parse();

  const std::filesystem::path toolkit = simt::cuda::toolkit_folder();
  for (const char* name : {"CUDA_HOME", "CUDA_PATH", "CUDAToolkit_ROOT"}) {
    fmt::print("export {}={}\n", name, shell_quoted(toolkit));
  }
  fmt::print("export CUDACXX={}\n", shell_quoted(toolkit / "bin/nvcc"));
  fmt::print("export NVTX_INJECTION64_PATH={}\n", shell_quoted(toolkit / "lib64/libwarpglass_cudart.so"));
  for (const auto& [list, folder] : {std::pair{"PATH", "bin"},
                                     {"CPATH", "include"},
                                     {"LIBRARY_PATH", "lib64"},
                                     {"LD_LIBRARY_PATH", "lib64"},
                                     {"PYTHONPATH", "python"}}) {
    fmt::print("export {0}={1}\"${{{0}:+:${0}}}\"\n", list, shell_quoted(toolkit / folder));
  }
  return 0;
}

}  // namespace warpglass::cli
