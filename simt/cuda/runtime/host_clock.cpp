#include "simt/cuda/runtime/host_clock.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <gnu/lib-names.h>
#include <sys/time.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdlib>
#include <ctime>
#include <utility>

namespace warpglass::simt::cuda {
namespace {

constexpr std::int64_t kNsPerSecond = 1'000'000'000;

/// One word, so that other threads read it whole.
struct ClockState {
  std::int64_t ns : 63 = 0;  ///< The time itself while paused, and otherwise its distance from real time.
  bool paused : 1 = false;
};

std::atomic<ClockState> clock_state;
thread_local std::uint64_t clock_reads = 0;
thread_local void (*before_read)() = nullptr;
thread_local Clocks seen_clocks = Clocks::Programs;
// Of the last HiddenTime. Time that the program has already read is not taken back.
thread_local std::int64_t hidden_until_ns = 0;
thread_local std::uint64_t hidden_reads = 0;
// The real time at which the clocks were last resumed or read. Nor is anything before that taken back.
std::atomic<std::int64_t> settled_ns = 0;

int read_real_clock(clockid_t clock, timespec* time) {
  // Not RTLD_NEXT: in a program that only links the driver, the C library comes before this one.
  static void* const c_library = ::dlopen(LIBC_SO, RTLD_NOW | RTLD_NOLOAD);
  static const auto read = reinterpret_cast<decltype(&clock_gettime)>(::dlsym(c_library, "clock_gettime"));
  return read(clock, time);
}

std::int64_t real_ns(clockid_t clock) {
  timespec time{};
  read_real_clock(clock, &time);
  return time.tv_sec * kNsPerSecond + time.tv_nsec;
}

const std::int64_t kStartNs = real_ns(CLOCK_MONOTONIC) - real_ns(CLOCK_PROCESS_CPUTIME_ID);

/// How long this thread has waited for a core since the last call. That comes of the machine's other work, and is no
/// part of the program's time. Asking Linux is slow, so calls within a millisecond of the last answer give 0.
std::int64_t new_run_queue_ns(std::int64_t now_ns) {
  thread_local std::int64_t asked_ns = 0;
  thread_local std::int64_t total_ns = 0;
  if (now_ns - asked_ns < 1'000'000) return 0;
  asked_ns = now_ns;
  std::array<char, 64> text{};  // "RUNNING_NS WAITING_NS SLICES". No heap, whose pages may be guarded.
  const int file = ::open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
  const bool is_known = ::read(file, text.data(), text.size() - 1) > 0;
  ::close(file);
  if (!is_known) return 0;
  const std::int64_t total = std::strtoll(std::ranges::find(text, ' '), nullptr, 10);
  return std::max<std::int64_t>(0, total - std::exchange(total_ns, total));
}

std::int64_t shown_ns(clockid_t clock) {
  if (seen_clocks == Clocks::Real) return real_ns(clock);
  ++clock_reads;
  if (before_read != nullptr) before_read();
  settled_ns = real_ns(CLOCK_MONOTONIC);
  // A host that waits for a GPU spins, so programs take CPU time for elapsed time.
  if (clock == CLOCK_PROCESS_CPUTIME_ID) return program_time_ns() - kStartNs;
  const ClockState state = clock_state;
  if (!state.paused) return real_ns(clock) + state.ns;
  return clock == CLOCK_MONOTONIC ? state.ns : state.ns + real_ns(clock) - real_ns(CLOCK_MONOTONIC);
}

}  // namespace

std::int64_t program_time_ns() {
  const ClockState state = clock_state;
  return state.paused ? state.ns : real_ns(CLOCK_MONOTONIC) + state.ns;
}

void pause_program_time() {
  const ClockState state = clock_state;
  if (state.paused) return;
  const std::int64_t now_ns = real_ns(CLOCK_MONOTONIC);
  const std::int64_t starved_ns = std::min(new_run_queue_ns(now_ns), std::max<std::int64_t>(0, now_ns - settled_ns));
  clock_state = {.ns = now_ns + state.ns - starved_ns, .paused = true};
}

void resume_program_time() {
  new_run_queue_ns(real_ns(CLOCK_MONOTONIC));  // That of the call is off the clocks already.
  const std::int64_t now_ns = settled_ns = real_ns(CLOCK_MONOTONIC);
  clock_state = {.ns = program_time_ns() - now_ns, .paused = false};
}

void advance_program_time(std::int64_t ns) {
  for (ClockState state = clock_state; !clock_state.compare_exchange_weak(state, {state.ns + ns, state.paused});) {
  }
}

bool is_program_time_paused() { return clock_state.load().paused; }

std::uint64_t program_clock_reads() { return clock_reads; }
void before_program_reads_clock(void (*function)()) { before_read = function; }

SeenClocks::SeenClocks(Clocks seen) : before_(std::exchange(seen_clocks, seen)) {}
SeenClocks::~SeenClocks() { seen_clocks = before_; }

HiddenTime::HiddenTime() : start_ns_(real_ns(CLOCK_MONOTONIC)) {
  constexpr std::int64_t kLongestDelivery = 20'000;
  if (start_ns_ - hidden_until_ns < kLongestDelivery && hidden_reads == clock_reads) start_ns_ = hidden_until_ns;
}

HiddenTime::~HiddenTime() {
  hidden_until_ns = real_ns(CLOCK_MONOTONIC);
  hidden_reads = clock_reads;
  settled_ns = hidden_until_ns;
  if (!is_program_time_paused()) advance_program_time(start_ns_ - hidden_until_ns);
}

extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
  const int result = read_real_clock(clock, time);
  if (result != 0 || clock < 0 || clock == CLOCK_THREAD_CPUTIME_ID) return result;
  const std::int64_t ns = shown_ns(clock);
  *time = {.tv_sec = ns / kNsPerSecond, .tv_nsec = ns % kNsPerSecond};
  return 0;
}

extern "C" int gettimeofday(timeval* time, void* zone) noexcept {
  const std::int64_t ns = shown_ns(CLOCK_REALTIME);
  *time = {.tv_sec = ns / kNsPerSecond, .tv_usec = ns % kNsPerSecond / 1000};
  if (zone != nullptr) *static_cast<struct timezone*>(zone) = {};
  return 0;
}

extern "C" time_t time(time_t* copy) noexcept {
  const time_t seconds = shown_ns(CLOCK_REALTIME) / kNsPerSecond;
  if (copy != nullptr) *copy = seconds;
  return seconds;
}

extern "C" clock_t clock() noexcept { return shown_ns(CLOCK_PROCESS_CPUTIME_ID) / (kNsPerSecond / CLOCKS_PER_SEC); }

}  // namespace warpglass::simt::cuda
