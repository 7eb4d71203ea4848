#pragma once

#include <csignal>
#include <functional>

namespace warpglass::cli {

/// While one lives, Ctrl-C asks the work to stop, so that the command can keep what it has; a second Ctrl-C ends the
/// program at once, as the first does at other times. Only one may live at a time.
///   const InterruptGuard guard([&gpu] { gpu.interrupt(); });
class InterruptGuard {
 public:
  /// `stop` runs in the signal handler.
  explicit InterruptGuard(std::function<void()> stop = {});
  ~InterruptGuard();
  InterruptGuard(const InterruptGuard&) = delete;
  InterruptGuard& operator=(const InterruptGuard&) = delete;

  /// For work that does not run on a Gpu to poll.
  [[nodiscard]] bool interrupted() const { return interrupted_ != 0; }

 private:
  static void handle(int signal);

  std::function<void()> stop_;
  volatile std::sig_atomic_t interrupted_ = 0;
  struct sigaction previous_ = {};
};

}  // namespace warpglass::cli
