// Checks a kernel's result against what it should be.
#pragma once

#include "warpglass/tensor.h"

namespace warpglass {

struct CompareOptions {
  std::string name = "tensor";
  double atol = 1e-5;  ///< An element is off when |actual - expected| > atol + rtol * |expected|.
  double rtol = 1e-5;
  double max_error_ratio = 0.005;     ///< The share of elements that may be off.
  std::int64_t max_error_count = 10;  ///< How many of them the message shows.
};

struct CompareReport {
  bool passed = false;
  std::int64_t mismatches = 0;
  std::string message;  ///< Lines that say what differs and where; empty if nothing does.
};

/// Also fails on a NaN or infinity in `actual`, a NaN in `expected`, or another shape, type or device.
CompareReport compare(const TensorData& actual, const TensorData& expected, const CompareOptions& options = {});

inline CompareReport compare(const Tensor& actual, const Tensor& expected, const CompareOptions& options = {}) {
  return compare(actual.data(), expected.data(), options);
}

}  // namespace warpglass
