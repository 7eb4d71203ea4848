#include "tools/debug/traps.h"

#include <algorithm>

#include "simt/base/error.h"
#include "simt/base/text.h"
#include "simt/instruments/profile/summary.h"
#include "tools/debug/value_text.h"

namespace warpglass::debug {
namespace {

using simt::isa::Effect;

bool is_met_by(const Breakpoint& watchpoint, Effect effect) {
  if (watchpoint.kind == Breakpoint::Kind::Write) return effect != Effect::Load;
  return watchpoint.kind == Breakpoint::Kind::Access || effect != Effect::Store;
}

/// Of an array, the element that holds the address, with its indices added to the name.
Value element_at(Value value, std::uint64_t address, std::string& name) {
  while (value.type->kind == DataType::Kind::Array) {
    const DataType& element = *value.type->target;
    const std::uint64_t index = (address - *value.address) / element.bytes;
    name += fmt::format("[{}]", index);
    value = part_of(value, element, index * element.bytes);
  }
  return value;
}

}  // namespace

std::uint64_t linear_index(simt::Dim3 position, simt::Dim3 size) {
  return position.x + size.x * (position.y + std::uint64_t{size.y} * position.z);
}

std::optional<std::uint64_t> linear_index(const Coordinates& coordinates, simt::Dim3 size) {
  if (coordinates.size() == 1) return coordinates[0] < size.volume() ? std::optional(coordinates[0]) : std::nullopt;
  const std::uint64_t z = coordinates.size() == 3 ? coordinates[2] : 0;
  if (coordinates[0] >= size.x || coordinates[1] >= size.y || z >= size.z) return std::nullopt;
  return coordinates[0] + size.x * (coordinates[1] + size.y * z);
}

Stop stop_at(const simt::Finding& finding, Stop::Cause cause, const simt::LaunchConfig& config) {
  const std::uint64_t thread = linear_index(finding.thread, config.block);
  return {.cause = cause,
          .warp = {linear_index(finding.block, config.grid), static_cast<std::uint32_t>(thread / simt::kWarpSize)},
          .lanes = 1U << thread % simt::kWarpSize,
          .message = std::string(trim(finding_text(finding, Painter::for_stream(stdout))))};
}

Watch::Watch(const Thread& thread, const std::string& expression)
    : value(evaluate(parse_expression(expression), thread)),
      owner(id_of(thread.warp)),
      lane(thread.lane),
      copy(thread.selected_frame().code->copy) {
  if (!value.address) {
    fail(ErrorKind::Input, "{} does not lie in memory. To watch an address, write 'watch *(float*)ADDRESS'",
         expression);
  }
  static_cast<void>(thread.bytes_of(value));  // Throws unless it can be read.
}

Traps::Traps(Machine& machine, const CodeMap& code, Sources& sources, const std::vector<Breakpoint>& breakpoints,
             Watches& watches)
    : machine_(machine), code_(code), sources_(sources), watches_(watches), at_op_(code.program.ops.size()) {
  for (const Breakpoint& breakpoint : breakpoints) {
    if (!breakpoint.enabled) continue;
    if (!breakpoint.condition.empty()) conditions_[breakpoint.number] = parse_expression(breakpoint.condition);
    if (breakpoint.watches()) {
      watchpoints_.push_back(&breakpoint);
      binds_watches_ |= machine.now() == 0 && !watches.contains(breakpoint.number);
    } else if (breakpoint.kind == Breakpoint::Kind::Code) {
      for (const Pc pc : code.find(breakpoint.location)) at_op_[pc].push_back(&breakpoint);
    } else if (machine.checker() != nullptr) {
      on_findings_.push_back(&breakpoint);
      machine.checker()->take_news();
    }
  }
}

LaneMask Traps::chosen_lanes(const Breakpoint& breakpoint, Warp& warp, LaneMask lanes, std::string& complaint) const {
  const simt::LaunchConfig& config = warp.grid.config;
  if (!breakpoint.block.empty() && linear_index(breakpoint.block, config.grid) != warp.block.index) return 0;
  if (!breakpoint.thread.empty()) {
    const std::optional<std::uint64_t> thread = linear_index(breakpoint.thread, config.block);
    lanes &= thread && *thread / simt::kWarpSize == warp.index ? 1U << *thread % simt::kWarpSize : 0;
  }
  if (breakpoint.condition.empty()) return lanes;
  LaneMask chosen = 0;
  simt::isa::for_each_lane(lanes, [&](unsigned lane) {
    const Thread thread{code_, sources_, warp, lane};
    try {
      if (!truth_of(thread, evaluate(conditions_.at(breakpoint.number), thread))) return;
    } catch (const Error& error) {
      if (complaint.empty())
        complaint = fmt::format("The condition '{}' failed: {}", breakpoint.condition, error.what());
    }
    chosen |= 1U << lane;
  });
  return chosen;
}

std::optional<Stop> Traps::stop_before(Warp& warp) const {
  Stop stop{.cause = Stop::Cause::Trap, .warp = id_of(warp)};
  for (const Breakpoint* breakpoint : at_op_[warp.pc()]) {
    const bool is_narrowed =
        !breakpoint->block.empty() || !breakpoint->thread.empty() || !breakpoint->condition.empty();
    // A kernel is entered once a launch, however many warps it has.
    if (!is_narrowed && stop.warp != WarpId{} && code_.is_kernel_start(breakpoint->location)) continue;
    const LaneMask lanes = chosen_lanes(*breakpoint, warp, warp.paths().top().lanes, stop.message);
    if (lanes == 0) continue;
    if (stop.breakpoints.empty() && lanes != warp.paths().top().lanes) stop.lanes = lanes;
    stop.breakpoints.push_back(breakpoint->number);
  }
  return stop.breakpoints.empty() ? std::nullopt : std::optional(stop);
}

void Traps::bind_watches(Warp& warp) {
  binds_watches_ = false;
  for (const Breakpoint* watchpoint : watchpoints_) {
    try {
      watches_.try_emplace(watchpoint->number, Thread{code_, sources_, warp}, watchpoint->subject);
    } catch (const Error&) {
      continue;  // It may mean something in another kernel.
    }
  }
}

std::vector<Traps::Touch> Traps::touches(Warp& warp) const {
  std::vector<Touch> found;
  const simt::Op& op = code_.program.ops[warp.pc()];
  if (!op.accesses_memory()) return found;
  for (const Breakpoint* watchpoint : watchpoints_) {
    const auto bound = watches_.find(watchpoint->number);
    if (bound == watches_.end() || !is_met_by(*watchpoint, op.effect)) continue;
    const Watch& watch = bound->second;
    const bool is_local = watch.space() == simt::Space::Local;
    if (watch.space() != simt::Space::Global && watch.owner.block != warp.block.index) continue;
    if (is_local && watch.owner.warp != warp.index) continue;
    const LaneMask lanes = warp.paths().top().lanes & warp.predicate(op.guard) & (is_local ? 1U << watch.lane : ~0U);
    simt::isa::for_each_lane(lanes, [&](unsigned lane) {
      const std::uint64_t address = generic_address(simt::exec::place_of(warp, op, lane));
      const std::uint64_t first = std::max(address, *watch.value.address);
      const std::uint64_t end = std::min(address + op.access.bytes, *watch.value.address + watch.value.type->bytes);
      if (first >= end) return;
      const Thread thread{code_, sources_, warp, lane};
      const auto is_owner = [&](const StackFrame& frame) { return frame.code->copy == watch.copy; };
      if (is_local && std::ranges::none_of(thread.backtrace(), is_owner))
        return;  // Another function has its place now.
      if (watch.space() == simt::Space::Global && warp.grid.environment.memory.find(first) == nullptr) return;
      found.push_back({watchpoint, lane, first, thread.read(first, end - first)});
    });
  }
  return found;
}

std::optional<Stop> Traps::watched_stop(Warp& warp, Pc pc, const Touch& touch) const {
  const Thread thread{code_, sources_, warp, touch.lane};
  const Bytes after = thread.read(touch.first, touch.before.size());
  const bool changed = after != touch.before;
  if (!changed && touch.watchpoint->kind == Breakpoint::Kind::Write) return std::nullopt;
  std::string complaint;
  if (chosen_lanes(*touch.watchpoint, warp, 1U << touch.lane, complaint) == 0) return std::nullopt;

  const std::uint64_t at = touch.first + (changed ? std::ranges::mismatch(after, touch.before).in1 - after.begin() : 0);
  std::string name = touch.watchpoint->subject;
  const Value now = element_at(watches_.at(touch.watchpoint->number).value, at, name);
  Value old{.type = now.type, .bytes = thread.bytes_of(now)};
  for (std::size_t byte = 0; byte < after.size(); ++byte) {
    if (const std::uint64_t offset = touch.first + byte - *now.address; offset < old.bytes.size())
      old.bytes[offset] = touch.before[byte];
  }
  const simt::Op& op = code_.program.ops[pc];
  const simt::SourceLine& line = code_.program.lines[op.line];
  const std::string message = fmt::format("{}, {} at {}:{} by block {}, thread {}\n{} = {}{}{}", name,
                                          op.effect == Effect::Load ? "read" : "written", line.file, line.line,
                                          to_string(warp.block.position), to_string(thread.position()),
                                          changed ? "Old value = " + value_text(thread, old) + "\nNew value" : "Value",
                                          value_text(thread, now), complaint.empty() ? "" : "\n", complaint);
  return Stop{Stop::Cause::Trap, id_of(warp), 1U << touch.lane, {touch.watchpoint->number}, message};
}

std::optional<Stop> Traps::finding_stop(WarpId running) const {
  std::vector<simt::Finding> news = machine_.checker()->take_news();
  std::ranges::stable_sort(news, std::greater(), &simt::Finding::severity);
  for (const simt::Finding& finding : news) {
    for (const Breakpoint* breakpoint : on_findings_) {
      if (!breakpoint->subject.empty() && breakpoint->subject != finding.kind) continue;
      Stop stop = stop_at(finding, Stop::Cause::Trap, machine_.grid().config);
      // A race names its write, which may be long past. The warp that has just run made the other access.
      if (stop.warp != running && finding.kind != "barrier") stop = {stop.cause, running, 0, {}, stop.message};
      stop.breakpoints = {breakpoint->number};
      stop.found = finding.severity;
      return stop;
    }
  }
  return std::nullopt;
}

std::optional<Stop> Traps::step() {
  Warp& warp = *machine_.current();
  const WarpId id = id_of(warp);
  const Pc pc = warp.pc();
  if (binds_watches_ && code_[pc].starts_line) bind_watches(warp);
  const std::vector<Touch> touched = touches(warp);
  machine_.step();
  if (machine_.fault()) return std::nullopt;
  if (auto stop = on_findings_.empty() ? std::nullopt : finding_stop(id)) return stop;
  for (const Touch& touch : touched) {
    if (auto stop = watched_stop(warp, pc, touch)) return stop;
  }
  return std::nullopt;
}

}  // namespace warpglass::debug
