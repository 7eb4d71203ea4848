#pragma once

#include <string>
#include <vector>

#include "workloads/data/dataset.h"
#include "workloads/data/table.h"

namespace warpglass::workloads {

struct Labels {
  std::vector<std::string> classes;  ///< Sorted; by value if they are numbers.
  std::vector<Index> of_row;
  std::string warning;  ///< Names a label that looks like a slip of the keyboard, if there is one.
};

/// "Yes" and "yes" are one class, as are "1" and "1.0".
Labels read_labels(const Table& table, std::size_t column);

}  // namespace warpglass::workloads
