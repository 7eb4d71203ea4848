// An environment whose PyTorch runs on the simulator: conda-forge's build, which has PTX, without NVIDIA's libraries.
#pragma once

#include <filesystem>

namespace warpglass::setup {

/// Makes it in a new or empty folder, or finishes or repairs one that it began. Progress goes to standard error.
/// Throws ErrorKind::Input for any other folder, and if there is no installer or it fails.
void install_pytorch(const std::filesystem::path& folder);

}  // namespace warpglass::setup
