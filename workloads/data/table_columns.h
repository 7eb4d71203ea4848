// Which of a table's columns is the label, and which are inputs.
#pragma once

#include <string>
#include <vector>

#include "workloads/data/dataset.h"
#include "workloads/data/table.h"

namespace warpglass::workloads {

/// Numbered as in the file.
struct ColumnRoles {
  std::size_t label = 0;
  std::vector<std::size_t> inputs;
};

/// Finds the header, with the help of the names that the label may have.
Table labelled_table(Csv csv, const Reading& reading);

// These take the columns that the reading names, or those of its checkpoint wherever they now stand, or else find them.
// They note the choice and their warnings in `data`.

/// By default the label is the last column, and every other is an input unless it identifies rows.
ColumnRoles columns_of_numbers(const Table& table, const Reading& reading, Dataset& data);
/// By default the label is the column with the fewest values, and the one input is that with the most text.
ColumnRoles columns_of_sentences(const Table& table, const Reading& reading, Dataset& data);

}  // namespace warpglass::workloads
