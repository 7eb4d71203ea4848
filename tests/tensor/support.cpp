#include "tests/tensor/support.h"

#include <nlohmann/json.hpp>

#include "simt/base/error.h"
#include "simt/base/files.h"
#include "simt/instruments/instrumented_gpu.h"

namespace warpglass::testing {
namespace {

const nlohmann::json& pytorch_results() {
  static const auto results = nlohmann::json::parse(read_file(TESTS_DIR "/tensor/pytorch_results.json"));
  return results;
}

Tensor unpacked(const nlohmann::json& packed, DType dtype) {
  const nlohmann::json& numbers = packed.at("values");
  if (numbers[0].is_number_integer()) return indices(numbers, packed.at("shape"));
  return values(numbers, packed.at("shape")).to(dtype);
}

}  // namespace

Backend fresh_simt(const std::map<std::string, std::string>& kernels) {
  return simt_backend(simt::Device({.mode = simt::Mode::Functional, .checks = simt::Checks::All}), kernels);
}

const Backend& shared_simt() {
  static const Backend backend = fresh_simt();
  return backend;
}

void on_each_backend(const std::function<void()>& test) {
  for (const Backend& backend : {reference_backend(), cpu_backend(), shared_simt()}) {
    BOOST_TEST_INFO_SCOPE("on " << backend.name());
    const BackendScope scope(backend);
    test();
  }
}

Tensor values(const std::vector<double>& numbers, const Shape& shape) {
  return tensor(numbers, shape.empty() ? Shape{std::ssize(numbers)} : shape);
}

Tensor indices(const std::vector<std::int64_t>& numbers, const Shape& shape) {
  return tensor(numbers, shape.empty() ? Shape{std::ssize(numbers)} : shape);
}

void check_close(const Tensor& actual, const Tensor& expected, double tolerance) {
  const Backend host = reference_backend();
  const CompareReport report =
      compare(host.adopt(actual.data()), host.adopt(expected.data()),
              {.atol = tolerance, .rtol = tolerance, .max_error_ratio = 0, .max_error_count = 3});
  BOOST_TEST(report.passed, report.message);
  // No kernel behind any tested op may race, misuse a barrier or read what was never written.
  if (const auto device = actual.backend().device()) {
    for (const simt::Finding& finding : device->gpu().run().findings()) BOOST_FAIL(to_string(finding));
  }
}

Tensors output_and_grads(const Op& op, Tensors inputs, const std::optional<Tensor>& seed) {
  for (Tensor& input : inputs) input = input.detach().requires_grad_(is_floating(input.dtype()));
  Tensors results{op(inputs)};
  if (results[0].is_constant()) return results;
  results[0].backward(seed);
  for (const Tensor& input : inputs) {
    if (input.is_leaf()) results.push_back(input.grad().value());
  }
  return results;
}

Recorded pytorch_result(const std::string& section, const std::string& name, DType dtype) {
  Recorded recorded;
  for (const auto& [field, entry] : pytorch_results().at(section).at(name).items()) {
    for (const auto& packed : entry.is_array() ? entry : nlohmann::json::array({entry})) {
      recorded[field].push_back(unpacked(packed, dtype));
    }
  }
  return recorded;
}

std::vector<std::string> pytorch_result_names(const std::string& section) {
  std::vector<std::string> names;
  for (const auto& entry : pytorch_results().at(section).items()) names.push_back(entry.key());
  return names;
}

}  // namespace warpglass::testing
