// How a submission spreads its work over threads and blocks. A profiler's totals cannot tell a parallel kernel from one
// in which a single thread or block does everything, so a budget may also name these figures.
#pragma once

#include <map>
#include <span>
#include <string_view>

#include "simt/gpu/launch.h"
#include "tools/course/dependency_chains.h"

namespace warpglass::course {

struct Spread {
  double threads_launched = 0;
  double launch_dimensions = 0;
  double global_bytes = 0;
  double busiest_block_percent = 0;
  double busiest_thread_bytes = 0;
  double longest_chain = 0;
};

struct SpreadMetric {
  std::string_view name;
  double Spread::* figure;
  std::string_view meaning;  ///< For a student who missed a budget on it.
};

std::span<const SpreadMetric> spread_metrics();
/// Null for any other name.
const SpreadMetric* find_spread_metric(std::string_view name);

/// Keeps the greatest of each figure over the launches of `kernel`, or over all if that is empty.
class SpreadWatcher : public simt::Instrument {
 public:
  explicit SpreadWatcher(std::string kernel) : kernel_(std::move(kernel)) {}

  void launch_starting(simt::Launch& launch) override;
  [[nodiscard]] bool follows_block(std::uint64_t /*block*/) const override { return true; }
  void executing(const simt::WarpOp& executed) override;
  void launch_ended(simt::Launch& launch) override;

  Spread spread;
  /// Where a figure reached its value, for those that come from the kernel's code.
  std::map<std::string_view, simt::SourceLine> lines_by_metric;

 private:
  [[nodiscard]] bool watches(const simt::Launch& launch) const;
  void count_global_bytes(const simt::exec::Warp& warp, const simt::Op& op, simt::LaneMask lanes);

  std::string kernel_;
  // Of the launch that is running.
  DependencyChains chains_;
  std::map<std::uint64_t, std::uint64_t> bytes_by_block_;
  std::map<std::pair<std::uint64_t, std::uint32_t>, std::array<std::uint64_t, simt::kWarpSize>> bytes_by_warp_;
};

}  // namespace warpglass::course
