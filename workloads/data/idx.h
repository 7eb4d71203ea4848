// Images in the IDX format of MNIST and its kin.
#pragma once

#include <string>

#include "workloads/data/dataset.h"

namespace warpglass::workloads {

/// A folder with train-images-idx3-ubyte and train-labels-idx1-ubyte, and perhaps the same for t10k or test. The names
/// may have a prefix, and the files may be gzipped.
Dataset load_idx_folder(const std::string& folder, const Reading& reading);

/// From Debian's dataset-fashion-mnist package.
Dataset load_fashion_mnist(const Reading& reading);

}  // namespace warpglass::workloads
