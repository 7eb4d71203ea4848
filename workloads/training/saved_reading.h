// The part of a checkpoint that says how its data was read: classes, vocabulary and preparation.
#pragma once

#include "workloads/training/settings.h"

namespace warpglass::workloads {

void save_reading(const Dataset& data, Checkpoint& checkpoint);

/// How to read the data in order to go on from the checkpoint. Throws ErrorKind::Input if that part is damaged.
Reading saved_reading(const Checkpoint& checkpoint, const Settings& settings);

/// Whether the checkpoint's note, "classes" or "vocabulary", lists just these names.
bool has_names(const Checkpoint& checkpoint, const std::string& note, const std::vector<std::string>& names);

}  // namespace warpglass::workloads
