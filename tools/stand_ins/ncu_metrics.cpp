#include "tools/stand_ins/ncu_metrics.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "simt/arch/product.h"
#include "simt/cuda/launch_filter.h"
#include "simt/instruments/profile/metrics.h"

namespace warpglass::stand_ins {
namespace {

using simt::percent;
using simt::ratio;

constexpr const char* kDuration = "gpu__time_duration.sum";
constexpr const char* kCycles = "sm__cycles_elapsed.max";
constexpr const char* kInstructions = "smsp__inst_executed.sum";
constexpr const char* kIssueRate = "smsp__issue_active.avg.per_cycle_active";
constexpr const char* kWarpCycles = "smsp__average_warp_latency_per_inst_issued.ratio";

/// What a formula reads. A metric that the launch lacks is NaN, and so is what comes of it.
struct Inputs {
  const simt::Metrics& metrics;
  const simt::DeviceSpec& device;

  double operator[](std::string_view name) const {
    const auto found = metrics.find(name);
    return found != metrics.end() ? found->second : std::numeric_limits<double>::quiet_NaN();
  }
  /// The loads' and the stores' together.
  [[nodiscard]] double both(std::string_view stem) const {
    return (*this)[fmt::format("{}_op_ld.sum", stem)] + (*this)[fmt::format("{}_op_st.sum", stem)];
  }
  /// `type` is 'f' or 'd'.
  [[nodiscard]] double flops(char type) const {
    const auto lanes = [&](const char* op) {
      return (*this)[fmt::format("smsp__sass_thread_inst_executed_op_{}{}_pred_on.sum", type, op)];
    };
    return lanes("add") + lanes("mul") + 2 * lanes("fma");
  }
  [[nodiscard]] double schedulers() const { return 1.0 * device.sm_count * device.schedulers_per_sm; }
};

struct Derived {
  const char* name;
  const char* unit;
  const char* description;
  double (*formula)(const Inputs& in);
};

// clang-format off
constexpr auto kDerived = std::to_array<Derived>({
    {"gpc__cycles_elapsed.avg.per_second", "hz", "The SMs' clock", [](const Inputs& in) { return in.device.clock_mhz * 1e6; }},
    {"sm__cycles_elapsed.avg.per_second", "hz", "The SMs' clock", [](const Inputs& in) { return in.device.clock_mhz * 1e6; }},
    {"dram__cycles_elapsed.avg.per_second", "hz", "DRAM's clock", [](const Inputs& in) { return simt::memory_clock_khz(in.device) * 1e3; }},
    {"gpc__cycles_elapsed.max", "cycle", "Duration, in SM cycles", [](const Inputs& in) { return in[kCycles]; }},
    {"sm__cycles_elapsed.avg", "cycle", "Duration, in SM cycles", [](const Inputs& in) { return in[kCycles]; }},
    {"sm__cycles_elapsed.sum", "cycle", "The same, summed over SMs", [](const Inputs& in) { return in[kCycles] * in.device.sm_count; }},

    {"launch__sm_count", "SM", "SMs of the device", [](const Inputs& in) -> double { return in.device.sm_count; }},
    {"launch__thread_count", "thread", "Threads of the grid", [](const Inputs& in) { return in["launch__grid_size"] * in["launch__block_size"]; }},
    {"launch__shared_mem_per_block_driver", "byte/block", "Shared memory that the driver reserves",
     [](const Inputs& in) -> double { return in.device.shared_reserved_per_block; }},
    {"sm__maximum_warps_avg_per_active_cycle", "warp", "The warps that fit on an SM",
     [](const Inputs& in) { return std::round(in["sm__maximum_warps_per_active_cycle_pct"] / 100 * in.device.max_warps_per_sm); }},
    {"sm__warps_active.avg.per_cycle_active", "warp", "Mean resident warps of an SM in its active cycles",
     [](const Inputs& in) { return in["sm__warps_active.avg.pct_of_peak_sustained_active"] / 100 * in.device.max_warps_per_sm; }},
    {"sm__cycles_active.avg.pct_of_peak_sustained_elapsed", "%", "Cycles in which an SM has a warp",
     [](const Inputs& in) { return percent(in["sm__cycles_active.avg"], in[kCycles]); }},

    {"smsp__inst_executed_op_global_ld.sum", "inst", "Global loads, one per warp",
     [](const Inputs& in) { return in["l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum"]; }},
    {"smsp__inst_executed_op_global_st.sum", "inst", "Global stores, one per warp",
     [](const Inputs& in) { return in["l1tex__t_requests_pipe_lsu_mem_global_op_st.sum"]; }},
    {"smsp__inst_executed.avg", "inst", "Instructions, mean over schedulers", [](const Inputs& in) { return in[kInstructions] / in.schedulers(); }},
    {"sm__inst_executed.avg.per_cycle_active", "inst/cycle", "Instructions of an SM in an active cycle",
     [](const Inputs& in) { return ratio(in[kInstructions] / in.device.sm_count, in["sm__cycles_active.avg"]); }},
    {"sm__inst_executed.avg.per_cycle_elapsed", "inst/cycle", "Instructions of an SM in any cycle",
     [](const Inputs& in) { return ratio(in[kInstructions] / in.device.sm_count, in[kCycles]); }},
    {"sm__inst_issued.avg.pct_of_peak_sustained_active", "%", "Issue slots in use while the SM is active",
     [](const Inputs& in) { return percent(in[kInstructions] / in.schedulers(), in["sm__cycles_active.avg"]); }},
    {"smsp__issue_active.avg.pct_of_peak_sustained_active", "%", "A scheduler's active cycles in which it issues",
     [](const Inputs& in) { return 100 * in[kIssueRate]; }},
    {"smsp__issue_inst0.avg.pct_of_peak_sustained_active", "%", "Those in which it does not",
     [](const Inputs& in) { return 100 * (1 - in[kIssueRate]); }},
    {"smsp__warps_active.avg.per_cycle_active", "warp", "Mean resident warps of a scheduler",
     [](const Inputs& in) { return in[kWarpCycles] * in[kIssueRate]; }},
    {"smsp__warps_eligible.avg.per_cycle_active", "warp", "Those that are ready to issue",
     [](const Inputs& in) { return (1 + in["smsp__average_warps_issue_stalled_not_selected_per_issue_active.ratio"]) * in[kIssueRate]; }},
    {"smsp__thread_inst_executed_pred_on_per_inst_executed.ratio", "", "Mean lanes per instruction whose guard holds",
     [](const Inputs& in) { return ratio(in["smsp__thread_inst_executed_pred_on.sum"], in[kInstructions]); }},
    {"derived__smsp__inst_executed_op_branch_pct", "%", "Branches, as a fraction of all instructions",
     [](const Inputs& in) { return ratio(in["smsp__inst_executed_op_branch.sum"], in[kInstructions]); }},
    {"smsp__sass_average_branch_targets_threads_uniform.pct", "%", "Branches that do not split their warp",
     [](const Inputs& in) {
       const double branches = in["smsp__inst_executed_op_branch.sum"];
       return percent(branches - in["smsp__sass_branch_targets_threads_divergent.sum"], branches);
     }},
    {"smsp__sass_branch_targets_threads_divergent.avg", "", "Branches that split their warp, mean over schedulers",
     [](const Inputs& in) { return in["smsp__sass_branch_targets_threads_divergent.sum"] / in.schedulers(); }},

    {"dram__bytes.sum", "byte", "Bytes from and to DRAM", [](const Inputs& in) { return in["dram__bytes_read.sum"] + in["dram__bytes_write.sum"]; }},
    {"dram__sectors_read.sum", "sector", "Sectors from DRAM", [](const Inputs& in) { return in["dram__bytes_read.sum"] / 32; }},
    {"dram__sectors_write.sum", "sector", "Sectors to DRAM", [](const Inputs& in) { return in["dram__bytes_write.sum"] / 32; }},
    {"dram__throughput.avg.pct_of_peak_sustained_elapsed", "%", "Bytes through DRAM over its peak",
     [](const Inputs& in) { return in["gpu__dram_throughput.avg.pct_of_peak_sustained_elapsed"]; }},
    {"lts__t_bytes.sum", "byte", "Bytes of the sectors looked up in L2", [](const Inputs& in) { return 32 * in["lts__t_sectors.sum"]; }},
    {"l1tex__t_bytes.sum", "byte", "Bytes of the sectors looked up in L1", [](const Inputs& in) { return 32 * in["l1tex__t_sectors.sum"]; }},
    {"l1tex__t_bytes_pipe_lsu_mem_global_op_ld.sum", "byte", "Bytes of the sectors of global loads",
     [](const Inputs& in) { return 32 * in["l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum"]; }},
    {"l1tex__t_bytes_pipe_lsu_mem_global_op_st.sum", "byte", "Bytes of the sectors of global stores",
     [](const Inputs& in) { return 32 * in["l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum"]; }},
    {"l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum", "", "Bank conflicts of shared loads and stores",
     [](const Inputs& in) { return in.both("l1tex__data_bank_conflicts_pipe_lsu_mem_shared"); }},
    {"l1tex__data_pipe_lsu_wavefronts_mem_shared.sum", "", "Passes through the banks for all shared accesses",
     [](const Inputs& in) { return in.both("l1tex__data_pipe_lsu_wavefronts_mem_shared") + in["l1tex__data_pipe_lsu_wavefronts_mem_shared_op_atom.sum"]; }},

    {"derived__fp32_flops.sum", "flop", "Float32 adds and multiplies; a multiply-add is two", [](const Inputs& in) { return in.flops('f'); }},
    {"derived__fp64_flops.sum", "flop", "Likewise for float64", [](const Inputs& in) { return in.flops('d'); }},
    {"derived__fp32_flops.pct_of_peak", "%", "The former, over the device's peak",
     [](const Inputs& in) { return percent(in.flops('f'), 2 * in[kCycles] * in.device.sm_count * in.device.fp32_lanes); }},
    {"derived__fp64_flops.pct_of_peak", "%", "Likewise for float64",
     [](const Inputs& in) { return percent(in.flops('d'), 2 * in[kCycles] * in.device.sm_count * in.device.fp64_lanes); }},
    {"derived__flops_per_dram_byte.ratio", "flop/byte", "Arithmetic intensity, of both types together",
     [](const Inputs& in) { return ratio(in.flops('f') + in.flops('d'), in["dram__bytes.sum"]); }},
});
// clang-format on

/// For a stall's cycles per instruction, the name of its share of all warps' cycles. For other metrics, nothing.
std::optional<std::string> stall_share_of(std::string_view name) {
  constexpr std::string_view kStart = "smsp__average_warps_issue_stalled_";
  if (!name.starts_with(kStart)) return std::nullopt;
  name.remove_prefix(kStart.size());
  return fmt::format("smsp__warp_issue_stalled_{}_per_warp_active.pct", name.substr(0, name.find("_per_issue")));
}

/// Nsight Compute's unit for one of a run's metrics.
std::string spelled_unit(const simt::Metric& metric) {
  if (metric.name.starts_with("launch__shared_mem_per_block")) return "byte/block";
  if (metric.unit == "register") return "register/thread";
  if (metric.name.starts_with("l1tex__average_t_sectors_per_request")) return "sector/request";
  const bool is_plain_number = metric.name.ends_with("_size") && metric.unit != "byte";
  constexpr auto kUnspelled = std::to_array<std::string_view>({"wave", "lane", "wavefront", "request"});
  return is_plain_number || metric.name == kIssueRate || std::ranges::count(kUnspelled, metric.unit) != 0
             ? ""
             : std::string(metric.unit);
}

/// A name as a metric that we know, and what to divide that by.
struct Rate {
  const MetricInfo* metric = nullptr;
  std::string_view per;  ///< "", "s" or "cycle"
};

Rate rate_named(std::string name) {
  const auto find = [](const std::string& whole) {
    const auto found = std::ranges::find(known_metrics(), whole, &MetricInfo::name);
    return found != known_metrics().end() ? &*found : nullptr;
  };
  if (const MetricInfo* known = find(name)) return {known};
  Rate rate;
  for (const auto& [suffix, per] :
       {std::pair<std::string_view, const char*>{".per_second", "s"}, {".per_cycle_elapsed", "cycle"}}) {
    if (name.ends_with(suffix)) name.resize(name.size() - suffix.size()), rate.per = per;
  }
  if (!name.ends_with(".sum")) return {};
  // An SM's instructions are those of its schedulers.
  if (name.starts_with("sm__") && name.find("inst_executed") != std::string::npos) name.insert(2, "sp");
  rate.metric = find(name);
  return rate;
}

}  // namespace

const std::vector<MetricInfo>& known_metrics() {
  static const std::vector<MetricInfo> kAll = [] {
    std::vector<MetricInfo> all;
    for (const simt::MetricGroup& group : simt::metric_groups()) {
      for (const simt::Metric& metric : group.metrics) {
        all.push_back({std::string(metric.name), spelled_unit(metric), std::string(metric.description)});
        if (const auto share = stall_share_of(metric.name))
          all.push_back({*share, "%", std::string(metric.description)});
      }
    }
    for (const Derived& metric : kDerived) all.push_back({metric.name, metric.unit, metric.description});
    std::ranges::sort(all, {}, &MetricInfo::name);
    return all;
  }();
  return kAll;
}

simt::Metrics with_derived_metrics(simt::Metrics metrics, const simt::DeviceSpec& device) {
  for (const Derived& metric : kDerived) {
    if (const double value = metric.formula({metrics, device}); !std::isnan(value)) metrics[metric.name] = value;
  }
  for (const auto& [name, cycles] : simt::Metrics(metrics)) {
    if (const auto share = stall_share_of(name)) metrics[*share] = percent(cycles, metrics.at(kWarpCycles));
  }
  return metrics;
}

std::vector<std::string> metrics_named(const std::string& item) {
  const auto matches = simt::cuda::name_matcher(item);
  std::vector<std::string> names;
  for (const MetricInfo& metric : known_metrics()) {
    if (matches(metric.name) || metric.name.substr(0, metric.name.find('.')) == item) names.push_back(metric.name);
  }
  return names.empty() ? std::vector{item} : names;
}

std::optional<std::string> unit_of(const std::string& metric) {
  const Rate rate = rate_named(metric);
  if (rate.metric == nullptr) return std::nullopt;
  return rate.per.empty() ? rate.metric->unit : fmt::format("{}/{}", rate.metric->unit, rate.per);
}

std::optional<double> value_of(const std::string& metric, const simt::Metrics& metrics) {
  const Rate rate = rate_named(metric);
  if (rate.metric == nullptr || !metrics.contains(rate.metric->name)) return std::nullopt;
  const double value = metrics.at(rate.metric->name);
  if (rate.per.empty()) return value;
  if (!metrics.contains(kDuration) || !metrics.contains(kCycles)) return std::nullopt;
  return ratio(value, rate.per == "s" ? metrics.at(kDuration) / 1e9 : metrics.at(kCycles));
}

}  // namespace warpglass::stand_ins
