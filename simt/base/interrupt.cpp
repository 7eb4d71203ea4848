#include "simt/base/interrupt.h"

#include <atomic>

#include "simt/base/signals.h"

namespace warpglass {
namespace {

std::atomic<InterruptGuard*> active_guard = nullptr;
std::atomic<int> first_signal = 0;

}  // namespace

InterruptGuard::InterruptGuard(std::function<void()> stop) : stop_(std::move(stop)) {
  active_guard = this;
  first_signal = 0;
  for (std::size_t i = 0; i < kSignals.size(); ++i) {
    const bool is_ctrl_c = kSignals[i] == SIGINT;
    struct sigaction action = {};
    action.sa_handler = !is_ctrl_c && is_ignored(kSignals[i]) ? SIG_IGN : handle;
    action.sa_flags = static_cast<int>(SA_RESTART | (is_ctrl_c ? SA_RESETHAND : 0));
    ::sigaction(kSignals[i], &action, &previous_[i]);
  }
}

InterruptGuard::~InterruptGuard() {
  for (std::size_t i = 0; i < kSignals.size(); ++i) ::sigaction(kSignals[i], &previous_[i], nullptr);
  active_guard = nullptr;
}

int InterruptGuard::received_signal() { return first_signal; }

void InterruptGuard::handle(int signal) {
  InterruptGuard* guard = active_guard;
  if (guard == nullptr) return;
  if (first_signal == 0) first_signal = signal;
  guard->interrupted_ = 1;
  if (guard->stop_) guard->stop_();
}

}  // namespace warpglass
