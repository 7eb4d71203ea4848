#include "simt/instruments/step/step_profile.h"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <set>

#include "simt/base/text.h"
#include "simt/instruments/profile/limit.h"
#include "simt/instruments/profile/metrics.h"
#include "simt/timing/machine_code.h"

namespace warpglass::simt {
namespace {

/// Tiles in shared memory, each value of which is used many times. Norms and reductions use shared memory too, but do
/// under one multiply-add for each byte.
bool multiplies_matrices(const Sample& sample) {
  using enum Counter;
  constexpr double kLeastFmasPerByte = 1.5;
  return sample[SharedLoads] > 0 && sample[TensorInstructions] == 0 &&
         sample[Fp32Fmas] >= kLeastFmasPerByte * kSectorBytes * sample[GlobalLoadSectors];
}

bool is_elementwise(const Sample& sample) {
  using enum Counter;
  constexpr double kMostLoadsPerStore = 4;
  return sample[SharedLoads] + sample[MatrixLoads] + sample[TensorInstructions] == 0 &&
         sample[GlobalStoreSectors] > 0 && sample[GlobalLoadSectors] <= kMostLoadsPerStore * sample[GlobalStoreSectors];
}

std::vector<StepGroup> grouped_work(const StepProfile& step, const std::function<std::string(const Label&)>& name_of) {
  std::map<std::string, StepGroup> by_name;
  for (const auto& [label, work] : step.work) {
    StepGroup& group = by_name[name_of(label)];
    group.all += work;
    group.by_phase[label.phase] += work;
  }
  std::vector<StepGroup> groups;
  for (auto& [name, group] : by_name) groups.emplace_back(std::move(group)).name = name;
  std::ranges::stable_sort(groups, std::greater(),
                           [](const StepGroup& group) { return std::pair(group.all.ns, group.all.instructions); });
  return groups;
}

std::string op_name(const Label& label) { return label.op.empty() ? "copy" : label.op; }

}  // namespace

std::string_view to_string(Arithmetic arithmetic) {
  constexpr auto kNames = std::to_array<std::string_view>({"float32", "float64", "tensor tf32", "tensor 16-bit"});
  return kNames.at(static_cast<std::size_t>(arithmetic));
}

double peak_flops(Arithmetic arithmetic, const DeviceSpec& device) {
  const double tensor = static_cast<double>(device.tensor_fma_per_cycle) / device.tensor_fp32_sum_slowdown;
  const auto fmas_per_cycle = std::to_array<double>(
      {static_cast<double>(device.fp32_lanes), static_cast<double>(device.fp64_lanes), tensor / 2, tensor});
  return 2 * fmas_per_cycle.at(static_cast<std::size_t>(arithmetic)) * device.sm_count * device.clock_mhz / 1000;
}

bool has_tensor_cores(const DeviceSpec& device, bool for_bfloat16_and_tf32) {
  return std::strtol(device.compute_capability.c_str(), nullptr, 10) >= (for_bfloat16_and_tf32 ? 8 : 7);
}

StepWork work_of(const LaunchRecord& launch, KernelTraits traits, const DeviceSpec& device) {
  using enum Counter;
  const Counters& counters = launch.counters;
  const Sample sample{counters, launch, device};
  const double tensor = 2 * sample[TensorInstructions] * timing::kFmasPerTensorInstruction;
  StepWork work{.launches = 1,
                .instructions = counters[Instructions],
                .flops = {sample[Fp32Adds] + sample[Fp32Multiplies] + 2 * sample[Fp32Fmas],
                          sample[Fp64Adds] + sample[Fp64Multiplies] + 2 * sample[Fp64Fmas],
                          traits.multiplies_tf32 ? tensor / 2 : 0,  // An instruction takes half as many values.
                          traits.multiplies_tf32 ? 0 : tensor},
                .dram_bytes = counters[DramBytesRead] + counters[DramBytesWritten],
                .l2_bytes = counters[L2Lookups] * kSectorBytes};
  if (launch.timing == Timing::None) return work;
  work.ns = launch.duration_ns;
  work.overhead_ns = launch.overhead_ns;
  work.ns_by_limit.at(static_cast<std::size_t>(limit_of(launch, device))) = work.ns;
  if (multiplies_matrices(sample)) {
    work.product_ns = work.ns;
    work.product_tensor_ns =
        launch.overhead_ns + std::max(2 * sample[Fp32Fmas] / peak_flops(Arithmetic::Tensor16, device),
                                      static_cast<double>(work.dram_bytes) / 2 / device.dram_peak_gb_per_s);
  } else if (!traits.shuffles && is_elementwise(sample)) {
    work.elementwise_ns = work.ns;
    work.elementwise_launches = 1;
  }
  return work;
}

StepWork& StepWork::operator+=(const StepWork& other) {
  launches += other.launches;
  instructions += other.instructions;
  ns += other.ns;
  overhead_ns += other.overhead_ns;
  std::ranges::transform(flops, other.flops, flops.begin(), std::plus{});
  dram_bytes += other.dram_bytes;
  l2_bytes += other.l2_bytes;
  std::ranges::transform(ns_by_limit, other.ns_by_limit, ns_by_limit.begin(), std::plus{});
  product_ns += other.product_ns;
  product_tensor_ns += other.product_tensor_ns;
  elementwise_ns += other.elementwise_ns;
  elementwise_launches += other.elementwise_launches;
  return *this;
}

Arithmetic StepWork::arithmetic() const {
  return static_cast<Arithmetic>(std::ranges::max_element(flops) - flops.begin());
}

double StepWork::percent_of_peak(const DeviceSpec& device) const {
  return percent(flops_of(arithmetic()), ns * peak_flops(arithmetic(), device));
}

Limit StepWork::limit() const {
  return static_cast<Limit>(std::ranges::max_element(ns_by_limit) - ns_by_limit.begin());
}

std::uint64_t total_of(const BytesByContents& bytes) { return std::reduce(bytes.begin(), bytes.end()); }

StepWork total_of(const StepProfile& step) {
  StepWork total;
  for (const auto& [label, work] : step.work) total += work;
  return total;
}

std::vector<StepGroup> step_modules(const StepProfile& step) { return grouped_work(step, module_name); }

std::vector<StepGroup> step_layers(const StepProfile& step) {
  // The members of a Sequential are numbered too, but differ in kind, and are then better kept apart.
  std::map<std::string, std::map<std::string, std::set<std::string>>> ops_of_members;
  for (const auto& [label, work] : step.work) {
    if (label.phase == kForwardPhase) ops_of_members[without_indices(label.module)][label.module].insert(label.op);
  }
  return grouped_work(step, [&](const Label& label) {
    std::string list = without_indices(module_name(label));
    if (!list.ends_with('*')) return list;
    const auto& members = ops_of_members[list];
    const auto is_in_all = [&](const std::string& op) {
      return std::ranges::all_of(members, [&](const auto& member) { return member.second.contains(op); });
    };
    if (members.empty() || std::ranges::any_of(members.begin()->second, is_in_all)) return list;
    return list.substr(0, list.size() - 1) + label.module.substr(label.module.rfind('.') + 1);
  });
}

std::vector<StepGroup> step_ops(const StepProfile& step) { return grouped_work(step, op_name); }

std::string module_name(const Label& label) {
  if (!label.module.empty()) return label.module;
  return label.phase == kOptimizerPhase ? "optimizer" : '(' + op_name(label) + ')';
}

std::string without_indices(std::string_view module) {
  std::string folded;
  for (const std::string_view part : split(module, '.')) {
    const bool is_index = !part.empty() && part.find_first_not_of("0123456789") == std::string_view::npos;
    folded.append(is_index ? "*" : part).append(".");
  }
  if (!folded.empty()) folded.pop_back();
  return folded;
}

}  // namespace warpglass::simt
