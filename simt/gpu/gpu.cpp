#include "simt/gpu/gpu.h"

#include <tbb/task_arena.h>

#include <algorithm>
#include <cstdio>
#include <deque>
#include <iterator>

#include "simt/base/error.h"
#include "simt/gpu/device_runtime.h"
#include "simt/gpu/launch_limits.h"
#include "simt/gpu/launch_policy.h"
#include "simt/gpu/placement.h"
#include "simt/gpu/screening.h"
#include "simt/gpu/uncomputed_memory.h"
#include "simt/gpu/waiter.h"
#include "simt/timing/cold_start.h"

namespace warpglass::simt {

struct Gpu::State {
  explicit State(const DeviceOptions& given)
      : options(given),
        spec(load_device(given.device, given.set)),
        memory(std::uint64_t{spec.memory_mib} << 20),
        arena(given.threads > 0 ? std::min(given.threads, tbb::this_task_arena::max_concurrency())
                                : tbb::task_arena::automatic) {
    if (given.mode != Mode::Functional) l2.emplace(spec);
    if (given.mode == Mode::Forecast) memory.largest_poisoned = 256 * kKiB;  // Poison takes the host's memory.
  }

  exec::Measurement run(Launch& launch, std::optional<exec::Grid>& grid, const Waiter* waiter) const;
  void end_launch(Launch& launch, const exec::Grid& grid, const Gpu& gpu);
  void moved(const Transfer& transfer, StreamId stream, const Gpu& gpu);

  DeviceOptions options;
  DeviceSpec spec;
  DeviceMemory memory;
  ManagedPages managed{memory};
  UncomputedMemory uncomputed{memory};
  exec::Journal journal;
  Timeline timeline;
  ChildLaunches children;
  tbb::task_arena arena;
  std::optional<timing::L2Cache> l2;
  std::deque<LoadedModule> modules;
  std::unique_ptr<LaunchPolicy> policy = std::make_unique<LaunchPolicy>();
  std::vector<std::shared_ptr<Instrument>> instruments;
  std::uint64_t instructions = 0;  // So far. Without a timing model, clocks count these.
  std::atomic<bool> own_interrupt = false;
  std::atomic<bool>* interrupted = &own_interrupt;
  CopyRecord* joined_copies = nullptr;
  Placement placement{spec, options.mode != Mode::Functional, timeline, managed, [this](const CopyRecord& copy) {
                        for (const auto& instrument : instruments) instrument->copied(copy);
                      }};
};

Gpu::Gpu(const DeviceOptions& options)
    : print([](std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); }),
      state_(std::make_unique<State>(options)) {}

Gpu::~Gpu() = default;

const DeviceSpec& Gpu::spec() const { return state_->spec; }
const DeviceOptions& Gpu::options() const { return state_->options; }
DeviceMemory& Gpu::memory() { return state_->memory; }
ManagedPages& Gpu::managed_pages() { return state_->managed; }
UncomputedMemory& Gpu::uncomputed() { return state_->uncomputed; }
Timeline& Gpu::timeline() { return state_->timeline; }
void Gpu::interrupt() { *state_->interrupted = true; }
void Gpu::share_interrupt(std::atomic<bool>& flag) { state_->interrupted = &flag; }

void Gpu::add_instrument(std::shared_ptr<Instrument> instrument) {
  state_->instruments.push_back(std::move(instrument));
}
void Gpu::set_policy(std::unique_ptr<LaunchPolicy> policy) { state_->policy = std::move(policy); }

void Gpu::flush_caches() {
  if (state_->l2) state_->l2->flush();
  state_->policy->caches_flushed();
}

LoadedModule& Gpu::load(std::string_view ptx, std::string_view name, const lower::Passes& passes,
                        VariableTable* shared) {
  ptx::Module module = ptx::parse(ptx, name);
  state_->policy->module_parsed(module, ptx);
  LoadedModule& loaded =
      state_->modules.emplace_back(std::move(module), state_->spec, state_->memory, passes, *state_->policy, shared);
  loaded.ptx_text = ptx;
  return loaded;
}

