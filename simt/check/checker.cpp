#include "simt/check/checker.h"

#include <limits>
#include <map>

#include "simt/check/block_checker.h"

namespace warpglass::simt::check {

struct Checker::State {
  struct Analysis {
    explicit Analysis(const Program& program) : sites(program), regions(program) {}

    Sites sites;
    Regions regions;
  };

  const DeviceMemory& memory;
  WrittenMemory written;
  CellPool global_cells;
  CellPool shared_cells{std::numeric_limits<std::uint64_t>::max()};  // Bounded by the blocks that fit on the device.
  std::map<const Program*, Analysis> kernels;
  std::optional<LaunchState> launch;
};

Checker::Checker(const DeviceMemory& memory, std::uint64_t shadow_bytes)
    : state_(new State{.memory = memory, .written = WrittenMemory(memory), .global_cells = CellPool(shadow_bytes)}) {}

Checker::~Checker() = default;

WrittenMemory& Checker::written() { return state_->written; }

exec::MonitorFactory Checker::begin_launch(const Program& program, const LaunchConfig& config) {
  State& state = *state_;
  const State::Analysis& analysis = state.kernels.try_emplace(&program, program).first->second;
  LaunchState& launch = state.launch.emplace(LaunchState{.program = program,
                                                         .sites = analysis.sites,
                                                         .regions = analysis.regions,
                                                         .memory = state.memory,
                                                         .written = state.written,
                                                         .global = GlobalShadow(state.global_cells),
                                                         .shared_cells = state.shared_cells,
                                                         .findings = Findings(program, config),
                                                         .shapes = std::vector<KnownShapes>(program.ops.size())});
  if (program.ops.size() > 1U << Stamp::kPcBits) {
    launch.findings.add(Kind::Unchecked, Severity::Warning, {.pc = 0}, kNoPc, [] {
      return "the kernel has over a million instructions, so only the bounds and alignment of its accesses are "
             "checked.";
    });
    for (const auto& [address, allocation] : state.memory.allocations()) state.written.add(address, allocation.bytes);
    return {};
  }
  return [&launch](const exec::Block& block) { return std::make_unique<BlockChecker>(launch, block); };
}

void Checker::allow_restart() { state_->written.take_snapshot(); }

void Checker::restart_launch() {
  const Program& program = state_->launch->program;
  const LaunchConfig config = state_->launch->findings.config();
  end_launch();
  state_->written.restore_snapshot();
  allow_restart();
  begin_launch(program, config);
}

std::vector<Finding> Checker::take_news() { return state_->launch->findings.take_news(); }

std::vector<Finding> Checker::end_launch() {
  std::vector<Finding> findings = state_->launch->findings.list();
  state_->launch.reset();
  state_->global_cells.reset();
  state_->shared_cells.reset();
  return findings;
}

exec::MonitorFactory Checker::begin_replay(const Program& program, const LaunchConfig& config, Replay kind) {
  state_->written.take_snapshot();
  exec::MonitorFactory monitors = begin_launch(program, config);
  state_->launch->replay = kind;
  return monitors;
}

std::vector<Finding> Checker::end_replay() {
  state_->written.restore_snapshot();
  return end_launch();
}

}  // namespace warpglass::simt::check
