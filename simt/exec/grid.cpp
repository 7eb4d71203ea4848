#include "simt/exec/grid.h"

#include <utility>

#include "simt/base/error.h"
#include "simt/base/parallel.h"
#include "simt/exec/pointer_origins.h"
#include "simt/isa/special_register.h"

namespace warpglass::simt::exec {
namespace {

constexpr std::size_t kMostOutputBytes = 256 << 20;

std::vector<std::array<isa::Lanes, 3>> thread_indices_of(Dim3 block) {
  std::vector<std::array<isa::Lanes, 3>> warps(ceil_div<std::uint64_t>(block.volume(), kWarpSize));
  std::uint32_t thread = 0;
  for (std::uint32_t z = 0; z < block.z; ++z) {
    for (std::uint32_t y = 0; y < block.y; ++y) {
      for (std::uint32_t x = 0; x < block.x; ++x, ++thread) {
        auto& [xs, ys, zs] = warps[thread / kWarpSize];
        xs[thread % kWarpSize] = x;
        ys[thread % kWarpSize] = y;
        zs[thread % kWarpSize] = z;
      }
    }
  }
  return warps;
}

std::uint32_t stack_bytes_of(const Program& program, std::uint32_t limit) {
  // Unoptimised frames are many times larger, and must not overflow a stack that is enough for the optimised ones.
  constexpr std::uint32_t kUnoptimisedFactor = 32;
  if (!program.uses_call_stack) return 0;
  return std::max(program.is_unoptimised ? limit * kUnoptimisedFactor : limit, program.call_frame_bytes);
}

/// The machine instructions of an op that NVIDIA's profiler files under integer and under float32. Moves, selections,
/// conversions and logic on predicates are neither.
std::pair<unsigned, unsigned> integer_and_float32_instructions(const Op& op) {
  using enum isa::Operator;
  const isa::Form& form = *op.form;
  if (op.effect != isa::Effect::None || form.sources.empty()) return {};
  if (form.sources[0] == Type::Pred || form.is_any({Move, Select, Convert, Permute})) return {};
  if (!is_float(form.sources[0])) return {op.cost.alu + op.cost.imad, 0};
  return {0, form.sources[0] == Type::F32 ? op.cost.fma + op.cost.alu + op.cost.sfu : 0};
}

void count_instructions(Counters& line, const Step& step, Worker::Passes passes, std::uint64_t guarded_off) {
  using enum Counter;
  const isa::Cost& cost = step.cost;
  line[Instructions] += passes.warps * step.instructions();
  line[ThreadInstructions] += passes.threads * step.instructions();
  line[GuardedOffThreads] += guarded_off * cost.instructions();
  line[Fp64Instructions] += passes.warps * cost.fp64;
  line[TensorInstructions] += passes.warps * cost.tensor;
  if (step.effect == isa::Effect::Branch) line[Branches] += passes.warps;
  const auto [integer, float32] = integer_and_float32_instructions(step);
  line[IntegerOps] += (passes.threads - guarded_off) * integer;
  line[Fp32Ops] += (passes.threads - guarded_off) * float32;
  if (step.arithmetic)
    line[*step.arithmetic] += (passes.threads - guarded_off) * (cost.fp64 != 0 ? cost.fp64 : cost.fma);
}

}  // namespace

Grid::Grid(const Executable& code, const LaunchConfig& launch, const Occupancy& resident,
           std::span<const std::byte> parameters, const Environment& surroundings)
    : executable(code),
      program(code.program),
      config(launch),
      occupancy(resident),
      environment(surroundings),
      runs_in_lockstep(code.suits_lockstep && launch.block.volume() > kWarpSize &&
                       std::ranges::none_of(environment.instruments, &Instrument::follows_warps)),
      constants(program.constants.size()),
      thread_indices(thread_indices_of(launch.block)),
      shared_variables(program.shared_variables),
      shared_bytes(program.static_shared_bytes),
      stack_bytes(stack_bytes_of(program, environment.stack_bytes)),
      local_bytes(program.local_bytes + stack_bytes),
      workers_(environment.threads) {
  if (!shared_variables.empty() && shared_variables.back().dynamic) {
    shared_variables.back().bytes = launch.shared_bytes;
    shared_bytes = shared_variables.back().offset + launch.shared_bytes;
  }

  // In the order of isa::kLaunchConstantNames.
  const DeviceSpec& device = environment.device;
  bank = {launch.block.x,
          launch.block.y,
          launch.block.z,
          launch.grid.x,
          launch.grid.y,
          launch.grid.z,
          launch.shared_bytes,
          program.static_shared_bytes + launch.shared_bytes,
          device.sm_count,
          device.max_warps_per_sm,
          0,
          0};
  bank.resize(ceil_div<std::size_t>(isa::kFirstParameterByte + parameters.size(), kWordBytes));
  std::ranges::copy(parameters, std::as_writable_bytes(std::span(bank)).begin() + isa::kFirstParameterByte);
  if (environment.sees_tensors) tensors = pointer_origins(program, bank, environment.memory.pool());
  auto slot = constants.rbegin();
  for (const Constant& constant : program.constants)
    (slot++)->fill(constant.from_bank ? bank[constant.value] : constant.value);
  if (environment.progress != nullptr) environment.progress->grid_started(*this);
}

Grid::~Grid() {
  if (environment.progress != nullptr) environment.progress->grid_ended();
}

std::string Grid::about_stack_limit() const {
  return fmt::format("; a thread's stack has {} bytes, which cudaDeviceSetLimit(cudaLimitStackSize, bytes) changes",
                     stack_bytes);
}

Worker& Grid::worker() {
  Worker& own = workers_[workers_.size() == 1 ? 0 : thread_in_arena()];
  if (own.pass_changes.empty()) {
    own.index = &own - workers_.data();
    own.pass_changes.resize(program.ops.size() + 1);
    own.guarded_off.resize(program.ops.size());
    own.lines.resize(program.lines.size());
    own.patterns.resize(executable.memory_steps);
  }
  return own;
}

void Grid::forget_allocation(DeviceAddress address) {
  for (Worker& each : workers_) {
    for (AccessPattern& pattern : each.patterns) {
      if (pattern.region_address == address) pattern.region_bytes = 0;
    }
  }
}

std::vector<Counters> Grid::line_counters() const {
  std::vector<Counters> lines(program.lines.size());
  for (const Worker& worker : workers_) {
    if (worker.pass_changes.empty()) continue;
    for (std::size_t line = 0; line < lines.size(); ++line) lines[line] += worker.lines[line];
    Worker::Passes passes;
    for (Pc pc = 0; pc < program.ops.size(); ++pc) {
      passes.warps += worker.pass_changes[pc].warps;
      passes.threads += worker.pass_changes[pc].threads;
      const Step& step = executable.steps[pc];
      if (passes.warps != 0) count_instructions(lines[step.line], step, passes, worker.guarded_off[pc]);
    }
  }
  return lines;
}

void Grid::keep_output(std::uint64_t block, std::string& text) {
  const std::scoped_lock lock(mutex_);
  output_bytes_ += text.size();
  if (output_bytes_ > kMostOutputBytes) {
    fail(ErrorKind::Limit, "kernel {} printed more than {} MiB in one launch", program.name, kMostOutputBytes >> 20);
  }
  output_[block] += std::exchange(text, {});
}

std::string Grid::output() const {
  std::string all;
  for (const auto& [block, text] : output_) {
    if (!failed_before(block)) all += text;
  }
  return all;
}

void Grid::fail_block(std::uint64_t block, const KernelError& error) {
  const std::scoped_lock lock(mutex_);
  if (block >= failed_block_) return;
  failed_block_ = block;
  error_ = error;
}

void Grid::stop_if_interrupted() const {
  if (interrupted()) fail(ErrorKind::Interrupted, "stopped by Ctrl-C in kernel {}", program.name);
}

void Grid::rethrow() const {
  if (error_) throw KernelError(*error_);
}

}  // namespace warpglass::simt::exec
