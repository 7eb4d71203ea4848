// Nsight Compute's sections, with the rows that we model.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace warpglass::stand_ins {

/// Each has the sections of those before it.
enum class SectionSet { Basic, Detailed, Full };

struct Section {
  struct Row {
    std::string label;
    std::string metric;
  };

  std::string_view identifier;  ///< What --section takes.
  std::string_view title;
  SectionSet set{};
  std::vector<Row> header;
  std::vector<Row> body;   ///< Only with --print-details all.
  std::string_view rules;  ///< The names of those that stand under it, between spaces.
};

/// In the order in which they are printed.
const std::vector<Section>& all_sections();

}  // namespace warpglass::stand_ins
