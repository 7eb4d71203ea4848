#include "simt/cuda/runtime/queue/host_time.h"

#include <algorithm>
#include <atomic>
#include <cmath>

#include "simt/cuda/runtime/host_clock.h"
#include "simt/cuda/runtime/runtime.h"

namespace warpglass::simt::cuda {

namespace {

thread_local double thread_ns = 0;

std::uint32_t thread_number() {
  static std::atomic<std::uint32_t> threads = 0;
  thread_local const std::uint32_t number = threads++;
  return number;
}

}  // namespace

bool HostTime::is_timed() const { return runtime_.gpu.options().mode != Mode::Functional; }

double HostTime::own_ns() const { return runtime_.call.is_own ? latest_ns_ : std::max(thread_ns, gathered_ns_); }

// The program has one set of clocks, which follows the thread that is furthest on.
Moment HostTime::now() const { return {own_ns(), static_cast<double>(program_time_ns()) - latest_ns_}; }

void HostTime::gather_threads() { gathered_ns_ = latest_ns_; }

void HostTime::catch_up(double ns) { thread_ns = std::max(thread_ns, ns); }

bool HostTime::has_reached(Moment moment) const {
  return own_ns() >= moment.ns || static_cast<double>(program_time_ns()) >= moment.shown_ns() + kClearLagNs;
}

HostRecord HostTime::record_of(HostActivity activity, StreamId stream) const {
  return {.activity = activity,
          .call = std::string(runtime_.call.name),
          .caller = runtime_.caller(),
          .stream = stream,
          .start_ns = own_ns(),
          .thread = thread_number()};
}

/// The program's clocks may be there already, if its own code has overlapped the device's work.
void HostTime::move_to(Moment later) {
  advance_program_time(std::llround(std::max(0.0, later.shown_ns() - static_cast<double>(program_time_ns()))));
  thread_ns = std::max(own_ns(), later.ns);
  latest_ns_ = std::max(latest_ns_, thread_ns);
}

void HostTime::stand_still(double ns) {
  flush();
  move_to({own_ns() + ns, now().lag_ns});
}

void HostTime::spend(double ns, StreamId stream) {
  if (!is_timed() || ns == 0) return;
  HostRecord call = record_of(HostActivity::Call, stream);
  call.duration_ns = ns;
  stand_still(ns);
  runtime_.gpu.record(call);
}

void HostTime::wait_until(Moment end, double latency_ns, StreamId stream) {
  if (!is_timed()) return;
  if (poller_ != thread_number()) flush();
  poller_.reset();
  if (end.ns > own_ns()) {
    if (!wait_) wait_ = record_of(HostActivity::Wait, stream);
    move_to({end.ns + latency_ns, end.lag_ns});
  }
  if (wait_) wait_->duration_ns = own_ns() - wait_->start_ns;
}

void HostTime::poll(Moment end, StreamId stream) {
  constexpr double kGrowth = 1.0 / 8;
  if (poller_ != thread_number()) flush();
  if (!wait_) wait_ = record_of(HostActivity::Wait, stream);
  poller_ = thread_number();
  const double step_ns = std::max({1.0, 1.0 * runtime_.gpu.spec().query_call_ns, kGrowth * wait_->duration_ns});
  move_to({std::min(end.ns, own_ns() + step_ns), now().lag_ns});
  wait_->duration_ns = own_ns() - wait_->start_ns;
}

void HostTime::doubt_wait(const Tasks& awaited) {
  doubted_ = awaited;
  clock_reads_ = program_clock_reads();
}

void HostTime::judge_wait(const Tasks& after) {
  const auto is_awaited_anyway = [&](const std::shared_ptr<Task>& task) {
    return std::ranges::any_of(after, [&](const auto& earlier) { return earlier->clock.covers(task->position()); });
  };
  if (wait_ && !doubted_.empty())
    wait_->is_needless = clock_reads_ == program_clock_reads() && std::ranges::all_of(doubted_, is_awaited_anyway);
  flush();
}

void HostTime::flush() {
  if (wait_) runtime_.gpu.record(*wait_);
  wait_.reset();
  doubted_.clear();
  poller_.reset();
}

}  // namespace warpglass::simt::cuda
