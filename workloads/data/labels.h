// A table's column of labels. Both functions add their warnings to `data`.
#pragma once

#include "workloads/data/dataset.h"
#include "workloads/data/table.h"

namespace warpglass::workloads {

void drop_unlabelled_rows(Table& table, std::size_t column, Dataset& data);

/// Each row's index into `data.classes`. Unless a checkpoint has given those, they become the labels in sorted order,
/// by value if they are numbers. "Yes" and "yes" are one class, as are "1" and "1.0".
Rows read_labels(const Table& table, std::size_t column, Dataset& data);

}  // namespace warpglass::workloads
