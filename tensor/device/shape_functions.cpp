#include "tensor/device/shape_functions.h"

#include <fmt/core.h>

#include "simt/instruments/instrumented_gpu.h"

namespace warpglass {
namespace {

std::string caller_name(std::string_view function, std::size_t arguments) {
  return fmt::format("__wg_calls_{}_{}", function, arguments);
}

}  // namespace

std::string ShapeFunctions::caller(std::string_view function, std::size_t arguments) {
  std::string parameters;
  std::string passed;
  for (std::size_t i = 0; i < arguments; ++i) {
    parameters += fmt::format(", int __wg_size{}", i);
    passed += fmt::format("{}__wg_size{}", i == 0 ? "" : ", ", i);
  }
  return fmt::format(
      "\n\n#line 1 \"(the launch)\"\n__global__ void {}(dim3* __wg_answer{}) {{ *__wg_answer = dim3({}({})); }}\n",
      caller_name(function, arguments), parameters, function, passed);
}

simt::Dim3 ShapeFunctions::call(const std::string& function, const std::vector<std::int64_t>& arguments) {
  if (const auto known = answers_.find({function, arguments}); known != answers_.end()) return known->second;
  if (!module_) {
    device_.emplace(simt::DeviceOptions{.mode = simt::Mode::Functional, .max_instructions = 100'000, .threads = 1});
    device_->gpu().print = [](std::string_view) {};
    module_ = device_->load_ptx(ptx_, name_);
  }
  const simt::Buffer answer = device_->allocate(sizeof(simt::Dim3));
  std::vector<simt::Argument> passed{answer};
  for (const std::int64_t argument : arguments) passed.emplace_back(static_cast<int>(argument));
  device_->launch(module_->kernel(caller_name(function, arguments.size())), {}, passed);
  return answers_[{function, arguments}] = answer.to_vector<simt::Dim3>().front();
}

}  // namespace warpglass
