#include "tools/debug/runner.h"

#include <algorithm>
#include <deque>

#include "simt/base/error.h"
#include "tools/debug/console.h"

namespace warpglass::debug {
namespace {

using Cause = Stop::Cause;
using Company = Machine::Company;
using simt::exec::Path;

// A warp that has not reached its next line after so many ops may be waiting for another.
constexpr Machine::Time kOpsAlone = 1 << 20;

bool is_alive(const Warp* warp) { return warp != nullptr && warp->state() != Warp::State::Exited; }
bool can_run(const Warp* warp) { return warp != nullptr && warp->state() == Warp::State::Running; }

std::uint32_t deepest_for(Stride stride, std::uint32_t depth) {
  if (stride == Stride::LineOverCalls) return depth;
  if (stride != Stride::OutOfFunction) return ~0U;
  return depth - 1;
}

}  // namespace

Runner::Runner(simt::exec::Grid& grid, simt::check::Checker* checker, const CodeMap& kernel, Sources& sources,
               Settings& settings, Watches& watches)
    : code(kernel), machine(grid, checker, kernel), sources_(sources), settings_(settings), watches_(watches) {}

bool Runner::has_thread() const { return is_alive(machine.find(focus_)); }

Thread Runner::thread() const {
  if (!has_thread()) fail(ErrorKind::Input, "the launch has finished; 'continue' goes on, and 'reverse-step' back");
  return {code, sources_, *machine.find(focus_), lane_, frame};
}

void Runner::run_prologue(WarpId id) {
  machine.select(id, Company::Alone);
  const Warp* warp = machine.find(id);
  if (!can_run(warp) || !code.is_described()) return;
  const Pc first_line = code.find({}).front();
  if (warp->executed() != warp->pc()) return;
  while (!machine.fault() && can_run(warp) && warp->pc() < first_line) machine.step();
}

void Runner::focus_on(WarpId id, std::optional<unsigned> lane) {
  run_prologue(id);
  focus_ = id;
  frame = 0;
  const Warp* warp = machine.find(id);
  if (!is_alive(warp)) return;
  shown_[id] = {warp->executed(), warp->pc()};
  const LaneMask running = warp->paths().top().lanes;
  if (lane && path_of(*warp, *lane) != nullptr) {
    lane_ = *lane;
  } else if ((running >> lane_ & 1) == 0) {
    lane_ = std::countr_zero(running);
  }
}

Stop Runner::arrive(Stop stop) {
  if (!is_alive(machine.find(stop.warp))) {
    machine.select(stop.warp, Company::AllWarps);
    if (machine.current() == nullptr) return stop.cause == Cause::Fault ? stop : Stop{Cause::LaunchEnd};
    stop.warp = id_of(*machine.current());
    stop.lanes = 0;
  }
  const unsigned lane = (stop.lanes >> lane_ & 1) != 0 ? lane_ : std::countr_zero(stop.lanes);
  focus_on(stop.warp, stop.lanes != 0 ? std::optional(lane) : std::nullopt);
  return stop;
}

bool Runner::counts(std::optional<Stop>& stop) {
  if (!stop) return false;
  std::erase_if(stop->breakpoints, [&](int number) {
    Breakpoint& breakpoint = *std::ranges::find(settings_.breakpoints, number, &Breakpoint::number);
    ++breakpoint.hits;
    if (breakpoint.to_ignore == 0) return false;
    --breakpoint.to_ignore;
    return true;
  });
  return !stop->breakpoints.empty();
}

std::optional<Stop> Runner::breakpoint_before(const Traps& traps, Warp& warp) {
  if (!traps.may_stop_before(warp.pc())) return std::nullopt;
  const auto shown = shown_.find(id_of(warp));
  if (shown != shown_.end() && shown->second == std::pair(warp.executed(), warp.pc())) return std::nullopt;
  std::optional<Stop> stop = traps.stop_before(warp);
  return counts(stop) ? stop : std::nullopt;
}

Stop Runner::run(const Goal* goal) {
  Traps traps(machine, code, sources_, settings_.breakpoints, watches_);
  const Machine::Time start = machine.now();
  bool waited = !can_run(machine.find(focus_));
  bool alone = goal != nullptr && !waited;
  machine.select(focus_, alone ? Company::Alone : Company::AllWarps);
  for (Warp* warp = machine.current(); warp != nullptr; warp = machine.current()) {
    if (InterruptCatcher::take()) return arrive({Cause::Interrupt, goal != nullptr ? focus_ : id_of(*warp)});
    if (auto stop = goal == nullptr ? breakpoint_before(traps, *warp) : std::nullopt) return arrive(*stop);

    const Machine::Time before = machine.now();
    std::optional<Stop> stop = traps.step();
    if (machine.fault()) return arrive(stop_at(machine.fault()->finding(), Cause::Fault, machine.grid().config));
    if (!(stop && stop->found && finding_shown_ == before) && counts(stop)) {
      return stop->found ? go_back(before, *stop) : arrive(*stop);
    }
    if (goal == nullptr) continue;

    Warp* stepped = machine.find(focus_);
    if (!is_alive(stepped)) return arrive({Cause::WarpEnd, focus_});
    // It has moved if it executed that op, or if that op let it past a barrier.
    if (can_run(stepped) && (stepped == warp || waited)) {
      if (auto met = breakpoint_before(traps, *stepped)) return arrive(*met);
      if ((*goal)(stepped->paths().top())) return arrive({Cause::Arrived, focus_});
    }
    waited = !can_run(stepped);
    if (alone && (waited || machine.now() - start > kOpsAlone)) {
      alone = false;
      machine.select(focus_, Company::AllWarps);
    }
  }
  return {Cause::LaunchEnd};
}

Stop Runner::resume() { return run(nullptr); }

Stop Runner::run_to(const Goal& goal) { return run(&goal); }

Stop Runner::step(Stride stride) {
  const Thread from = thread();
  const StackFrame selected = from.selected_frame();
  if (stride == Stride::OutOfFunction && frame + 1 >= from.backtrace().size()) {
    fail(ErrorKind::Input, "'finish' is not meaningful in the outermost frame");
  }
  const std::uint32_t deepest = deepest_for(stride, selected.depth);
  return run_to([&](const Path& path) {
    if (stride == Stride::Instruction) return code.starts_instruction(path.pc);
    const std::uint32_t depth = depth_of(code, path);
    if (depth > deepest || stride == Stride::OutOfFunction) return depth <= deepest;
    const simt::SourceLine& line = code.program.lines[code[path.pc].line];
    return code[path.pc].starts_line && (depth != selected.depth || line != selected.code->where);
  });
}

Stop Runner::go_back(Machine::Time time, Stop stop) {
  machine.go_back_to(time);
  shown_.clear();
  has_shown_error |= stop.found == simt::Severity::Error;
  finding_shown_ = stop.found ? std::optional(time) : std::nullopt;
  return arrive(std::move(stop));
}

Stop Runner::rewind() { return go_back(0, {Cause::StartOfHistory}); }

Stop Runner::resume_backwards() {
  Traps traps(machine, code, sources_, settings_.breakpoints, watches_);
  std::optional<std::pair<Machine::Time, Stop>> last;
  machine.replay(machine.now(), [&] {
    const Machine::Time time = machine.now();
    Warp& warp = *machine.current();
    if (auto stop = traps.may_stop_before(warp.pc()) ? traps.stop_before(warp) : std::nullopt) last = {time, *stop};
    if (auto stop = traps.step()) last = {time, *stop};
  });
  return last ? go_back(last->first, last->second) : rewind();
}

Stop Runner::step_backwards(Stride stride, std::uint64_t count) {
  const std::uint32_t deepest = deepest_for(stride, has_thread() ? thread().selected_frame().depth : 1);
  std::deque<Machine::Time> starts;
  std::optional<std::pair<std::uint32_t, std::uint32_t>> last_line;
  machine.replay(machine.now(), [&] {
    if (id_of(*machine.current()) == focus_) {
      const Path& path = machine.current()->paths().top();
      const std::pair line(depth_of(code, path), code[path.pc].line);
      const bool is_new_line = code[path.pc].starts_line && line.first <= deepest && last_line != line;
      if (is_new_line) last_line = line;
      if (stride == Stride::Instruction ? code.starts_instruction(path.pc) : is_new_line)
        starts.push_back(machine.now());
      if (starts.size() > count) starts.pop_front();
    }
    machine.step();
  });
  const Stop stop{starts.size() == count ? Cause::Arrived : Cause::StartOfHistory, focus_};
  return go_back(starts.empty() ? machine.now() : starts.front(), stop);
}

}  // namespace warpglass::debug
