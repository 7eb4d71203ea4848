#include "simt/instruments/check/checker.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <iterator>
#include <limits>
#include <map>
#include <utility>

#include "simt/exec/device_heap.h"
#include "simt/exec/memory_pool.h"
#include "simt/instruments/check/block_checker.h"
#include "simt/instruments/check/replay.h"
#include "simt/instruments/check/screen/kernel_screen.h"

namespace warpglass::simt::check {
namespace {

bool is_too_long(const Program& program) { return program.ops.size() > 1U << Stamp::kPcBits; }

/// What has been written in a pool is known by tensor, so a launch that does not see them cannot be followed.
bool goes_unchecked(const Launch& launch) {
  const exec::Environment& environment = launch.environment;
  return launch.kernel.is_trusted || (!environment.memory.pool().empty() && !environment.sees_tensors);
}

}  // namespace

struct Checker::State {
  struct Analysis {
    Analysis(const Program& program, WrittenMemory& written)
        : sites(program), regions(program), screen(sites, regions, written) {}

    Sites sites;
    Regions regions;
    KernelScreen screen;
  };

  /// What it has of the launch in hand.
  struct Workspace {
    explicit Workspace(std::uint64_t shadow_bytes) : global_cells(shadow_bytes) {}

    CellPool global_cells;
    CellPool shared_cells{std::numeric_limits<std::uint64_t>::max()};  // Bounded by the blocks that fit on the device.
    std::optional<LaunchState> launch;
  };

  const DeviceMemory& memory;
  std::uint64_t replay_instructions;
  WrittenMemory written;
  std::shared_ptr<Workspace> current;
  std::map<const Program*, Analysis> kernels;
  std::map<const LoadedKernel*, Replayer> replayers;
};

Checker::Checker(const DeviceMemory& memory, std::uint64_t replay_instructions, std::uint64_t shadow_bytes)
    : state_(new State{.memory = memory,
                       .replay_instructions = replay_instructions,
                       .written = WrittenMemory(memory),
                       .current = std::make_shared<State::Workspace>(shadow_bytes)}) {}

Checker::~Checker() = default;

void Checker::launch_starting(Launch& launch) {
  if (!launch.has_values) return;
  if (goes_unchecked(launch)) {
    for (std::size_t at = 0; at + sizeof(DeviceAddress) <= launch.parameters.size(); at += sizeof(DeviceAddress)) {
      std::uint64_t pointer = 0;
      std::memcpy(&pointer, &launch.parameters[at], sizeof pointer);
      assume_written(pointer);
    }
    return;
  }
  if (const std::uint64_t budget = state_->replay_instructions; budget != 0)
    state_->replayers.try_emplace(&launch.kernel, launch.kernel, budget).first->second.run(launch, *this);
  begin_launch(launch.executable.program, launch.record.config);
  attach(launch, *this);
  KernelScreen& screen = state_->kernels.at(&launch.executable.program).screen;
  if (!screens || is_too_long(launch.executable.program) || !screen.is_worth_trying()) return;
  launch.screen = &screen;
  launch.screened = this;
}

void Checker::launch_ended(Launch& launch) {
  // A bit for each byte would be too much for a forecast, so the whole allocation or tensor counts as written.
  for (const AddressRange& range : launch.left_out) {
    assume_written(range.begin);
    assume_written(range.end - 1);
  }
  if (!state_->current->launch) return;
  std::ranges::move(end_launch(), std::back_inserter(launch.findings));
  if (const auto replayer = state_->replayers.find(&launch.kernel); replayer != state_->replayers.end())
    replayer->second.amend(launch);
}

std::function<void()> Checker::set_launch_aside() {
  return [this, kept = std::exchange(state_->current, std::make_shared<State::Workspace>(kShadowBytes))] {
    state_->current = kept;
  };
}

void Checker::transferred(const Transfer& transfer) {
  if (transfer.kind == CopyKind::DeviceToDevice) {
    state_->written.copy(transfer.to, transfer.from, transfer.bytes);
  } else if (transfer.kind != CopyKind::DeviceToHost) {
    state_->written.add(transfer.to, transfer.bytes);
  }
}

std::unique_ptr<Instrument> Checker::instrument_for(const exec::Block& block) {
  return is_too_long(block.grid.program) ? nullptr : std::make_unique<BlockChecker>(*state_->current->launch, block);
}

std::optional<Finding> Checker::check_copy_to_host(DeviceAddress from, std::size_t bytes) {
  const std::optional<DeviceAddress> unwritten = state_->written.first_unwritten(from, bytes);
  if (!unwritten) return std::nullopt;
  return Finding{.kind = "unwritten-read",
                 .severity = Severity::Warning,
                 .message = fmt::format("a copy to the host reads global memory, {}, which nothing has written. It may "
                                        "hold anything.",
                                        state_->memory.describe(*unwritten))};
}

void Checker::forget_writes(DeviceAddress allocation) { state_->written.forget(allocation); }

void Checker::assume_written(DeviceAddress address) {
  if (const Allocation* holder = state_->written.holder_of(address))
    state_->written.add(holder->address, holder->bytes);
}

void Checker::begin_launch(const Program& program, const LaunchConfig& config, Replay replay,
                           std::uint64_t shadow_bytes) {
  State& state = *state_;
  state.current->global_cells.ration(shadow_bytes);
  if (replay != Replay::None) state.written.take_snapshot();
  const State::Analysis& analysis = state.kernels.try_emplace(&program, program, state.written).first->second;
  LaunchState& launch =
      state.current->launch.emplace(LaunchState{.program = program,
                                                .sites = analysis.sites,
                                                .regions = analysis.regions,
                                                .memory = state.memory,
                                                .written = state.written,
                                                .global = GlobalShadow(state.current->global_cells),
                                                .shared_cells = state.current->shared_cells,
                                                .findings = Findings(program, config),
                                                .shapes = std::vector<KnownShapes>(program.ops.size()),
                                                .may_store_unwritten = analysis.sites.may_store_unset,
                                                .replay = replay});
  if (is_too_long(program)) {
    launch.findings.add(Kind::Unchecked, Severity::Warning, {.pc = 0}, kNoPc, [] {
      return "the kernel has over a million instructions, so only the bounds and alignment of its accesses are "
             "checked.";
    });
    for (const auto& [address, allocation] : state.memory.allocations()) state.written.add(address, allocation.bytes);
    for (const auto& [address, block] : state.memory.heap().blocks()) state.written.add(address, block.bytes);
  }
}

void Checker::allow_restart() {
  if (state_->current->launch) state_->written.take_snapshot();
}

void Checker::restart_launch() {
  if (!state_->current->launch) return;
  const Program& program = state_->current->launch->program;
  const LaunchConfig config = state_->current->launch->findings.config();
  end_launch();
  state_->written.restore_snapshot();
  allow_restart();
  begin_launch(program, config);
}

std::vector<Finding> Checker::take_news() {
  return state_->current->launch ? state_->current->launch->findings.take_news() : std::vector<Finding>{};
}

std::vector<Finding> Checker::end_launch() {
  std::vector<Finding> findings = state_->current->launch->findings.list();
  if (state_->current->launch->replay != Replay::None) state_->written.restore_snapshot();
  state_->current->launch.reset();
  state_->current->global_cells.reset();
  state_->current->shared_cells.reset();
  return findings;
}

}  // namespace warpglass::simt::check
