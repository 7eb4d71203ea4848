#include "tools/course/work_spread.h"

#include <algorithm>

#include "simt/exec/block.h"
#include "simt/exec/memory_access.h"
#include "simt/instruments/profile/metrics.h"

namespace warpglass::course {
namespace {

constexpr std::string_view kBusiestThread = "busiest_thread_bytes";
constexpr std::string_view kLongestChain = "longest_chain";

constexpr auto kSpreadMetrics = std::to_array<SpreadMetric>({
    {"threads_launched", &Spread::threads_launched,
     "That is the grid's blocks times a block's threads. A thread with nothing to do must still be started, so work "
     "the grid out from the size of the problem."},
    {"launch_dimensions", &Spread::launch_dimensions,
     "That counts the directions, of x, y and z, in which the launch is more than one thread wide."},
    {"global_bytes", &Spread::global_bytes,
     "That is what all threads together move to and from global memory. Work that is done twice counts twice."},
    {"busiest_block_percent", &Spread::busiest_block_percent,
     "That is one block's share of the bytes that go to and from global memory. A block runs on one SM, so the rest "
     "of the GPU is idle unless other blocks take their part."},
    {kBusiestThread, &Spread::busiest_thread_bytes,
     "That is what one thread moves to and from global memory. Its block cannot finish before it does, so give every "
     "thread a part."},
    {kLongestChain, &Spread::longest_chain,
     "That counts steps which each need the result of the one before, so that no number of threads can overlap them. "
     "Combining 32 values one by one takes 31 steps, in a loop or by atomics on one address. A tree takes 5."},
});

/// Returns whether `figure` grew.
bool raise_to(double& figure, double value) { return std::exchange(figure, std::max(figure, value)) < value; }

}  // namespace

std::span<const SpreadMetric> spread_metrics() { return kSpreadMetrics; }

const SpreadMetric* find_spread_metric(std::string_view name) {
  const auto* found = std::ranges::find(kSpreadMetrics, name, &SpreadMetric::name);
  return found == kSpreadMetrics.end() ? nullptr : found;
}

bool SpreadWatcher::watches(const simt::Launch& launch) const {
  return kernel_.empty() || launch.record.kernel == kernel_;
}

void SpreadWatcher::launch_starting(simt::Launch& launch) {
  if (watches(launch)) attach(launch, *this);
}

void SpreadWatcher::executing(const simt::WarpOp& executed) {
  auto [warp, pc, lanes] = executed;
  const simt::Op& op = warp.grid.program.ops[pc];
  if (op.access.spill) return;
  if (raise_to(spread.longest_chain, chains_.follow(warp, op, lanes)))
    lines_by_metric[kLongestChain] = warp.grid.program.lines[op.line];
  if (op.accesses_memory()) count_global_bytes(warp, op, lanes);
}

void SpreadWatcher::count_global_bytes(const simt::exec::Warp& warp, const simt::Op& op, simt::LaneMask lanes) {
  std::uint64_t& of_block = bytes_by_block_[warp.block.index];
  auto& of_lanes = bytes_by_warp_[{warp.block.index, warp.index}];
  simt::isa::for_each_lane(lanes, [&](unsigned lane) {
    if (simt::exec::place_of(warp, op, lane).space != simt::Space::Global) return;
    of_block += op.access.bytes;
    of_lanes[lane] += op.access.bytes;
    if (raise_to(spread.busiest_thread_bytes, static_cast<double>(of_lanes[lane])))
      lines_by_metric[kBusiestThread] = warp.grid.program.lines[op.line];
  });
}

void SpreadWatcher::launch_ended(simt::Launch& launch) {
  if (!watches(launch) || !launch.is_finished) return;
  const simt::Dim3 grid = launch.record.config.grid;
  const simt::Dim3 block = launch.record.config.block;
  const std::array widths{std::max(grid.x, block.x), std::max(grid.y, block.y), std::max(grid.z, block.z)};
  raise_to(spread.launch_dimensions, static_cast<double>(std::ssize(widths) - std::ranges::count(widths, 1U)));
  raise_to(spread.threads_launched, static_cast<double>(grid.volume() * block.volume()));
  double all = 0;
  double most = 0;
  for (const auto& [index, bytes] : bytes_by_block_) {
    all += static_cast<double>(bytes);
    raise_to(most, static_cast<double>(bytes));
  }
  raise_to(spread.global_bytes, all);
  raise_to(spread.busiest_block_percent, simt::percent(most, all));
  chains_ = {};
  bytes_by_block_.clear();
  bytes_by_warp_.clear();
}

}  // namespace warpglass::course