LaunchRecord Gpu::launch(LoadedKernel& kernel, const LaunchConfig& config, std::span<const std::byte> parameters,
                         StreamId stream) {
  State& state = *state_;
  const Program& program = kernel.program();
  if (parameters.size() != program.parameter_bytes) {
    fail(ErrorKind::Input, "{} takes {} bytes of parameters, not {}", program.name, program.parameter_bytes,
         parameters.size());
  }
  const double asked_ns = state.timeline.host_time();
  const Cycles now = whole_cycles(state.timeline.ready(stream) * state.spec.clock_mhz / 1000);
  // Other launches may run while this one waits, so it shares neither their journal nor their threads.
  const bool may_wait = submission.set_aside && kernel.executable().waits_on_other_blocks;
  std::atomic<bool> never = false;
  exec::Journal own_journal;
  tbb::task_arena own_arena(state.arena.max_concurrency());
  Launch launch{.kernel = kernel,
                .executable = kernel.executable(),
                .parameters = parameters,
                .environment = {.device = state.spec,
                                .memory = state.memory,
                                .interrupted = submission.defers_interrupt ? never : *state.interrupted,
                                .max_instructions = state.options.max_instructions,
                                .stack_bytes = stack_bytes,
                                .clock = state.l2 ? now : Cycles{state.instructions}},
                .journal = may_wait ? own_journal : state.journal,
                .l2 = state.l2 ? &*state.l2 : nullptr,
                .coverage = state.l2 ? Coverage::Whole : Coverage::None,
                .record = {.kernel = program.name,
                           .label = label,
                           .config = config,
                           .registers_per_thread = program.registers_per_thread,
                           .static_shared_bytes = program.static_shared_bytes,
                           .occupancy = check_launch(state.spec, program, config, kernel.opted_in_shared_bytes,
                                                     kernel.carveout_percent),
                           .stream = stream,
                           .caller = submission.caller}};
  launch.uncomputed = &state.uncomputed;
  launch.is_child = state.children.is_running(stream);
  DeviceRuntime device_runtime(*this, launch, state.children.outstanding(stream));
  launch.environment.sees_tensors = submission.knows_tensors && !kernel.is_trusted;
  const bool starts_cold = state.options.cache_control == CacheControl::All && !launch.is_child;
  if (starts_cold) flush_caches();
  state.arena.execute([&] { state.policy->plan(launch); });
  for (const auto& instrument : state.instruments) instrument->launch_starting(launch);

  std::optional<TouchRecorder> recorder;
  const bool records_all = may_wait || submission.wants_device_touches;
  if (records_all || (submission.touches != nullptr && state.memory.shares_any_with_host())) {
    attach(launch, recorder.emplace(launch.executable, state.managed,
                                    records_all ? TouchRecorder::Of::AllMemory : TouchRecorder::Of::HostMemory,
                                    state.arena.max_concurrency()));
  }
  std::optional<Waiter> waiter;
  if (may_wait) waiter.emplace(launch, *recorder, submission, state.instruments);

  std::optional<exec::Grid> grid;
  exec::Measurement measured;
  try {
    measured = (may_wait ? own_arena : state.arena).execute([&] {
      return state.run(launch, grid, waiter ? &*waiter : nullptr);
    });
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Interrupted) *state.interrupted = false;
    if (const auto* in_kernel = dynamic_cast<const KernelError*>(&error)) launch.error = *in_kernel;
    state.end_launch(launch, *grid, *this);
    if (launch.error) throw KernelError(*launch.error);
    throw;
  }

  LaunchRecord& record = launch.record;
  record.timing = measured.timing;
  record.counters = measured.launch;
  if (record.timing != Timing::None) {
    record.counters[Counter::ElapsedCycles] += state.spec.launch_overhead();
    if (starts_cold)
      record.counters[Counter::ElapsedCycles] += timing::cold_start(program, record.counters, state.spec);
  }
  std::vector<Touch> touches = recorder ? recorder->touches() : std::vector<Touch>{};
  state.timeline.set_host_time(asked_ns);
  state.placement.place(record, {.is_graph_node = submission.is_graph_node,
                                 .touches = touches,
                                 .zero_copy = recorder ? recorder->zero_copy() : ZeroCopyTraffic{},
                                 .woken_ns = waiter ? waiter->woken_ns : 0});
  if (submission.touches != nullptr) std::ranges::move(touches, std::back_inserter(*submission.touches));
  state.instructions += record.counters[Counter::Instructions];
  launch.lines = std::move(measured.lines);
  launch.is_finished = true;
  std::ranges::move(device_runtime.unchecked_failures(), std::back_inserter(launch.findings));
  state.end_launch(launch, *grid, *this);
  state.children.run(*this, stream, device_runtime.take_work());
  return record;
}

std::vector<Touch> Gpu::find_device_touches(const LoadedKernel& kernel, const LaunchConfig& config,
                                            std::span<const std::byte> parameters) {
  State& state = *state_;
  const auto threads = static_cast<unsigned>(state.arena.max_concurrency());
  const exec::Executable& code = kernel.executable().without_values();
  TouchRecorder recorder(code, state.managed, TouchRecorder::Of::DeviceMemory, threads);
  exec::Journal stand_in(&state.journal);
  exec::Grid grid(code, config, check_launch(state.spec, code.program, config, config.shared_bytes), parameters,
                  {.device = state.spec,
                   .memory = state.memory,
                   .interrupted = *state.interrupted,
                   .max_instructions = state.options.max_instructions,
                   .threads = threads,
                   .stack_bytes = stack_bytes,
                   .instruments = {&recorder},
                   .journal = &stand_in});
  try {
    state.arena.execute([&] { exec::run_functional(grid); });
  } catch (const KernelError& error) {  // Memory may have been freed since. What it reached before that stands.
    if (error.kind() == ErrorKind::Interrupted) throw;
  }
  return recorder.touches();
}

