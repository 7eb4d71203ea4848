// Our stand-in for the CUDA toolkit: a folder with bin/nvcc, include and lib64, next to this library.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace warpglass::simt::cuda {

/// The version of CUDA whose interface the headers and the runtime have.
inline constexpr const char* kCudaRelease = "13.0";

std::filesystem::path toolkit_folder();
inline std::filesystem::path toolkit_headers() { return toolkit_folder() / "include"; }
inline std::filesystem::path toolkit_libraries() { return toolkit_folder() / "lib64"; }

/// That which WARPGLASS_CLANG names, or the build found, or is on the PATH, or came with `warpglass[compiler]`. With
/// none it throws, saying what to install.
std::string clang_program();

/// The `ar` that goes with that clang.
std::string archiver_program();

/// NVIDIA's nvcc, and not ours. Throws ErrorKind::Input if there is none.
std::string nvidia_nvcc_program();

/// As a shell would find it.
std::optional<std::string> find_program(const std::string& name);

/// The value of an environment variable; empty if it is not set.
std::string environment(const char* name);

}  // namespace warpglass::simt::cuda
