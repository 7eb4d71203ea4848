#include "tensor/nn/state.h"

#include "simt/base/error.h"

namespace warpglass {

void check_state_fits(std::string_view owner, const State& given, const State& expected) {
  for (const auto& [name, wanted] : expected) {
    const auto found = given.find(name);
    if (found == given.end()) fail(ErrorKind::Input, "{} needs \"{}\", which is missing", owner, name);
    const TensorData& data = found->second;
    if (data.shape() == wanted.shape() && data.dtype() == wanted.dtype()) continue;
    fail(ErrorKind::Input, "{} needs \"{}\" as {} of shape {}, not {} of shape {}", owner, name,
         to_string(wanted.dtype()), to_string(wanted.shape()), to_string(data.dtype()), to_string(data.shape()));
  }
  for (const auto& [name, data] : given) {
    if (!expected.contains(name)) fail(ErrorKind::Input, "{} has no place for \"{}\"", owner, name);
  }
}

}  // namespace warpglass
