#pragma once

#include <array>
#include <csignal>
#include <functional>

namespace warpglass {

/// While one lives, Ctrl-C, SIGTERM, a lost terminal and a closed pipe ask the work to stop, so that the command can
/// keep what it has. A second Ctrl-C ends the program at once, as the first does at other times; the other signals
/// often come twice by themselves. Only one may live at a time.
///   const InterruptGuard guard([&gpu] { gpu.interrupt(); });
class InterruptGuard {
 public:
  /// `stop` runs in the signal handler.
  explicit InterruptGuard(std::function<void()> stop = {});
  ~InterruptGuard();
  InterruptGuard(const InterruptGuard&) = delete;
  InterruptGuard& operator=(const InterruptGuard&) = delete;

  /// For work to poll if `stop` cannot end it.
  [[nodiscard]] bool interrupted() const { return interrupted_ != 0; }

  /// The first signal that the latest guard met, or 0.
  static int received_signal();

 private:
  static constexpr std::array kSignals{SIGINT, SIGTERM, SIGHUP, SIGPIPE};

  static void handle(int signal);

  std::function<void()> stop_;
  volatile std::sig_atomic_t interrupted_ = 0;
  std::array<struct sigaction, kSignals.size()> previous_ = {};
};

}  // namespace warpglass
