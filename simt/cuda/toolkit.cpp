#include "simt/cuda/toolkit.h"

#include <dlfcn.h>

#include <cstdlib>
#include <sstream>

#include "simt/core/error.h"

namespace warpglass::simt::cuda {

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::filesystem::path toolkit_folder() {
  static const char kInThisLibrary = 0;
  Dl_info library{};
  ::dladdr(&kInThisLibrary, &library);
  return std::filesystem::weakly_canonical(library.dli_fname).parent_path() / "warpglass" / "cuda";
}

std::string clang_program() {
  const std::string chosen = environment("WARPGLASS_CLANG");
  return chosen.empty() ? WARPGLASS_CLANG : chosen;
}

std::string nvidia_nvcc_program() {
  std::istringstream folders(environment("PATH") + ":/usr/local/cuda/bin");
  for (std::string folder; std::getline(folders, folder, ':');) {
    const std::filesystem::path bin = folder;
    std::error_code unreadable;
    if (exists(bin / "nvcc", unreadable) && !exists(bin / "../include/wg", unreadable)) return bin / "nvcc";
  }
  fail(ErrorKind::Input, "--compiler nvcc needs NVIDIA's nvcc, which is not on the PATH");
}

}  // namespace warpglass::simt::cuda
