// The metrics that `ncu` knows: those of a run, and those that follow from them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "simt/arch/spec.h"
#include "warpglass/simt_types.h"

namespace warpglass::stand_ins {

struct MetricInfo {
  std::string name;
  std::string unit;  ///< As Nsight Compute spells it, unscaled.
  std::string description;
};

/// By name.
const std::vector<MetricInfo>& known_metrics();

/// Adds the rest of known_metrics(), as far as the launch has what they follow from.
simt::Metrics with_derived_metrics(simt::Metrics metrics, const simt::DeviceSpec& device);

/// What an item of --metrics stands for: a name, a name without its suffixes, or "regex:" and a pattern. A name that we
/// do not model stands for itself.
std::vector<std::string> metrics_named(const std::string& item);

// These also take any sum under `sm__` in place of `smsp__`, and with `.per_second` or `.per_cycle_elapsed` after it.
std::optional<std::string> unit_of(const std::string& metric);
std::optional<double> value_of(const std::string& metric, const simt::Metrics& metrics);

}  // namespace warpglass::stand_ins
