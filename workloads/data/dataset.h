// Examples in memory, in the smallest type that holds them; only a batch at a time becomes a tensor.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "warpglass/tensor_data.h"

namespace warpglass::workloads {

using Pixel = std::uint8_t;   ///< Becomes a float32 from 0 to 1.
using Index = std::uint16_t;  ///< Of a class or a token; becomes an int64.

/// Equally shaped rows, end to end.
struct Rows {
  Shape shape;  ///< Of one row; empty for a single value.
  std::variant<std::vector<Pixel>, std::vector<float>, std::vector<Index>> values;

  [[nodiscard]] std::int64_t row_size() const;
  [[nodiscard]] std::int64_t count() const;
  [[nodiscard]] Rows select(std::span<const std::int64_t> rows) const;
  /// Of shape (count, shape...).
  [[nodiscard]] TensorData to_tensor_data() const;
};

struct Examples {
  Rows inputs;
  Rows targets;

  [[nodiscard]] std::int64_t count() const { return targets.count(); }
  [[nodiscard]] Examples select(std::span<const std::int64_t> rows) const {
    return {inputs.select(rows), targets.select(rows)};
  }
};

struct Dataset {
  std::string description;  ///< Of an example: "28x28 images in 10 classes"
  Examples train;
  Examples test;
  std::vector<std::string> classes;     ///< What each target stands for.
  std::vector<std::string> vocabulary;  ///< What each input stands for, if inputs are tokens.
  std::string warning;                  ///< Of something in the file that may be a mistake.
};

/// Sets a fifth of `all` aside for testing, up to 10,000. The choice depends on nothing but their number.
void hold_out(const Examples& all, const std::string& name, Dataset& into);

}  // namespace warpglass::workloads
