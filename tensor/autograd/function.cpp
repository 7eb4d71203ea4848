#include <algorithm>
#include <boost/core/demangle.hpp>
#include <typeinfo>

#include "simt/base/error.h"
#include "tensor/autograd/graph.h"

namespace warpglass {

void Context::save_for_backward(const std::vector<Tensor>& tensors) {
  saved_.clear();
  for (const Tensor& tensor : tensors) saved_.push_back(tensor.detach());
}

Tensor record_function(std::string_view op, const Tensor& result, const std::vector<Tensor>& inputs,
                       const std::vector<Tensor>& saved, BackwardRule rule) {
  if (!is_recorded(inputs)) return result.detach();
  // Two histories must not share a storage, or a change to one in place would go behind the other's back.
  const auto is_aliased = [&](const Tensor& input) { return input.data().storage() == result.data().storage(); };
  const OpScope scope(op);
  const Tensor own = std::ranges::any_of(inputs, is_aliased) ? result.detach().clone() : result;
  const std::vector<Saved> needed(saved.begin(), saved.end());
  return record_jointly(op, own, inputs, [needed, rule = std::move(rule)](const Tensor& grad) {
    for (const Saved& values : needed) (void)values.operand();
    // The rule may change its gradient in place, and other rules may have been handed the same one.
    return rule(grad.data().storage().use_count() > 1 ? grad.clone() : grad);
  });
}

std::string Function::name() const {
  std::string full = boost::core::demangle(typeid(*this).name());
  const std::size_t scope = full.rfind("::", full.find('<'));
  return scope == std::string::npos ? full : full.substr(scope + 2);
}

Tensor Function::apply(const std::shared_ptr<Function>& function, const std::vector<Tensor>& inputs) {
  if (!function) fail(ErrorKind::Input, "apply: there is no function to apply");
  const OpScope scope(function->name());
  Context context;
  const Tensor result = [&] {
    const NoGrad no_grad;
    std::vector<Tensor> constants;
    constants.reserve(inputs.size());
    for (const Tensor& input : inputs) constants.push_back(input.detach());
    return function->forward(context, constants);
  }();
  const auto rule = [function, context, count = inputs.size()](const Tensor& grad) mutable {
    const std::vector<Tensor> grads = function->backward(context, grad);
    if (grads.size() != count) {
      fail(ErrorKind::Input, "{}: backward must give one gradient per input, {}, but gave {}", function->name(), count,
           grads.size());
    }
    return std::vector<std::optional<Tensor>>(grads.begin(), grads.end());
  };
  return record_function(function->name(), result, inputs, context.saved_values(), rule);
}

}  // namespace warpglass
