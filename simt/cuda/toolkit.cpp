#include "simt/cuda/toolkit.h"

#include <unistd.h>

#include <cstdlib>
#include <optional>
#include <sstream>

#include "simt/base/error.h"
#include "simt/base/installation.h"

namespace warpglass::simt::cuda {
namespace {

constexpr std::string_view kWhatToInstall =
    "install clang 16 or later ('apt install clang-19', or 'conda install -c conda-forge clangxx'), and if it is not "
    "on the PATH, set WARPGLASS_CLANG to its clang++";

/// Only a wheel has it. Its programs run the clang and the linker in the package ziglang: see tools/wheel/compiler.
std::filesystem::path wheels_compiler() { return toolkit_folder() / "compiler" / "bin"; }

/// Empty unless ziglang is installed beside us.
std::string wheels_clang() {
  return find_program(data_folder() / "../../../ziglang/zig") ? wheels_compiler() / "clang++" : "";
}

}  // namespace

std::optional<std::string> find_program(const std::string& name) {
  std::istringstream folders(name.find('/') == std::string::npos ? environment("PATH") : ".");
  for (std::string folder; std::getline(folders, folder, ':');) {
    std::filesystem::path program = std::filesystem::path(folder) / name;
    if (::access(program.c_str(), X_OK) == 0) return program;
  }
  return std::nullopt;
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::filesystem::path toolkit_folder() { return data_folder() / "cuda"; }

std::string clang_program() {
  std::string chosen = environment("WARPGLASS_CLANG");
  if (!chosen.empty() && !find_program(chosen)) {
    fail(ErrorKind::Input, "WARPGLASS_CLANG names {}, which is not there; {}", chosen, kWhatToInstall);
  }
  if (!chosen.empty()) return chosen;
  // A wheel runs on other machines than the one that built it. The order is that of cmake/CudaCompiler.cmake, and the
  // wheel's is a clang 19.
  for (const std::string& name :
       std::initializer_list<std::string>{WARPGLASS_CLANG, "clang++-19", wheels_clang(), "clang++-20", "clang++-18",
                                          "clang++-21", "clang++-17", "clang++-16", "clang++"}) {
    if (const std::optional<std::string> found = name.empty() ? std::nullopt : find_program(name)) return *found;
  }
  fail(ErrorKind::Input, "compiling CUDA needs clang, and none was found; {}{}",
       exists(wheels_compiler()) ? "run \"pip install 'warpglass[compiler]'\", or " : "", kWhatToInstall);
}

std::string archiver_program() { return clang_program() == wheels_clang() ? wheels_compiler() / "ar" : "ar"; }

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
