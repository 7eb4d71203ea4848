#include "simt/base/independently.h"

#include <exception>
#include <optional>
#include <string>

#include "warpglass/error.h"

namespace warpglass {

void do_independently(const std::vector<std::function<void()>>& tasks) {
  std::exception_ptr first;
  std::optional<ErrorKind> kind;
  std::string messages;
  int failures = 0;
  for (const auto& task : tasks) {
    try {
      task();
    } catch (const std::exception& failure) {
      if (const auto* error = dynamic_cast<const Error*>(&failure); error != nullptr && !kind) kind = error->kind();
      if (++failures == 1) first = std::current_exception();
      messages.append(failures == 1 ? "" : "\n").append(failure.what());
    }
  }
  if (failures > 1 && kind) throw Error(*kind, messages);
  if (first) std::rethrow_exception(first);
}

}  // namespace warpglass
