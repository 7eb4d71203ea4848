#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "workloads/data/csv.h"

namespace warpglass::workloads {

struct TableStart {
  std::optional<std::size_t> header;
  std::size_t first_row = 0;  ///< Of data.
};

/// Tells titles and a header from the data below them. `likely_names`, in lower case, give a header away.
TableStart find_table_start(const Csv& csv, std::span<const std::string_view> likely_names);

}  // namespace warpglass::workloads
