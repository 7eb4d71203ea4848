#include "tools/course/explain.h"

namespace warpglass::course {

std::string Scene::element_at(simt::DeviceAddress address) const {
  std::string element;
  std::int64_t nearest = std::int64_t{1} << 28;
  for (std::size_t i = 0; i < trial.arrays.size(); ++i) {
    const auto offset = static_cast<std::int64_t>(address - execution.addresses[i]);
    if (offset <= -nearest || offset >= nearest) continue;
    nearest = std::abs(offset);
    element = trial.arrays[i].element_name(offset / static_cast<std::int64_t>(trial.arrays[i].type.bytes));
  }
  return element;
}

}  // namespace warpglass::course
