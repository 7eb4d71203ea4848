#include "simt/base/signals.h"

#include <fmt/core.h>

#include <csignal>
#include <cstring>

namespace warpglass {

bool is_ignored(int signal) {
  struct sigaction action = {};
  ::sigaction(signal, nullptr, &action);
  return action.sa_handler == SIG_IGN;
}

void survive_signal(int signal) {
  if (!is_ignored(signal)) std::signal(signal, [](int) {});
}

int status_after_signal(int signal) { return 128 + signal; }

std::string stopped_by_signal(int signal) {
  return signal == SIGINT ? "it was interrupted" : fmt::format("it was stopped by a signal ({})", ::strsignal(signal));
}

}  // namespace warpglass
