#include "simt/estimate/uncomputed_steering.h"

#include <algorithm>
#include <cstring>
#include <set>

#include "simt/estimate/likeness.h"
#include "simt/exec/memory_pool.h"
#include "simt/gpu/uncomputed_memory.h"

namespace warpglass::simt::estimate {
namespace {

bool steers(const Launch& launch, const Reach::Span& span) {
  const exec::Step& step = launch.executable.without_stores().steps[span.pc];
  return step.has_value && step.result_count != 0;
}

Finding finding_at(const Launch& launch, Pc load, Severity severity, std::string message) {
  const Program& program = launch.executable.program;
  return {.kind = "not-computed",
          .severity = severity,
          .kernel = program.name,
          .where = program.lines[program.ops[load].line],
          .message = std::move(message)};
}

/// The pointers among the parameters, and the variables, from which the addresses of its stores are made.
std::set<DeviceAddress> store_targets(const Launch& launch, const exec::Slice& slice) {
  std::set<DeviceAddress> targets;
  std::set<std::uint32_t> literals;
  for (std::size_t index = 0; index < slice.constants.size(); ++index) {
    const Constant& constant = launch.executable.program.constants[index];
    if (!slice.constants[index]) continue;
    if (!constant.from_bank) literals.insert(constant.value);
    DeviceAddress word = 0;
    const std::optional<std::size_t> offset = parameter_offset(constant);
    if (!offset || *offset % sizeof word != 0 || *offset + sizeof word > launch.parameters.size()) continue;
    std::memcpy(&word, &launch.parameters[*offset], sizeof word);
    targets.insert(word);
  }
  for (const auto& [address, allocation] : launch.environment.memory.allocations()) {
    if (allocation.name.empty() || !literals.contains(address >> 32)) continue;
    const auto low = literals.lower_bound(static_cast<std::uint32_t>(address));
    if (low != literals.end() && *low - static_cast<std::uint32_t>(address) < allocation.bytes.value)
      targets.insert(address);
  }
  return targets;
}

/// If it loads its pointers, those that it may find: among its parameters, or in the tables that they point to.
std::set<DeviceAddress> loaded_pointers(const Launch& launch, const exec::Slice& addresses) {
  constexpr std::uint64_t kLargestTable = 1 << 20;
  const DeviceMemory& memory = launch.environment.memory;
  const auto pointers_in = [&](std::span<const std::byte> bytes) {
    std::set<DeviceAddress> pointers;
    for (DeviceAddress word = 0; bytes.size() >= sizeof word; bytes = bytes.subspan(sizeof word)) {
      std::memcpy(&word, bytes.data(), sizeof word);
      if (DeviceMemory::is_in_address_space(word) && memory.find(word) != nullptr) pointers.insert(word);
    }
    return pointers;
  };
  std::set<Space> spaces;
  for (Pc pc = 0; pc < addresses.ops.size(); ++pc) {
    const Op& op = launch.executable.program.ops[pc];
    if (addresses.ops[pc] && op.effect == isa::Effect::Load && op.access.bytes >= sizeof(DeviceAddress))
      spaces.insert(op.access.space);
  }
  if (spaces.empty()) return {};
  const std::set<DeviceAddress> parameters = pointers_in(launch.parameters);
  std::set<DeviceAddress> found;
  if (spaces.contains(Space::Param) || spaces.contains(Space::Local)) found = parameters;
  for (const DeviceAddress table : parameters) {
    const Allocation* whole = memory.pool().find(table);
    if (whole == nullptr) whole = memory.find(table);
    found.merge(
        pointers_in(memory.bytes(table, std::min((whole->address + whole->bytes - table).value, kLargestTable))));
  }
  return found;
}

/// Whatever it reads may reach that work through arguments, in which nothing can be marked as unknown.
bool has_child_work(const Launch& launch) {
  return std::ranges::any_of(launch.executable.program.ops, [](const Op& op) {
    if (op.effect != isa::Effect::Runtime) return false;
    const std::string_view name = op.form->name;
    return name == "cudaLaunchDeviceV2" || name == "cudaMemcpyAsync" || name == "cudaMemsetAsync";
  });
}

}  // namespace

std::optional<Pc> UncomputedSteering::find(const Launch& launch, const Reach& reach) {
  const bool is_parent = has_child_work(launch);
  const auto found = std::ranges::find_if(reach.spans, [&](const Reach::Span& span) {
    const bool reads = launch.executable.program.ops[span.pc].result_count != 0;
    return (is_parent ? reads : steers(launch, span)) && launch.uncomputed->any_of(span.range);
  });
  return found != reach.spans.end() ? std::optional(found->pc) : std::nullopt;
}

bool UncomputedSteering::is_by_zeros(const Launch& launch, const Reach& reach) {
  constexpr std::uint64_t kFewBytes = 64 << 10;
  const DeviceMemory& memory = launch.environment.memory;
  return std::ranges::all_of(reach.spans, [&](const Reach::Span& span) {
    if (!steers(launch, span) || launch.uncomputed->all_of(span.range)) return true;
    const std::uint64_t bytes = span.range.end - span.range.begin;
    const Allocation* allocation = memory.find(span.range.begin);
    return bytes <= kFewBytes && allocation != nullptr && allocation->holds(span.range.begin, bytes) &&
           std::ranges::count(memory.bytes(span.range.begin, bytes), std::byte{0}) ==
               static_cast<std::ptrdiff_t>(bytes);
  });
}

KernelError UncomputedSteering::cannot_go_on(const Launch& launch, Pc load) {
  return {ErrorKind::Unsupported,
          finding_at(launch, load, Severity::Error,
                     "the kernel's course depends on what is read here, which --mode forecast has not computed. With "
                     "zeros in its place it faults or never ends. Use --mode sampled.")};
}

std::vector<AddressRange> UncomputedSteering::account_for(Launch& launch, const Reach& reach, Pc load) {
  if (has_child_work(launch)) {
    throw KernelError(ErrorKind::Unsupported,
                      finding_at(launch, load, Severity::Error,
                                 "the work that this kernel launches may depend on what is read here, which --mode "
                                 "forecast has not computed. Use --mode sampled."));
  }
  const Program& program = launch.executable.program;
  const auto [entry, is_new] = slices_.try_emplace(&program);
  Slices& slices = entry->second;
  if (is_new) {
    slices = {exec::control_slice(program, exec::Criterion::Addresses),
              exec::control_slice(program, exec::Criterion::StoreTargets)};
  }

  const auto indices = std::ranges::find_if(reach.spans, [&](const Reach::Span& span) {
    return slices.addresses.ops[span.pc] && steers(launch, span) && launch.uncomputed->any_of(span.range);
  });
  if (indices != reach.spans.end()) {
    launch.findings.push_back(finding_at(launch, indices->pc, Severity::Warning,
                                         "an address depends on what is read here, which --mode forecast has not "
                                         "computed. The launch is counted and timed as if that were 0."));
  } else if (launch.kernel.is_of_framework || launch.kernel.is_stand_in) {
    // Many of these have a quick way for small numbers, or a test for NaN. One finding stands for them all.
    if (!of_libraries_) {
      of_libraries_ =
          finding_at(launch, load, Severity::Warning,
                     "the course of some of the library's kernels may turn on values that --mode forecast has not "
                     "computed. They are counted and timed as if those were 0. This is the first.");
    }
    launch.findings.push_back(*of_libraries_);
  } else {
    launch.findings.push_back(
        finding_at(launch, load, Severity::Warning,
                   "the kernel's course may depend on what is read here, which --mode forecast has not "
                   "computed. The launch is counted and timed as if that were 0."));
  }

  std::set<DeviceAddress> targets = store_targets(launch, slices.store_targets);
  // The libraries' lists of tensors hold inputs too, such as an optimizer's count of steps, which must stay known.
  if (!launch.kernel.is_of_framework && !launch.kernel.is_stand_in)
    targets.merge(loaded_pointers(launch, slices.addresses));
  for (const AddressRange& range : reach.written) targets.insert(range.begin);
  const DeviceMemory& memory = launch.environment.memory;
  std::vector<AddressRange> all;
  for (const DeviceAddress target : targets) {
    // In a graph's replay, the pool knows no tensors.
    const Allocation* whole = memory.pool().find(target);
    if (whole == nullptr && !memory.pool().spans(target)) whole = memory.find(target);
    if (whole != nullptr && (all.empty() || all.back().begin != whole->address.value))
      all.push_back({whole->address, whole->address + whole->bytes});
  }
  all.insert(all.end(), reach.written.begin(), reach.written.end());
  return all;
}

}  // namespace warpglass::simt::estimate
