#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "simt/base/terminal.h"

namespace warpglass::simt {

/// One figure in two runs, either of which may lack it.
struct FigurePair {
  std::string name;
  std::string_view unit;  ///< As in the table of metrics.
  std::optional<double> a;
  std::optional<double> b;

  /// Taking what is missing for 0.
  [[nodiscard]] double difference() const;
  /// The larger over the smaller; infinite if that is 0.
  [[nodiscard]] double factor() const;
};

/// That of a metric of this version; empty for another.
std::string_view unit_of_metric(std::string_view name);

/// The first `most` rows, and how many more there are. A shorter time is green, and a longer one red.
std::string figure_table(const std::string& heading, std::span<const FigurePair> rows, std::size_t most, Painter paint);

}  // namespace warpglass::simt
