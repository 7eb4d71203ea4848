// Tables with a column of labels, as data sets. Rows with no label are left out.
#pragma once

#include "workloads/data/csv.h"
#include "workloads/data/dataset.h"

namespace warpglass::workloads {

/// Inputs are numbers, scaled to mean 0 and deviation 1 over the training rows. A missing one is taken for the mean.
Dataset numbers_dataset(Csv csv, const Reading& reading);

/// The input is a text, cut into words. The vocabulary is that of the training rows.
Dataset sentences_dataset(Csv csv, const Reading& reading);

}  // namespace warpglass::workloads
