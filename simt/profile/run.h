// The record of everything a device has done, from which the JSON and the summary are made.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "simt/core/counters.h"
#include "simt/devices/occupancy.h"
#include "simt/devices/spec.h"
#include "warpglass/simt_types.h"

namespace warpglass::simt {

/// Who asked for a launch or a copy. Any part may be empty.
struct Label {
  std::string op;      ///< "matmul"
  std::string module;  ///< "hidden"
  std::string phase;   ///< "forward", "backward", "step", ...

  auto operator<=>(const Label&) const = default;
};

struct LaunchRecord {
  std::string kernel;
  Label label;
  LaunchConfig config;
  std::uint32_t registers_per_thread = 0;
  std::uint32_t static_shared_bytes = 0;
  Occupancy occupancy;
  Timing timing = Timing::None;
  Counters counters;
  std::uint32_t stream = 0;
  double start_ns = 0;  ///< On the simulated timeline.
};

enum class CopyKind { HostToDevice, DeviceToHost, DeviceToDevice, Fill };

struct CopyRecord {
  CopyKind kind{};
  Label label;
  std::uint64_t bytes = 0;
  std::uint32_t stream = 0;
  double start_ns = 0;
  double duration_ns = 0;
};

class Run {
 public:
  Run(DeviceSpec device, Mode mode);

  /// `lines[i]` is the source of `line_counters[i]`. A line may appear more than once.
  void add(const LaunchRecord& launch, std::span<const SourceLine> lines, std::span<const Counters> line_counters);
  void add(const CopyRecord& copy);
  /// Folds it into an earlier finding of the same kind, kernel and places, if there is one.
  void add(const Finding& finding);

  [[nodiscard]] const std::vector<Finding>& findings() const;
};

/// Every metric that the launch's kind of timing gives.
Metrics metrics_of(const LaunchRecord& launch, const DeviceSpec& device);

/// The run in the format of `--json`.
std::string to_json_text(const Run& run);

}  // namespace warpglass::simt
