#include "simt/cuda/runtime/queue/work_queue.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "simt/cuda/runtime/host_clock.h"
#include "simt/cuda/runtime/labels/torch_pool.h"
#include "simt/cuda/runtime/runtime.h"
#include "simt/gpu/waiter.h"
#include "simt/instruments/debug_session.h"

namespace warpglass::simt::cuda {
namespace {

using namespace std::chrono_literals;
using State = Task::State;

thread_local bool in_host_function = false;

bool is_done(const std::shared_ptr<Task>& task) { return task->state == State::Done; }

bool are_done(const Tasks& tasks) { return std::ranges::all_of(tasks, is_done); }

Moment end_of(const Tasks& tasks, Moment earliest) {
  for (const auto& task : tasks) earliest = earliest.or_later(task->end);
  return earliest;
}

Moment end_of(const Tasks& tasks) { return tasks.empty() ? Moment{} : end_of(tasks, tasks.front()->end); }

/// For the runtime's own threads.
void in_runtime(const std::function<void()>& body) {
  api([&](Runtime&) { body(); }, AfterFault::Works, {.name = "queued work", .is_own = true});
}

}  // namespace

bool is_in_host_function() { return in_host_function; }

std::shared_ptr<Task> WorkQueue::add(Work work, const Channel& channel, Tasks after) {
  const Moment now = runtime_.host.now();
  if (work.kind != Work::Kind::Empty) ++works_enqueued_;
  auto task = std::make_shared<Task>(Task{std::move(work), channel, ++last_number_, std::move(after), now});
  tails_[channel.id] = task;
  for (const auto& earlier : task->after) {
    if (is_done(earlier)) continue;
    earlier->followers.push_back(task);
    ++task->unfinished;
  }
  if (task->unfinished == 0) ready_[task->number] = task;
  return task;
}

void WorkQueue::run(Tasks tasks) {
  advance();
  std::erase_if(tasks, [](const auto& task) { return !task->work.run; });
  let_functions_run(tasks);
}

void WorkQueue::advance() {
  while (!ready_.empty() || !set_aside_.empty()) {
    const auto woken = std::ranges::find_if(set_aside_, [](const auto& task) { return task->stall->has_news(); });
    if (woken != set_aside_.end()) {
      resume(std::shared_ptr(*woken), std::max(runtime_.host.now().ns, latest_end_ns_));
      continue;
    }
    latest_end_ns_ = 0;
    if (ready_.empty()) return;
    start(ready_.extract(ready_.begin()).mapped());
  }
}

void WorkQueue::start(const std::shared_ptr<Task>& task) {
  task->state = State::Running;
  task->end = end_of(task->after, task->enqueued);
  for (const auto& earlier : std::exchange(task->after, {})) task->clock.join(earlier->clock);
  task->clock.forget(waited_);
  task->clock.add(task->position());
  Gpu& gpu = runtime_.gpu;
  gpu.timeline().set_host_time(task->enqueued.ns);
  gpu.timeline().delay(task->channel.id, task->end.ns);
  if (task->work.call_back) return start_function(task);
  if (!task->work.run || runtime_.fault != cudaSuccess) return complete(*task);

  const bool is_graph_node = task->channel.kind == Channel::Kind::Graph;
  gpu.label = task->work.label;
  gpu.submission = {
      .caller = task->work.caller,
      .correlation = task->work.correlation,
      .is_graph_node = is_graph_node,
      .knows_tensors = !is_graph_node && task->work.pool_version && task->work.pool_version == pool_version(runtime_),
      .touches = &task->touches,
      .wants_device_touches = races_.wants_device_touches(task->work, task->channel)};
  if (task->work.may_wait && !under_debugger()) {
    gpu.submission.set_aside = [&own = *task](const Stall& stall) {
      own.stall = &stall;
      own.coroutine->yield();
      return own.woken_ns;
    };
    task->coroutine = std::make_unique<Coroutine>([this, &own = *task] { own.work.run(runtime_, own.channel.id); });
    return resume(task, std::nullopt);
  }
  attempt(*task, [&] {
    task->work.run(runtime_, task->channel.id);
    return true;
  });
}

void WorkQueue::attempt(Task& task, const std::function<bool()>& body) {
  races_.let_simulator_in();
  try {
    if (!body()) return;
  } catch (...) {
    complete(task);
    throw;
  }
  complete(task);
}

void WorkQueue::resume(const std::shared_ptr<Task>& task, std::optional<double> woken_ns) {
  std::erase(set_aside_, task);
  task->woken_ns = woken_ns;
  attempt(*task, [&] { return task->coroutine->resume(); });
  if (is_done(task)) return;
  task->state = State::SetAside;
  task->set_aside_at = Clock::now();
  set_aside_.push_back(task);
  if (task->stall->has_signalled_host) races_.note_hint(task->clock);
  watch_kernels_set_aside();
}

void WorkQueue::complete(Task& task) {
  task.state = State::Done;
  task.end.ns = runtime_.gpu.timeline().end_of(task.channel.id);
  latest_end_ns_ = std::max(latest_end_ns_, task.end.ns);
  has_news_for_host_ |=
      task.work.kind == Work::Kind::Function || runtime_.has_printed() ||
      std::ranges::any_of(task.touches, [](const Touch& touch) { return touch.shared_with_host != 0; });
  const bool may_be_known_to_host = signals_host(task.touches);
  races_.add(task);
  if (may_be_known_to_host) races_.note_hint(task.clock);
  task.work = {};
  for (const auto& follower : std::exchange(task.followers, {})) {
    if (--follower->unfinished == 0) ready_[follower->number] = follower;
  }
}

/// The host may set a flag and then wait for the answer, with no call between.
void WorkQueue::watch_kernels_set_aside() {
  if (set_aside_.empty() || std::exchange(is_watching_, true)) return;
  watcher_.post([this] {
    in_runtime([&] {
      is_watching_ = false;
      if (is_closed_) return;
      if (!set_aside_.empty() && Clock::now() - set_aside_.back()->set_aside_at.value_or(Clock::now()) > 20ms)
        resume_slow_kernels();
      watch_kernels_set_aside();
    });
  });
}

void WorkQueue::start_function(const std::shared_ptr<Task>& task) {
  Gpu& gpu = runtime_.gpu;
  if (gpu.options().mode != Mode::Functional) {
    const double duration_ns = gpu.spec().host_function_ns;
    gpu.record(
        {HostActivity::Function, task->work.name, task->work.caller, task->channel.id, task->end.ns, duration_ns});
    gpu.timeline().delay(task->channel.id, task->end.ns + duration_ns);
  }
  ++functions_running_;
  functions_.post([this, task] { run_function(task); });
}

void WorkQueue::run_function(const std::shared_ptr<Task>& task) {
  std::optional<cudaError_t> fault;
  in_runtime([&] {
    if (is_closed_) return;
    fault = runtime_.fault;
    runtime_.flush_printed();
    races_.note_hint(task->clock);  // It may tell the program's other threads.
  });
  if (!fault) return;
  const std::int64_t start_ns = program_time_ns();
  in_host_function = true;
  {
    const SeenClocks clocks(Clocks::Programs);
    task->work.call_back(*fault);
  }
  in_host_function = false;
  in_runtime([&] {
    --functions_running_;
    function_ended_ = Clock::now();
    task->end.lag_ns += static_cast<double>(program_time_ns() - start_ns);
    complete(*task);
    runtime_.wake_idlers();
    advance();
  });
}

std::shared_ptr<Task> WorkQueue::kernel_holding_up(const Tasks& tasks) const {
  for (const Tasks* next = &tasks; !set_aside_.empty();) {
    const auto open = std::ranges::find_if_not(*next, is_done);
    if (open == next->end()) break;
    if ((*open)->state == State::SetAside) return *open;
    next = &(*open)->after;
  }
  return nullptr;
}

void WorkQueue::let_functions_run(const Tasks& tasks) {
  const Clock::time_point deadline = Clock::now() + patience_;
  while (!are_done(tasks) && !kernel_holding_up(tasks)) {
    functions_.hurry();
    if (Clock::now() >= deadline) {
      // It may be waiting for this very thread, and then is likely to do so again.
      patience_ /= 4;
      return;
    }
    runtime_.idle(1ms);
  }
}

bool WorkQueue::resume_slow_kernels() {
  bool any = false;
  for (const auto& task : Tasks(set_aside_)) {
    if (task->stall->is_stuck) continue;
    resume(task, 0.0);
    any = true;
  }
  advance();
  return any;
}

bool WorkQueue::push_kernels(const Tasks& tasks, Clock::duration patience) {
  const std::shared_ptr<Task> kernel = kernel_holding_up(tasks);
  if (!kernel) return false;
  if (resume_slow_kernels()) return true;
  const bool has_hope =
      (functions_running_ != 0 && !is_closed_) ||
      Clock::now() - std::max(function_ended_, kernel->set_aside_at.value_or(function_ended_)) < patience;
  if (kernel->state != State::SetAside || has_hope) return false;
  resume(kernel, std::nullopt);
  return true;
}

Moment WorkQueue::finish(const Tasks& tasks) {
  // Another thread of the program may yet set the flag, or launch the kernel that does.
  constexpr auto kWaitForOtherThreads = 5s;
  const Clock::time_point start = Clock::now();
  while (!are_done(tasks)) {
    functions_.hurry();
    Clock::duration patience{};
    if (!set_aside_.empty() && may_have_other_threads())
      patience = Clock::now() - start < kWaitForOtherThreads ? Clock::duration::max() : kWaitForOtherThreads;
    runtime_.idle(push_kernels(tasks, patience) ? 20us : 1000us);
  }
  return end_of(tasks);
}

std::optional<Moment> WorkQueue::try_to_finish(const Tasks& tasks) {
  constexpr auto kLongestPolling = 30s;
  let_functions_run(tasks);
  push_kernels(tasks, kLongestPolling);
  return are_done(tasks) ? std::optional(end_of(tasks)) : std::nullopt;
}

void WorkQueue::close() {
  is_closed_ = true;
  while (!set_aside_.empty()) push_kernels({set_aside_.front()}, {});
}

bool WorkQueue::note_waited(const Tasks& tasks) {
  VectorClock all;
  for (const auto& task : tasks) all.join(task->clock);
  waited_.join(all);
  races_.retire(all);
  std::erase_if(tails_, [&](const auto& tail) { return all.covers(tail.second->position()); });
  return tails_.empty() ? std::exchange(has_news_for_host_, false) : has_news_for_host_;
}

Tasks WorkQueue::outstanding() const {
  const auto tasks = std::views::values(tails_);
  return {tasks.begin(), tasks.end()};
}

}  // namespace warpglass::simt::cuda
