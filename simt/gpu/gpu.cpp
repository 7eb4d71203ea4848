#include "simt/gpu/gpu.h"

#include <tbb/task_arena.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <deque>

#include "simt/check/checker.h"
#include "simt/core/error.h"
#include "simt/gpu/debugger.h"
#include "simt/gpu/footprint.h"
#include "simt/gpu/kernel_state.h"
#include "simt/gpu/launch_limits.h"
#include "simt/gpu/launch_watcher.h"
#include "simt/gpu/user_observer.h"
#include "simt/gpu/what_if.h"

namespace warpglass::simt {
namespace {

constexpr std::size_t kSamplersKept = 256;  // For each kernel.

/// The debugger runs unoptimised code, whose timing would say nothing.
DeviceOptions untimed_if_debugged(DeviceOptions options) {
  if (attached_debugger() != nullptr) options.mode = Mode::Functional;
  return options;
}

}  // namespace

struct Gpu::State {
  explicit State(const DeviceOptions& given)
      : options(given),
        spec(load_device(given.device, given.set)),
        memory(std::uint64_t{spec.memory_mib} << 20),
        run(spec, given.mode),
        arena(given.threads > 0 ? std::min(given.threads, tbb::this_task_arena::max_concurrency())
                                : tbb::task_arena::automatic) {
    if (given.mode != Mode::Functional) caches.emplace(spec);
    if (given.checks == Checks::All) checker.emplace(memory);
  }

  Sampler* sampler_for(LoadedKernel::State& kernel, const LaunchConfig& config);
  std::pair<timing::Measurement, Timing> execute(exec::Grid& grid, const Launch& launch,
                                                 const timing::MachineCode& code, Sampler* sampler);
  check::Replayer* replayer_for(LoadedKernel& kernel) const;
  void note_written(DeviceAddress first, std::uint64_t bytes);
  void record_copy(CopyKind kind, std::uint64_t bytes, StreamId stream, const Label& label);

  DeviceOptions options;
  DeviceSpec spec;
  DeviceMemory memory;
  Run run;
  Timeline timeline;
  tbb::task_arena arena;
  std::optional<timing::MemorySystem> caches;
  std::deque<LoadedModule> modules;
  std::optional<check::Checker> checker;
  std::vector<std::shared_ptr<LaunchWatcher>> watchers;
  std::vector<Finding> last_findings;
  std::atomic<bool> own_interrupt = false;
  std::atomic<bool>* interrupted = &own_interrupt;
  CopyRecord* joined_copies = nullptr;
};

Gpu::Gpu(const DeviceOptions& options)
    : print([](std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); }),
      state_(std::make_unique<State>(untimed_if_debugged(options))) {
  add_watcher(what_if_watcher(state_->run));
}

Gpu::~Gpu() = default;

const DeviceSpec& Gpu::spec() const { return state_->spec; }
const DeviceOptions& Gpu::options() const { return state_->options; }
DeviceMemory& Gpu::memory() { return state_->memory; }
Timeline& Gpu::timeline() { return state_->timeline; }
Run& Gpu::run() {
  state_->run.note_memory(state_->memory.peak());
  return state_->run;
}

Run Gpu::restart_run() {
  Run finished = std::exchange(run(), Run(spec(), options().mode));
  state_->memory.restart_peak();
  return finished;
}

const std::vector<Finding>& Gpu::last_findings() const { return state_->last_findings; }
void Gpu::interrupt() { *state_->interrupted = true; }
void Gpu::share_interrupt(std::atomic<bool>& flag) { state_->interrupted = &flag; }

void Gpu::add_watcher(std::shared_ptr<LaunchWatcher> watcher) {
  if (attached_debugger() == nullptr) state_->watchers.push_back(std::move(watcher));
}

void Gpu::flush_caches() {
  if (state_->caches) state_->caches->flush();
}

