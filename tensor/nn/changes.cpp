#include "tensor/nn/changes.h"

#include "simt/base/error.h"
#include "tensor/autograd/graph.h"

namespace warpglass {

void ParameterChanges::set_values(const Parameter& parameter, const TensorData& values) {
  const Tensor& old = parameter.value();
  if (values.shape() != old.shape()) {
    fail(ErrorKind::Input, "update: parameter \"{}\" has shape {}, not {}", parameter.name(), to_string(old.shape()),
         to_string(values.shape()));
  }
  set(parameter, beside(old, values).to(old.dtype()), std::nullopt);
}

void ParameterChanges::set(const Parameter& parameter, const Tensor& values, const std::optional<Tensor>& grad) {
  changes_.push_back({parameter.value(), values.data(), values.backend(), grad});
}

void ParameterChanges::commit() noexcept {
  for (Change& change : changes_) {
    TensorState& state = TensorState::of(change.parameter);
    state.data = std::move(change.data);
    state.backend = std::move(change.backend);
    state.grad = std::move(change.grad);
  }
  changes_.clear();
}

}  // namespace warpglass
