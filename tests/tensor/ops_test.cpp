// Every op against PyTorch and against finite differences, and what each refuses.
#include <cmath>

#include "tests/tensor/support.h"

namespace warpglass::testing {
namespace {

void check_against_pytorch(const std::string& name, DType dtype, double tolerance) {
  BOOST_TEST_INFO_SCOPE(name << " in " << to_string(dtype));
  Recorded recorded = pytorch_result("ops", name, dtype);
  const auto seed = recorded.contains("seed") ? std::optional(recorded["seed"][0]) : std::nullopt;
  const Tensors results = output_and_grads(op_cases().at(name), recorded["inputs"], seed);
  BOOST_TEST_REQUIRE(results.size() == 1 + recorded["grads"].size());
  check_close(results[0], recorded["output"][0], tolerance);
  for (std::size_t i = 1; i < results.size(); ++i) check_close(results[i], recorded["grads"][i - 1], tolerance);
}

/// Moves all inputs a little along a random direction; the gradients must predict what the output does.
void check_against_differences(const std::string& name, const Random& random) {
  BOOST_TEST_INFO_SCOPE(name);
  constexpr double kStep = 1e-6;
  const Op& op = op_cases().at(name);
  Recorded recorded = pytorch_result("ops", name, DType::Float64);
  const Tensor seed = recorded["seed"][0];
  const Tensors results = output_and_grads(op, recorded["inputs"], seed);
  Tensors ahead = recorded["inputs"];
  Tensors behind = ahead;
  double predicted = 0;
  for (std::size_t i = 0, grad = 1; i < ahead.size(); ++i) {
    if (ahead[i].dtype() == DType::Int64) continue;
    const Tensor direction(random.normal(ahead[i].shape(), 0, 1, DType::Float64));
    ahead[i] = ahead[i] + kStep * direction;
    behind[i] = behind[i] - kStep * direction;
    predicted += (results[grad++] * direction).sum().item();
  }
  const double measured = ((op(ahead) - op(behind)) * seed).sum().item() / (2 * kStep);
  BOOST_TEST(std::abs(measured - predicted) < 1e-6 * (1 + std::abs(predicted)));
}

}  // namespace

BOOST_AUTO_TEST_SUITE(ops)

BOOST_AUTO_TEST_CASE(values_and_gradients_are_pytorchs) {
  BOOST_TEST(pytorch_result_names("ops").size() == op_cases().size());
  on_each_backend([] {
    for (const auto& [name, op] : op_cases()) {
      check_against_pytorch(name, DType::Float64, 1e-12);
      check_against_pytorch(name, DType::Float32, 1e-5);
    }
  });
}

BOOST_AUTO_TEST_CASE(gradients_are_finite_differences) {
  on_each_backend([] {
    const Random random(1);
    for (const auto& [name, op] : op_cases()) {
      const bool has_a_kink = name.ends_with("at 0") || name.ends_with("at ties");
      if (!has_a_kink) check_against_differences(name, random);
    }
  });
}

BOOST_AUTO_TEST_CASE(types_meet_as_in_pytorch) {
  on_each_backend([] {
    const Tensor whole = indices({1, 2, 4});
    const Tensor single = tensor<float>({0.5F, 1, 2}, {3});
    check_close(single * 2, tensor<float>({1, 2, 4}, {3}));
    check_close(single + whole, tensor<float>({1.5F, 3, 6}, {3}));
    check_close(single + values({1}), values({1.5, 2, 3}));
    check_close(-whole * 3 + 1, indices({-2, -5, -11}));
    check_close(whole / 2, values({0.5, 1, 2}));
    check_close(whole * 0.5, values({0.5, 1, 2}));
    check_close(eq(whole, 2).sum(), indices({1}));
    check_close(values({-1.7, 1.7, 1e30}).to(DType::Int64), indices({-1, 1, INT64_MAX}));
    BOOST_TEST(indices({0, INT64_MAX - 1}).embedding(indices({1})).to_vector<std::int64_t>()[0] == INT64_MAX - 1);
    check_close(concat({whole, single}, 0), tensor<float>({1, 2, 4, 0.5F, 1, 2}, {6}));
    check_close(arange(3), indices({0, 1, 2}));

    const Tensor leaf = single.detach().requires_grad_();
    (leaf * values({3})).backward();
    check_close(*leaf.grad(), full({3}, 3, DType::Float32));
  });
}

BOOST_AUTO_TEST_CASE(bools_pick_and_count) {
  on_each_backend([] {
    const Tensor x = values({10, 20, 30, 40});
    const Tensor mask = eq(indices({0, 1, 1, 0}), 1);
    BOOST_TEST((mask.dtype() == DType::Bool && mask.to_vector<bool>() == std::vector{false, true, true, false}));
    check_close(x.index(mask), values({20, 30}));
    check_close(x.index(~mask | (x > 25)), values({10, 30, 40}));
    check_close(x.index(indices({-1, 0})), values({40, 10}));
    check_close(mask & tensor<bool>({true, true, false, false}, {4}), eq(x, 20));
    check_close(1 - mask, indices({1, 0, 0, 1}));
    BOOST_TEST((mask.mean().item() == 0.5 && mask.any().item<bool>() && !mask.all().item<bool>()));
    x.index_put_(mask, 0);
    check_close(x, values({10, 0, 0, 40}));
    check_error(ErrorKind::Input, {"(4, 1)", "(4,)", "keepdim"}, [&] { eq(zeros({4, 3}).argmax(1), arange(4)); });
  });
}

BOOST_AUTO_TEST_CASE(integers_stay_exact) {
  on_each_backend([] {
    constexpr std::int64_t kOdd = (1LL << 53) + 1;
    const Tensor x = full({2}, kOdd, DType::Int64) - arange(2);
    BOOST_TEST((x + kOdd).max().item<std::int64_t>() == 2 * kOdd);
    BOOST_TEST(eq(x, kOdd).sum().item() == 1);
    check_error(ErrorKind::Input, {"9007199254740993", "item<std::int64_t>"}, [&] { (void)x.max().item(); });
  });
}

BOOST_AUTO_TEST_CASE(a_nan_is_never_hidden_and_where_never_spreads_one) {
  on_each_backend([] {
    const Tensor x = values({1, NAN, 3, NAN});
    BOOST_TEST(std::isnan(x.max().item()));
    BOOST_TEST(x.argmax().item() == 1);
    BOOST_TEST(std::isnan(x.relu().to_vector<double>()[1]));
    BOOST_TEST(std::isnan(softmax(x).to_vector<double>()[0]));
    BOOST_TEST(std::isnan(max_pool2d(x.view({1, 1, 2, 2}), 2).item()));
    check_close(where(eq(x, x), x, 7), values({1, 7, 3, 7}));
    BOOST_TEST(full({40}, -INFINITY).argmax().item() == 0);
  });
}

BOOST_AUTO_TEST_CASE(empty_tensors_pass_through) {
  on_each_backend([] {
    const Tensor none = zeros({0, 3});
    check_close(none.sum(0), zeros({1, 3}));
    check_close(none.sum(), zeros({1}));
    check_close(matmul(none.transpose(), none), zeros({3, 3}));
    check_close(layer_norm(softmax(none.exp() + ones({3})), ones({3}), ones({3})), none);
    check_close(conv2d(zeros({0, 1, 3, 3}), ones({2, 1, 2, 2})), zeros({0, 2, 2, 2}));
    check_close(max_pool2d(zeros({0, 1, 4, 4}), 2), zeros({0, 1, 2, 2}));
    const Tensors looked_up = output_and_grads(OP(x[0].embedding(x[1])), {ones({2, 3}), arange(0)}, std::nullopt);
    check_close(looked_up[0], none);
    check_close(looked_up[1], zeros({2, 3}));
    BOOST_TEST(std::isnan(none.mean().item()));
    check_error(ErrorKind::Input, {"max", "(0, 3)", "empty"}, [&] { (void)none.max(0); });
  });
}

BOOST_AUTO_TEST_CASE(dropout_keeps_the_mean_and_its_mask) {
  std::optional<Tensor> first;
  on_each_backend([&] {
    const Tensors results = output_and_grads(OP(dropout(x[0], 0.25, Random(7))), {ones({100, 100})}, std::nullopt);
    // 10,000 draws: the share dropped has a deviation of 0.0043.
    BOOST_TEST(std::abs(eq(results[0], 0).mean().item() - 0.25) < 0.015);
    BOOST_TEST(results[0].max().item() == 1 / 0.75);
    check_close(results[1], results[0]);
    check_close(results[0], first.value_or(results[0]));
    first = results[0];
    BOOST_TEST(ne(results[0], dropout(ones({100, 100}), 0.25, Random(8))).mean().item() > 0.3);
  });
}

BOOST_AUTO_TEST_CASE(errors_name_the_op_and_the_shapes) {
  on_each_backend([] {
    const Tensor x = zeros({2, 3});
    const auto refuses = [](std::initializer_list<std::string_view> words, const std::function<Tensor()>& op) {
      check_error(ErrorKind::Input, words, op);
    };
    refuses({"add", "(2, 3)", "(2,)"}, [&] { return x + zeros({2}); });
    refuses({"matmul", "(4, 2, 3)", "(2, 3)"}, [&] { return matmul(zeros({4, 2, 3}), x); });
    refuses({"matmul", "batches"}, [&] { return matmul(zeros({4, 2, 3}), zeros({5, 3, 2})); });
    refuses({"sum", "(2, 3)", "dimension 2"}, [&] { return x.sum(2); });
    refuses({"transpose", "(6,)"}, [&] { return x.view({6}).transpose(); });
    refuses({"concat", "(2, 3)", "(3, 2)"}, [&] { return concat({x, x.transpose()}, 0); });
    refuses({"embedding", "index 2 at position 1", "0 to 1"}, [&] { return x.embedding(indices({0, 2})); });
    refuses({"embedding", "index -1"}, [&] { return x.embedding(indices({0, 1}) - 1); });
    refuses({"embedding", "int64", "float64"}, [&] { return x.embedding(x); });
    refuses({"cross_entropy", "index 3"}, [&] { return cross_entropy(x, indices({0, 3})); });
    refuses({"cross_entropy", "(2, 3)", "(3,)"}, [&] { return cross_entropy(x, indices({0, 1, 2})); });
    refuses({"layer_norm", "(2, 3)", "(2,)"}, [&] { return layer_norm(x, ones({2}), ones({3})); });
    refuses({"conv2d", "(1, 2, 3, 3)", "(1, 1, 4, 4)"},
            [&] { return conv2d(zeros({1, 1, 4, 4}), zeros({1, 2, 3, 3})); });
    refuses({"max_pool2d", "5 x 5", "(1, 1, 4, 4)"}, [&] { return max_pool2d(zeros({1, 1, 4, 4}), 5); });
    refuses({"causal_attention", "(2, 3)", "(1, 3)"},
            [&] { return causal_attention(x, zeros({1, 3}), zeros({1, 3})); });
    refuses({"dropout", "1.5"}, [&] { return dropout(x, 1.5); });
    refuses({"(2, -3)", "negative"}, [&] { return zeros({2, -3}); });
    check_error(ErrorKind::Input, {"item", "(2, 3)"}, [&] { (void)x.item(); });
    check_error(ErrorKind::Limit, {"2^40"}, [&] { zeros({1LL << 32, 1LL << 32}); });
  });
  check_error(ErrorKind::Input, {"mul", "cpu", "simt"},
              [] { zeros({1}, DType::Float64, cpu_backend()) * zeros({1}, DType::Float64, shared_simt()); });
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace warpglass::testing
