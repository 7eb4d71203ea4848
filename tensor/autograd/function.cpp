#include <boost/core/demangle.hpp>
#include <typeinfo>

#include "simt/core/error.h"
#include "tensor/autograd/graph.h"

namespace warpglass {

void Context::save_for_backward(const std::vector<Tensor>& tensors) {
  saved_.clear();
  for (const Tensor& tensor : tensors) saved_.push_back(tensor.detach());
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
  return record_jointly(function->name(), result, inputs, rule);
}

}  // namespace warpglass
