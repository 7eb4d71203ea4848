#pragma once

#include "workloads/data/table.h"

namespace warpglass::workloads {

/// Whether the column numbers or names the rows, and measures nothing. In a file that is sorted by class, such a column
/// gives the class away.
bool identifies_rows(const Table& table, std::size_t column);

}  // namespace warpglass::workloads