LoadedModule& Gpu::load(std::string_view ptx, std::string_view name, const lower::Passes& passes) {
  ptx::Module module = ptx::parse(ptx, name);
  if (Debugger* debugger = attached_debugger()) debugger->add_module(module, ptx);
  LoadedModule& loaded = state_->modules.emplace_back(std::move(module), state_->spec, state_->memory, passes);
  loaded.ptx_text = ptx;
  return loaded;
}

Sampler* Gpu::State::sampler_for(LoadedKernel::State& kernel, const LaunchConfig& config) {
  // What such a kernel does depends on time, so it cannot be told from another launch or from its first waves.
  const bool needs_time = kernel.executable.reads_clock || kernel.executable.waits_on_other_blocks;
  if (options.mode != Mode::Sampled || needs_time) return nullptr;
  if (kernel.samplers.size() == kSamplersKept && !kernel.samplers.contains(config)) kernel.samplers.clear();
  return &kernel.samplers[config];
}

check::Replayer* Gpu::State::replayer_for(LoadedKernel& kernel) const {
  if (!checker || attached_debugger() != nullptr) return nullptr;
  LoadedKernel::State& state = *kernel.state_;
  if (!std::exchange(state.has_planned_replay, true)) {
    // Whoever asks for -G has time to spare.
    const std::uint64_t budget = kernel.module->parsed().is_debug ? ~std::uint64_t{0} : options.replay_instructions;
    if (std::optional<Program> program = kernel.module->lower_debug_build(*kernel.function)) {
      state.replayer.emplace(state.debug_build.emplace(std::move(*program)), check::Replay::DebugBuild, budget);
    } else if (check::may_have_undefined_values(state.executable.program)) {
      state.replayer.emplace(state.executable, check::Replay::SameBuild, budget);
    }
  }
  return state.replayer ? &*state.replayer : nullptr;
}

std::pair<timing::Measurement, Timing> Gpu::State::execute(exec::Grid& grid, const Launch& launch,
                                                           const timing::MachineCode& code, Sampler* sampler) {
  if (Debugger* debugger = attached_debugger()) {
    timing::Measurement counted{.lines = debugger->run(grid, checker ? &*checker : nullptr)};
    timing::total_lines(counted);
    return {std::move(counted), Timing::None};
  }
  if (caches && launch.timed) {
    timing::Measurement timed = timing::run_timed(grid, code, *caches, launch.may_extrapolate, launch.probes);
    if (sampler != nullptr) sampler->remember(timed);
    const Timing kind = timed.extrapolated ? Timing::Estimated : Timing::Simulated;
    return {std::move(timed), kind};
  }
  timing::Measurement counted = timing::run_untimed(grid);
  if (sampler != nullptr) sampler->estimate(counted);
  return {std::move(counted), sampler != nullptr ? Timing::Estimated : Timing::None};
}

