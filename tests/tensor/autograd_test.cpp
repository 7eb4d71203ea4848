#include "tests/tensor/support.h"

namespace warpglass::testing {
namespace {

/// a * b, written as a user would. It can be told to get its gradients wrong.
struct Product : Function {
  explicit Product(std::function<Tensors(Tensors)> spoil = std::identity()) : spoiled(std::move(spoil)) {}

  Tensor forward(Context& ctx, const Tensors& inputs) override {
    ctx.save_for_backward(inputs);
    return Tensor(inputs[0].backend().zip("mul")(inputs[0].data(), inputs[1].data()));
  }
  Tensors backward(Context& ctx, const Tensor& grad) override {
    return spoiled({grad * ctx.saved_values()[1], grad * ctx.saved_values()[0]});
  }

  std::function<Tensors(Tensors)> spoiled;
};

}  // namespace

BOOST_AUTO_TEST_SUITE(autograd)

BOOST_AUTO_TEST_CASE(a_node_passes_its_gradient_on_once) {
  on_each_backend([] {
    const Tensor a = values({1}).requires_grad_();
    Tensor doubled = a;
    for (int i = 0; i < 50; ++i) doubled = doubled + doubled;  // 2^50 paths.
    doubled.backward();
    BOOST_TEST(a.grad()->item() == 0x1p50);
  });
}

BOOST_AUTO_TEST_CASE(gradients_accumulate_in_leaves_only) {
  on_each_backend([] {
    Tensor x = values({1, 2}).requires_grad_();
    const Tensor constant = values({3, 4});
    const Tensor y = x * constant;
    y.backward();
    y.backward(values({10, 0}));
    check_close(*x.grad(), values({33, 4}));
    BOOST_TEST((!y.grad() && !constant.grad() && x.grad()->is_constant()));
    x.zero_grad_();
    BOOST_TEST(!x.grad());
  });
}

BOOST_AUTO_TEST_CASE(the_graph_can_be_walked) {
  const BackendScope scope(reference_backend());
  const Tensor x = values({1}).requires_grad_();
  const Tensor constant = values({2}).exp();
  const Tensor y = x * constant;
  BOOST_TEST((x.is_leaf() && !x.history() && !x.is_constant()));
  BOOST_TEST((constant.is_constant() && !constant.is_leaf() && !constant.history() && constant.parents().empty()));
  BOOST_TEST((y.history()->op == "mul" && !y.is_leaf() && y.parents().at(0).is(x) && y.parents().at(1).is(constant)));
  BOOST_TEST((y.detach().is_constant() && (y > 0).is_constant() && y.argmax().is_constant()));
  {
    const NoGrad no_grad;
    BOOST_TEST(x.exp().is_constant());
  }
  BOOST_TEST(x.exp().requires_grad());
}

BOOST_AUTO_TEST_CASE(a_deep_graph_neither_overflows_nor_leaks) {
  const BackendScope scope(reference_backend());
  const Tensor x = values({0}).requires_grad_();
  std::weak_ptr<Storage> near_the_bottom;
  {
    Tensor y = x.exp();
    near_the_bottom = y.data().storage();
    for (int i = 0; i < 50000; ++i) y = (y + y) * 0.5;
    y.backward();
  }
  BOOST_TEST(x.grad()->item() == 1);
  BOOST_TEST(near_the_bottom.expired());
}

BOOST_AUTO_TEST_CASE(gradients_come_back_across_backends) {
  const Tensor x = tensor<double>({1, 2}, {2}, cpu_backend()).requires_grad_();
  (x.to(shared_simt()) * 3).backward();
  BOOST_TEST((x.grad()->backend() == cpu_backend()));
  BOOST_TEST(x.grad()->to_vector<double>() == (std::vector<double>{3, 3}));
}

BOOST_AUTO_TEST_CASE(users_define_their_own_ops) {
  on_each_backend([] {
    const Tensor a = values({1, 2}).requires_grad_();
    const Tensor b = values({5}).requires_grad_();
    const Tensor y = Function::apply<Product>({a, b});
    y.backward();
    BOOST_TEST(y.history()->op == "Product");
    check_close(*a.grad(), values({5, 5}));
    check_close(*b.grad(), values({3}));
    check_error(ErrorKind::Input, {"Product", "one gradient per input, 2, but gave 1"},
                [&] { Function::apply<Product>({a, b}, OP(Tensors{x[0]})).backward(); });
    check_error(ErrorKind::Input, {"Product", "(3,)", "(2,)"},
                [&] { Function::apply<Product>({a, b}, OP(Tensors{ones({3}), x[1]})).backward(); });
  });
}

BOOST_AUTO_TEST_CASE(misuse_is_named) {
  const BackendScope scope(reference_backend());
  const Tensor x = values({1, 2}).requires_grad_();
  check_error(ErrorKind::Input, {"requires a gradient"}, [] { values({1}).backward(); });
  check_error(ErrorKind::Input, {"(3,)", "(2,)"}, [&] { x.exp().backward(ones({3})); });
  check_error(ErrorKind::Input, {"int64"}, [] { indices({1}).requires_grad_(); });
  check_error(ErrorKind::Input, {"detach"}, [&] { x.exp().requires_grad_(false); });
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace warpglass::testing
