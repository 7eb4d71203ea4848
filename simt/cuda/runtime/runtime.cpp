#include "simt/cuda/runtime/runtime.h"

#include <cstdio>
#include <utility>

#include "simt/cuda/handover.h"
#include "simt/cuda/runtime/host_clock.h"
#include "simt/cuda/runtime/labels/torch_kernels.h"
#include "simt/cuda/runtime/labels/torch_labels.h"
#include "simt/cuda/runtime/labels/torch_pool.h"
#include "simt/cuda/runtime/registry.h"
#include "simt/cuda/verdict.h"
#include "simt/exec/device_heap.h"

namespace warpglass::simt::cuda {

Runtime::Runtime(SimulationOptions chosen) : options(std::move(chosen)), gpu(options.device) {
  gpu.print = [this](std::string_view text) {
    constexpr std::size_t kMostBytesHeld = 1 << 20;
    printed_ += text;
    if (printed_.size() > kMostBytesHeld) flush_printed();
  };
  if (is_under_tool()) gpu.add_instrument(tool = std::make_shared<ToolReporter>(gpu));
}

SourceLine Runtime::caller() const {
  const SourceLine& direct = source_line_of(call.site);
  if (direct.line != 0) return direct;
  SourceLine in_python = present_python_line();
  return in_python.line != 0 || is_by_pytorch(call) ? in_python : program_line_among(call_stack());
}

void Runtime::sign(Work& work) {
  if (work.name.empty()) work.name = call.name;
  work.caller = caller();
  work.label = present_label();
  work.pool_version = pool_version(*this);
  work.correlation = call.correlation;
}

void Runtime::report(const Finding& finding) {
  gpu.run().add(finding);
  hand_over_errors();
}

void Runtime::hand_over_errors() {
  if (has_reported_errors_ || !gpu.run().has_errors()) return;
  has_reported_errors_ = true;
  if (!tool) report_verdict(exit_status(ErrorKind::Fault));
  hand_over(gpu.run(), options);
}

void Runtime::look_at_host() {
  races.report_host_races();
  for (const Migration& migration : gpu.managed_pages().fault_on_host()) {
    const auto allocator = allocators.find(migration.allocation);
    const double now_ns = host.now().ns;
    gpu.timeline().set_host_time(now_ns);
    const CopyRecord faults =
        gpu.record({.kind = CopyKind::DeviceToHost,
                    .stream = kNoStream,
                    .route = CopyRoute::Fault,
                    .caller = allocator != allocators.end() ? source_line_of(allocator->second.site) : SourceLine{}},
                   migration);
    host.stand_still(faults.start_ns + faults.duration_ns - now_ns);
  }
}

void Runtime::idle(std::chrono::microseconds longest) {
  const Call own = call;
  races.guard_pages();
  resume_program_time();
  idlers_.wait_for(runtime_mutex(), longest);
  pause_program_time();
  call = own;
}

bool Runtime::note_waited(const Tasks& tasks) {
  const bool has_news = queue.note_waited(tasks);
  flush_printed();
  fault_is_known = fault != cudaSuccess;
  if (fault_is_known) throw ApiError{fault};
  return has_news;
}

void Runtime::wait_for(const Tasks& tasks, StreamId stream) {
  host.wait_until(queue.finish(tasks), 0, stream);
  note_waited(tasks);
}

void Runtime::wait_for_device() {
  wait_for(queue.outstanding(), kDefaultStream);
  host.gather_threads();
}

void Runtime::synchronize(const Tasks& tasks, StreamId stream) {
  refuse_if_unsafe(*this);
  host.wait_until(queue.finish(tasks), gpu.spec().wait_latency_ns, stream);
  if (!note_waited(tasks) && is_written_in_program(call.site)) host.doubt_wait(tasks);
}

bool Runtime::query(const Tasks& tasks, StreamId stream) {
  const std::optional<Moment> end = queue.try_to_finish(tasks);
  if (end && !host.has_reached(*end)) host.poll(*end, stream);
  if (!end || !host.has_reached(*end)) return false;
  host.wait_until(*end, 0, stream);
  host.flush();
  note_waited(tasks);
  return true;
}

void Runtime::flush_printed() {
  if (printed_.empty()) return;
  std::fwrite(printed_.data(), 1, printed_.size(), stdout);
  std::fflush(stdout);
  printed_.clear();
}

void* Runtime::allocate(std::size_t bytes, MemoryKind kind) {
  refuse_if_unsafe(*this);
  return allocate_in_stream_order(bytes, kind);
}

void* Runtime::allocate_in_stream_order(std::size_t bytes, MemoryKind kind) try {
  if (bytes == 0) return nullptr;
  const DeviceAddress address = gpu.memory().allocate(bytes, kind);
  if (kind == MemoryKind::Device) gpu.memory().poison(address);
  allocators[address] = call;
  return pointer_to(address);
} catch (const Error& error) {
  throw ApiError{cudaErrorMemoryAllocation, error.what()};
}

void Runtime::free(DeviceAddress address) {
  allocators.erase(address);
  if (in_graphs.contains(address)) return;
  pooled.erase(address);
  // A kernel that has been set aside holds pointers into the memory that it has reached.
  unreleased_.push_back(address);
  if (queue.has_kernel_set_aside()) return;
  for (const DeviceAddress each : std::exchange(unreleased_, {})) gpu.memory().free(each);
}

void Runtime::reset() {
  const Tasks outstanding = queue.outstanding();
  const Moment end = queue.finish(outstanding);
  fault = last_error() = cudaSuccess;
  host.wait_until(end, 0, kDefaultStream);
  note_waited(outstanding);
  streams.reset();
  std::vector<DeviceAddress> owned;
  for (const auto& [address, allocation] : gpu.memory().allocations()) {
    if (allocation.kind == MemoryKind::Registered || (allocators.contains(address) && !pooled.contains(address)))
      owned.push_back(address);
  }
  for (const DeviceAddress address : owned) free(address);
  gpu.stack_bytes = InstrumentedGpu::kDefaultStackBytes;
  gpu.heap_bytes = InstrumentedGpu::kDefaultHeapBytes;
  gpu.pending_launches = InstrumentedGpu::kDefaultPendingLaunches;
  gpu.memory().heap().clear();
  registry().reload(gpu);
}

}  // namespace warpglass::simt::cuda
