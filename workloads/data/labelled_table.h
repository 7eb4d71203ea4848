// Tables with a column of labels, as data sets. `label` is what --label gave, or empty to find the column.
#pragma once

#include <string_view>

#include "workloads/data/csv.h"
#include "workloads/data/dataset.h"

namespace warpglass::workloads {

/// Every other column is a number, scaled to mean 0 and deviation 1 over the training rows.
Dataset numbers_dataset(Csv csv, std::string_view label);

/// Of the other columns, the one with the most text is cut into words.
Dataset sentences_dataset(Csv csv, std::string_view label);

}  // namespace warpglass::workloads
