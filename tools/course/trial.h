// One test of a submission: arrays, the launches that work on them, and what should come out.
#pragma once

#include <variant>

#include "simt/base/npy.h"
#include "tools/course/expression.h"
#include "warpglass/simt_types.h"
#include "warpglass/tensor_data.h"

namespace warpglass::course {

struct Array {
  std::string name;
  NpyType type;
  Shape shape;
  std::vector<double> initial;  ///< Empty if it starts unwritten.
  bool is_output = false;
  std::vector<double> expected;  ///< Of an output.

  [[nodiscard]] std::int64_t size() const;
  [[nodiscard]] std::size_t size_in_bytes() const { return size() * type.bytes; }
  /// Where a whole program reads or writes it.
  [[nodiscard]] std::string file() const { return name + ".bin"; }
  /// "out[3][17]"
  [[nodiscard]] std::string element_name(std::int64_t index) const;

  /// What the device holds before the first launch. Unwritten elements get a pattern that no kernel computes.
  [[nodiscard]] std::vector<std::byte> initial_bytes() const;
  [[nodiscard]] std::vector<std::byte> bytes_of(const std::vector<double>& values) const;
  [[nodiscard]] std::vector<double> values_of(std::span<const std::byte> bytes) const;
  [[nodiscard]] bool is_unwritten(std::span<const std::byte> bytes, std::int64_t index) const;
};

/// A grid, a block or a number of shared bytes: fixed, or chosen by the submission.
using Extent = std::variant<simt::Dim3, FunctionCall>;

struct ArrayIndex {
  std::size_t index = 0;
};
using TrialArgument = std::variant<ArrayIndex, std::int64_t, double>;

struct TrialLaunch {
  std::string kernel;
  Extent grid;
  Extent block;
  Extent shared = simt::Dim3{0};
  std::vector<TrialArgument> arguments;
  std::string place;  ///< In the lesson file, for when the solution does not fit.
};

struct Trial {
  std::string label;  ///< "n = 1000"
  std::vector<Array> arrays;
  std::vector<TrialLaunch> launches;
  std::vector<std::string> arguments;  ///< Of a whole program, which makes its own launches.
};

/// "rows = 3, columns = 5"
std::string label_of(const Variables& variables);

}  // namespace warpglass::course
