#include "tools/cli/interrupt.h"

#include <atomic>

namespace warpglass::cli {
namespace {

std::atomic<InterruptGuard*> active_guard = nullptr;

}  // namespace

InterruptGuard::InterruptGuard(std::function<void()> stop) : stop_(std::move(stop)) {
  active_guard = this;
  struct sigaction action = {};
  action.sa_handler = handle;
  action.sa_flags = static_cast<int>(SA_RESTART | SA_RESETHAND);
  ::sigaction(SIGINT, &action, &previous_);
}

InterruptGuard::~InterruptGuard() {
  ::sigaction(SIGINT, &previous_, nullptr);
  active_guard = nullptr;
}

void InterruptGuard::handle(int /*signal*/) {
  InterruptGuard* guard = active_guard;
  if (guard == nullptr) return;
  guard->interrupted_ = 1;
  if (guard->stop_) guard->stop_();
}

}  // namespace warpglass::cli
