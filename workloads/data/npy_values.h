#pragma once

#include <string>

#include "simt/base/npy.h"
#include "warpglass/tensor_data.h"

namespace warpglass::workloads {

/// The array in the nearest type that tensors have. `path` stands for it in errors.
TensorData npy_values(const NpyArray& array, const std::string& path);

}  // namespace warpglass::workloads
