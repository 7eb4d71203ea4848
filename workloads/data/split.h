// Which examples are trained on, and which are held out for testing.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "workloads/data/dataset.h"

namespace warpglass::workloads {

/// Checkpoints store these, so the function must never change.
Fingerprint fingerprint(std::span<const std::byte> input);

struct Split {
  std::vector<std::int64_t> train;
  std::vector<std::int64_t> test;
};

/// A random fifth is held out, up to 10,000. The choice depends on nothing but their number.
Split split_by_position(std::int64_t count, const std::string& name);

/// The same, but that examples with the same input stay on one side, and that none that the preparation has trained on
/// is held out. Notes in `data` which are now trained on.
Split split_by_content(std::span<const Fingerprint> examples, const std::string& name, Dataset& data);

void note_as_trained(std::span<const Fingerprint> examples, Preparation& preparation);
bool was_trained_on(Fingerprint example, const Preparation& preparation);

/// For a test set that is given: leaves out the examples that `is_repeat` marks, and warns of them. If a new model
/// would be left with none, it keeps them all and warns of that.
void leave_repeats_untested(const std::vector<bool>& is_repeat, bool is_new_model, const std::string& name,
                            Dataset& data);

}  // namespace warpglass::workloads
