#pragma once

#include <boost/test/unit_test.hpp>

#include "tests/support/errors.h"
#include "warpglass/compare.h"
#include "warpglass/optimizers.h"

namespace warpglass::testing {

using Tensors = std::vector<Tensor>;
using Op = std::function<Tensor(const Tensors&)>;

/// An Op, as an expression of its inputs x[0], x[1], ...
#define OP(...) [=](const warpglass::testing::Tensors& x) { return __VA_ARGS__; }

/// A new simt backend, in functional mode.
Backend fresh_simt(const std::map<std::string, std::string>& kernels = {});
/// One with the same purpose that tests share, so that kernels are loaded once.
const Backend& shared_simt();

/// Runs `test` with each backend as the default.
void on_each_backend(const std::function<void()>& test);

/// A float64 tensor on the default backend.
Tensor values(const std::vector<double>& numbers, const Shape& shape = {});
Tensor indices(const std::vector<std::int64_t>& numbers, const Shape& shape = {});

/// No element may be off, by `tolerance` absolute plus `tolerance` relative. The two may be on different backends.
void check_close(const Tensor& actual, const Tensor& expected, double tolerance = 0);

/// Whatever an op gives: its output, and then, if it has them, the gradients of its floating inputs.
Tensors output_and_grads(const Op& op, Tensors inputs, const std::optional<Tensor>& seed);

/// One entry of pytorch_results.json, on the default backend: its tensors by field, with floats as `dtype`.
using Recorded = std::map<std::string, Tensors>;
Recorded pytorch_result(const std::string& section, const std::string& name, DType dtype);
std::vector<std::string> pytorch_result_names(const std::string& section);

/// The C++ side of each entry under "ops".
const std::map<std::string, Op>& op_cases();

}  // namespace warpglass::testing