LaunchRecord Gpu::launch(LoadedKernel& kernel, const LaunchConfig& config, std::span<const std::byte> parameters,
                         StreamId stream) {
  State& state = *state_;
  const Program& program = kernel.state_->executable.program;
  if (parameters.size() != program.parameter_bytes) {
    fail(ErrorKind::Input, "{} takes {} bytes of parameters, not {}", program.name, program.parameter_bytes,
         parameters.size());
  }
  LaunchRecord record{
      .kernel = program.name,
      .label = label,
      .config = config,
      .registers_per_thread = program.registers_per_thread,
      .static_shared_bytes = program.static_shared_bytes,
      .occupancy = check_launch(state.spec, program, config, kernel.opted_in_shared_bytes, kernel.carveout_percent),
      .stream = stream};
  const double cycles_per_ns = state.spec.clock_mhz / 1000.0;
  const double now_ns = std::max(state.timeline.end(), state.timeline.host_time());
  // Unoptimised frames are many times larger, and must not overflow a stack that is enough for the optimised ones.
  constexpr std::uint32_t kUnoptimisedStackFactor = 32;
  const bool is_unoptimised = kernel.module->parsed().is_debug || attached_debugger() != nullptr;
  Launch launch(kernel, kernel.state_->executable, record, parameters,
                {.device = state.spec,
                 .memory = state.memory,
                 .interrupted = *state.interrupted,
                 .max_instructions = state.options.max_instructions,
                 .stack_bytes = is_unoptimised ? stack_bytes * kUnoptimisedStackFactor : stack_bytes,
                 .clock = state.caches ? static_cast<Cycles>(now_ns * cycles_per_ns)
                                       : state.run.totals().counters[Counter::Instructions]},
                state.caches ? &*state.caches : nullptr);
  Sampler* sampler = state.sampler_for(*kernel.state_, config);
  launch.number = state.run.totals().launches;
  launch.timed = state.caches && (sampler == nullptr || sampler->should_time_next());
  launch.may_extrapolate = sampler != nullptr;
  for (const auto& watcher : state.watchers) watcher->before(launch);

  exec::Environment& environment = launch.environment;
  check::Replayer* replayer = state.replayer_for(kernel);
  if (replayer != nullptr) replayer->run(config, record.occupancy, parameters, environment, *state.checker);
  UserObserver user_observer(observer);
  if (observer) environment.observers.push_back(&user_observer);
  if (state.checker)
    environment.monitor = exec::both(environment.monitor, state.checker->begin_launch(program, config));
  if (!state.checker && std::ranges::none_of(environment.observers, &exec::Observer::needs_one_thread))
    environment.threads = state.arena.max_concurrency();
  exec::Grid grid(launch.executable, config, record.occupancy, parameters, environment);
  const auto deliver_results = [&](const Finding* fault) {
    if (const std::string output = grid.output(); !output.empty()) print(output);
    if (state.checker) state.last_findings = state.checker->end_launch();
    if (replayer != nullptr) state.last_findings = replayer->with_replayed(std::move(state.last_findings), fault);
    for (const Finding& finding : state.last_findings) state.run.add(finding);
  };

  timing::Measurement measured;
  try {
    std::tie(measured, record.timing) =
        state.arena.execute([&] { return state.execute(grid, launch, kernel.state_->machine_code, sampler); });
  } catch (const Error& error) {
    state.run.partial_reason = fmt::format("a launch of {} did not finish", program.name);
    const auto* ended = dynamic_cast<const KernelError*>(&error);
    const Finding* fault = ended != nullptr ? &ended->finding() : nullptr;
    deliver_results(fault);
    const Finding* told = fault != nullptr && replayer != nullptr ? &replayer->better_told(*fault) : fault;
    if (error.kind() == ErrorKind::Interrupted) {
      *state.interrupted = false;
    } else if (told != nullptr) {
      state.run.add(*told);
    }
    for (const auto& watcher : state.watchers) watcher->failed(launch);
    if (told != fault) throw KernelError(error.kind(), *told);
    throw;
  }
  deliver_results(nullptr);

  if (record.timing == Timing::Estimated) warm_caches(*state.caches, state.memory, parameters, measured.launch);
  record.counters = measured.launch;
  std::uint64_t& cycles = record.counters[Counter::ElapsedCycles];
  if (record.timing != Timing::None)
    cycles += std::uint64_t{state.spec.launch_overhead_ns} * state.spec.clock_mhz / 1000;
  record.start_ns = state.timeline.enqueue(stream, Engine::Compute, static_cast<double>(cycles) / cycles_per_ns);
  state.run.add(record, program.lines, measured.lines);
  for (const auto& watcher : state.watchers) watcher->after(launch, measured.lines);
  return record;
}

void Gpu::State::note_written(DeviceAddress first, std::uint64_t bytes) {
  if (caches) caches->note_touched(first, bytes);
  if (checker) checker->written().add(first, bytes);
}