exec::Measurement Gpu::State::run(Launch& launch, std::optional<exec::Grid>& grid, const Waiter* waiter) const {
  std::optional<exec::Measurement> measured = run_screened(launch, arena.max_concurrency(), grid);
  exec::Environment& environment = launch.environment;
  if (std::ranges::none_of(environment.instruments, &Instrument::needs_one_thread))
    environment.threads = arena.max_concurrency();
  if (!measured) {
    exec::Environment own = environment;  // Reruns copy the launch's, and must not wait.
    if (waiter != nullptr) own.yield = &waiter->yield;
    grid.emplace(launch.executable, launch.record.config, launch.record.occupancy, launch.parameters, own);
    measured = policy->run(launch, *grid);
  }
  policy->finish(launch, *measured);
  return std::move(*measured);
}

void Gpu::State::end_launch(Launch& launch, const exec::Grid& grid, const Gpu& gpu) {
  if (exec::ProgressListener* progress = launch.environment.progress) progress->grid_ended();
  if (const std::string output = grid.output(); launch.has_values && !output.empty()) gpu.print(output);
  for (const auto& instrument : instruments) instrument->launch_ended(launch);
  launch.journal.clear();
}

void Gpu::State::moved(const Transfer& transfer, StreamId stream, const Gpu& gpu) {
  if (l2 && transfer.to != 0) l2->note_touched(transfer.to, transfer.bytes);
  if (transfer.kind == CopyKind::HostToDevice || transfer.kind == CopyKind::Fill)
    uncomputed.remove({transfer.to, transfer.to + transfer.bytes});
  for (const auto& instrument : instruments) instrument->transferred(transfer);
  CopyRecord alone;
  CopyRecord& copy = joined_copies != nullptr ? *joined_copies : alone;
  if (copy.bytes == 0)
    copy = {.kind = transfer.kind, .label = gpu.label, .stream = stream, .caller = gpu.submission.caller};
  copy.bytes += transfer.bytes;
  if (joined_copies == nullptr) placement.place(copy);
}

void Gpu::as_one_transfer(CopyRoute route, const std::function<void()>& rows) {
  CopyRecord joined;
  state_->joined_copies = &joined;
  try {
    rows();
  } catch (...) {
    state_->joined_copies = nullptr;
    throw;
  }
  state_->joined_copies = nullptr;
  joined.route = route;
  if (joined.bytes > 0) state_->placement.place(joined);
}

CopyRecord Gpu::record(const CopyRecord& copy, const Migration& migration) {
  return state_->placement.place(copy, migration);
}

void Gpu::record(const HostRecord& host) {
  for (const auto& instrument : state_->instruments) instrument->host_acted(host);
}

void Gpu::copy_to_device(DeviceAddress to, std::span<const std::byte> from, StreamId stream) {
  std::copy_n(from.data(), from.size(), state_->memory.bytes(to, from.size()).data());
  state_->moved({.kind = CopyKind::HostToDevice, .to = to, .bytes = from.size()}, stream, *this);
}

void Gpu::copy_to_host(std::span<std::byte> to, DeviceAddress from, StreamId stream) {
  std::copy_n(state_->memory.bytes(from, to.size()).data(), to.size(), to.data());
  if (to.size() == 1 && state_->uncomputed.any_of({from, from + 1})) {
    fail(ErrorKind::Unsupported,
         "the program asks for a truth value that --mode forecast has not computed, so its course cannot be known. "
         "Leave the test out, or use --mode sampled");
  }
  state_->uncomputed.mark_on_host(to, from);
  state_->moved({.kind = CopyKind::DeviceToHost, .from = from, .bytes = to.size()}, stream, *this);
}

void Gpu::copy_on_device(DeviceAddress to, DeviceAddress from, Bytes bytes, StreamId stream) {
  state_->uncomputed.copy(to, from, bytes);
  state_->moved({.kind = CopyKind::DeviceToDevice, .to = to, .from = from, .bytes = bytes}, stream, *this);
}

void Gpu::fill(DeviceAddress to, std::byte value, Bytes bytes, StreamId stream) {
  const std::span<std::byte> filled = state_->memory.bytes(to, bytes);
  if (options().mode == Mode::Forecast && value == std::byte{0} && bytes != 0 && memory().find(to)->host == nullptr) {
    clear_lazily(filled);
  } else {
    std::ranges::fill(filled, value);
  }
  state_->moved({.kind = CopyKind::Fill, .to = to, .bytes = bytes}, stream, *this);
}

}  // namespace warpglass::simt
