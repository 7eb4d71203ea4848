// What ptxas says of a file's kernels, in its own layout.
#pragma once

#include <string>

namespace warpglass::simt::cuda {

/// Which of ptxas's messages were asked for.
struct ResourceMessages {
  bool usage = false;         ///< -v
  bool spills = false;        ///< -warn-spills
  bool local_memory = false;  ///< -warn-lmem-usage

  [[nodiscard]] bool any() const { return usage || spills || local_memory; }
};

/// The figures are those of the kernels as lowered for the device that the environment names.
std::string describe_resources(const std::string& ptx, const std::string& source, ResourceMessages wanted);

}  // namespace warpglass::simt::cuda