void Gpu::State::record_copy(CopyKind kind, std::uint64_t bytes, StreamId stream, const Label& label) {
  CopyRecord record{.kind = kind, .label = label, .bytes = bytes, .stream = stream};
  if (joined_copies != nullptr) {
    record.bytes += joined_copies->bytes;
    *joined_copies = record;
    return;
  }
  const auto size = static_cast<double>(bytes);
  Engine engine = Engine::Compute;
  // A GB/s is a byte a nanosecond.
  if (kind == CopyKind::DeviceToDevice) {
    record.duration_ns = spec.launch_overhead_ns + 2 * size / (spec.dram_peak_gb_per_s * spec.dram_mixed_efficiency);
  } else if (kind == CopyKind::Fill) {
    record.duration_ns = spec.launch_overhead_ns + size / (spec.dram_peak_gb_per_s * spec.dram_write_efficiency);
  } else {
    record.duration_ns = spec.copy_overhead_ns + size / spec.pcie_gb_per_s;
    engine = kind == CopyKind::HostToDevice ? Engine::CopyIn : Engine::CopyOut;
    if (caches) timeline.delay(stream, timeline.host_time() + spec.copy_latency_ns);
  }
  if (!caches) record.duration_ns = 0;
  record.start_ns = timeline.enqueue(stream, engine, record.duration_ns);
  run.add(record);
}

void Gpu::as_one_transfer(const std::function<void()>& rows) {
  CopyRecord joined;
  state_->joined_copies = &joined;
  try {
    rows();
  } catch (...) {
    state_->joined_copies = nullptr;
    throw;
  }
  state_->joined_copies = nullptr;
  if (joined.bytes > 0) state_->record_copy(joined.kind, joined.bytes, joined.stream, label);
}

void Gpu::copy_to_device(DeviceAddress to, std::span<const std::byte> from, StreamId stream) {
  std::ranges::copy(from, state_->memory.bytes(to, from.size()).begin());
  state_->note_written(to, from.size());
  state_->record_copy(CopyKind::HostToDevice, from.size(), stream, label);
}

void Gpu::copy_to_host(std::span<std::byte> to, DeviceAddress from, StreamId stream) {
  std::ranges::copy(state_->memory.bytes(from, to.size()), to.begin());
  state_->record_copy(CopyKind::DeviceToHost, to.size(), stream, label);
}

std::optional<Finding> Gpu::check_copy_to_host(DeviceAddress from, std::size_t bytes) {
  const auto unwritten = state_->checker ? state_->checker->written().first_unwritten(from, bytes) : std::nullopt;
  if (!unwritten) return std::nullopt;
  return Finding{.kind = "unwritten-read",
                 .severity = Severity::Warning,
                 .message = fmt::format("a copy to the host reads global memory, {}, which nothing has written. It may "
                                        "hold anything.",
                                        state_->memory.describe(*unwritten))};
}

void Gpu::forget_writes(DeviceAddress allocation) {
  if (state_->checker) state_->checker->written().forget(allocation);
}

void Gpu::copy_on_device(DeviceAddress to, DeviceAddress from, std::size_t bytes, StreamId stream) {
  const std::span<const std::byte> source = state_->memory.bytes(from, bytes);
  if (bytes != 0) std::memmove(state_->memory.bytes(to, bytes).data(), source.data(), bytes);
  if (state_->caches) state_->caches->note_touched(to, bytes);
  if (state_->checker) state_->checker->written().copy(to, from, bytes);
  state_->record_copy(CopyKind::DeviceToDevice, bytes, stream, label);
}

void Gpu::fill(DeviceAddress to, std::byte value, std::size_t bytes, StreamId stream) {
  std::ranges::fill(state_->memory.bytes(to, bytes), value);
  state_->note_written(to, bytes);
  state_->record_copy(CopyKind::Fill, bytes, stream, label);
}

}  // namespace warpglass::simt
