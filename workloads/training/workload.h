// What `warpglass train` can train: a model, the data it takes, and settings with which it learns.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "workloads/models/models.h"

namespace warpglass::workloads {

enum class DataKind {
  Numbers,     ///< Images, or a table of numbers and a label.
  Images,      ///< A folder of IDX files.
  Sentences,   ///< A table of a text and a label.
  Characters,  ///< Plain text.
};

struct Workload {
  std::string_view name;
  std::unique_ptr<Module> (*make_model)(const Dataset& data, const Random& random);
  DataKind takes;
  // The defaults.
  std::string_view data;
  std::int64_t steps;
  std::int64_t batch;
  double adam_lr;
  double sgd_lr;
};

std::span<const Workload> all_workloads();

/// `what` starts the error message if there is none of that name.
const Workload& find_workload(std::string_view what, std::string_view name);

/// `source` is the name of a data set, or a path.
Dataset load_dataset(const Workload& workload, const std::string& source, const Reading& reading);

/// Whether it names a data set that is made up, and so shares nothing with any file.
bool is_generated(std::string_view source);

/// "shapes, fashion-mnist or a folder of IDX files"
std::string describe_sources(const Workload& workload);

}  // namespace warpglass::workloads
