#include "tensor/checkpoint/safetensors.h"
#include "tests/tensor/support.h"

namespace warpglass::testing {
namespace {

struct Classifier : Module {
  explicit Classifier(const Random& random)
      : hidden(add<Linear>("hidden", 4, 8, random)),
        drop(add<Dropout>("drop", 0.25, random)),
        output(add<Linear>("output", 8, 3, random)) {}
  Tensor forward(const Tensor& x) override { return output(drop(hidden(x).relu())); }

  Linear& hidden;
  Dropout& drop;
  Linear& output;
};

void train_classifier(Classifier& model, Optimizer& optimizer, int steps) {
  const Tensor x(Random(1).normal({5, 4}, 0, 1));
  for (int step = 0; step < steps; ++step) {
    cross_entropy(model(x), indices({0, 1, 2, 1, 0})).backward();
    optimizer.step();
  }
}

std::unique_ptr<Optimizer> optimizer_named(const std::string& name, const std::vector<Parameter>& parameters) {
  if (name == "sgd") return std::make_unique<SGD>(parameters, 0.05);
  if (name == "sgd with momentum and decay") return std::make_unique<SGD>(parameters, 0.05, 0.9, 0.1);
  if (name == "adam") return std::make_unique<Adam>(parameters, 0.05);
  return std::make_unique<Adam>(parameters, 0.05, std::pair{0.8, 0.99}, 1e-6, 0.1);
}

void check_training_against_pytorch(const std::string& name, DType dtype, double tolerance) {
  BOOST_TEST_INFO_SCOPE(name << " in " << to_string(dtype));
  Recorded recorded = pytorch_result("training", name, dtype);
  const Parameter w(recorded["inputs"][1].data());
  const Parameter b(recorded["inputs"][2].data());
  const std::unique_ptr<Optimizer> optimizer = optimizer_named(name, {w, b});
  for (int step = 0; step < 25; ++step) {
    cross_entropy(matmul(recorded["inputs"][0], w.value()) + b.value(), indices({0, 1, 2, 1, 0})).backward();
    if (name.ends_with("clipped")) clip_grad_norm({w, b}, 0.7);
    optimizer->step();
  }
  check_close(w.value(), recorded["after"][0], tolerance);
  check_close(b.value(), recorded["after"][1], tolerance);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(nn)

BOOST_AUTO_TEST_CASE(optimizers_follow_pytorch_for_25_steps) {
  BOOST_TEST(pytorch_result_names("training").size() == 4U);
  on_each_backend([] {
    for (const std::string& name : pytorch_result_names("training")) {
      check_training_against_pytorch(name, DType::Float64, 1e-12);
      check_training_against_pytorch(name, DType::Float32, 1e-5);
    }
  });
}

BOOST_AUTO_TEST_CASE(attention_is_pytorchs_multihead_attention) {
  on_each_backend([] {
    Recorded recorded = pytorch_result("layers", "attention", DType::Float64);
    CausalSelfAttention layer(4, 2);
    layer.to(DType::Float64);
    const std::vector<Parameter> parameters = layer.parameters();
    for (std::size_t i = 0; i < 4; ++i) parameters.at(i).update(recorded["inputs"][i + 1].data());
    const Tensor x = recorded["inputs"][0].requires_grad_();
    const Tensor y = layer(x);
    y.backward(recorded["seed"][0]);
    check_close(y, recorded["output"][0], 1e-12);
    check_close(*x.grad(), recorded["grads"][0], 1e-12);
    for (std::size_t i = 0; i < 4; ++i) check_close(*parameters[i].value().grad(), recorded["grads"][i + 1], 1e-12);

    const Tensor other_ending = concat({x.slice(1, 0, 2), full({2, 1, 4}, 9)}, 1);
    check_close(layer(other_ending).slice(1, 0, 2), y.slice(1, 0, 2));
  });
}

BOOST_AUTO_TEST_CASE(layers_start_as_pytorchs_do) {
  const BackendScope scope(cpu_backend());
  const Linear linear(100, 50);
  BOOST_TEST((linear.W.value().shape() == Shape{100, 50} && linear.b.value().shape() == Shape{50}));
  BOOST_TEST(linear.W.value().max().item() == 0.1, boost::test_tools::tolerance(0.01));
  BOOST_TEST((-linear.W.value()).max().item() == 0.1, boost::test_tools::tolerance(0.01));
  BOOST_TEST(Conv2d(4, 50, 5).W.value().max().item() == 0.1, boost::test_tools::tolerance(0.01));
  BOOST_TEST(pow(Embedding(100, 100).W.value(), 2).mean().item() == 1.0, boost::test_tools::tolerance(0.05));
  check_close(LayerNorm(2, 0)(tensor<float>({1, 5}, {2})), tensor<float>({-1, 1}, {2}));
}

BOOST_AUTO_TEST_CASE(a_module_lists_each_parameter_once) {
  const BackendScope scope(reference_backend());
  const auto model = std::make_shared<Classifier>(Random(1));
  const auto shared = std::make_shared<LayerNorm>(3);
  model->add_module("first", shared);
  model->add_module("second", shared);
  std::string names;
  for (const auto& [name, parameter] : model->named_parameters()) names += name + " ";
  BOOST_TEST(names == "hidden.W hidden.b output.W output.b first.W first.b ");
  check_error(ErrorKind::Input, {"already", "\"first\""}, [&] { model->add_module("first", shared); });
  check_error(ErrorKind::Input, {"itself"}, [&] { shared->add_module("loop", model); });
}

BOOST_AUTO_TEST_CASE(dropout_obeys_the_mode) {
  const BackendScope scope(reference_backend());
  Classifier model{Random(1)};
  const Tensor x = ones({100});
  BOOST_TEST(eq(model.drop(x), 0).sum().item() > 0);
  model.eval();
  check_close(model.drop(x), x);
}

BOOST_AUTO_TEST_CASE(a_step_uses_and_clears_the_gradients_there_are) {
  const BackendScope scope(reference_backend());
  const Parameter used(values({3}).data());
  const Parameter unused(values({3}).data());
  SGD optimizer({used, unused}, 0.5, 0, 1);
  const Tensor loss = used.value() * used.value();
  loss.backward();
  optimizer.step();
  BOOST_TEST(used.value().item() == 3 - 0.5 * (6 + 3));
  BOOST_TEST((unused.value().item() == 3 && !used.value().grad()));
  loss.backward();  // The graph still holds the old value.
  BOOST_TEST(used.value().grad()->item() == 6);
  optimizer.zero_grad();
  BOOST_TEST(!used.value().grad());
  check_error(ErrorKind::Input, {"(1,)", "(2,)"}, [&] { used.update(values({1, 2}).data()); });
  check_error(ErrorKind::Input, {"beta2", "below 1"}, [&] { Adam({used}, 0.1, {0.9, 1}); });
}

BOOST_AUTO_TEST_CASE(a_parameter_changes_in_place_and_its_copies_do_not) {
  on_each_backend([] {
    Linear model(1, 1);
    Linear other(1, 1);
    model.W.update(tensor<float>({3}, {1, 1}).data());
    const State before = model.state();
    other.load_state(before);
    const Tensor loss = model.W.value() * model.W.value();
    loss.backward();
    model.W -= 0.25 * *model.W.value().grad();
    BOOST_TEST((model.W.value().item() == 1.5 && model.W.value().is_leaf()));
    other.W *= 2;
    BOOST_TEST((before.at("W").to_vector<float>()[0] == 3 && other.W.value().item() == 6));
    check_error(ErrorKind::Input, {"mul", "\"W\"", "changed"}, [&] { loss.backward(); });
  });
}

BOOST_AUTO_TEST_CASE(saved_state_resumes_bit_for_bit) {
  on_each_backend([] {
    const Random random(1);
    Classifier model(random);
    Adam optimizer(model.parameters(), 0.01);
    train_classifier(model, optimizer, 3);
    const State weights = model.state();
    const State moments = optimizer.state();
    const TensorData stream = random.state();
    train_classifier(model, optimizer, 3);

    const Random other_random(2);
    Classifier other(other_random);
    Adam other_optimizer(other.parameters(), 0.01);
    other.load_state(weights);
    other_optimizer.load_state(moments);
    other_random.load_state(stream);
    train_classifier(other, other_optimizer, 3);
    for (const auto& [name, data] : model.state()) check_close(Tensor(other.state().at(name)), Tensor(data));

    check_error(ErrorKind::Input, {"\"W\"", "missing"}, [&] { model.hidden.load_state(weights); });
    check_error(ErrorKind::Input, {"\"W\"", "(4, 8)", "(8, 3)"},
                [&] { model.hidden.load_state(model.output.state()); });
    check_error(ErrorKind::Input, {"no place", "0.exp_avg"}, [&] { SGD(model.parameters(), 1).load_state(moments); });
  });
}

BOOST_AUTO_TEST_CASE(a_model_moves_with_its_optimizer) {
  const BackendScope scope(cpu_backend());
  Classifier stays{Random(1)};
  Classifier moves{Random(1)};
  Adam staying(stays.parameters(), 0.01);
  Adam moving(moves.parameters(), 0.01);
  train_classifier(stays, staying, 4);
  train_classifier(moves, moving, 2);
  moves.to(shared_simt());
  const BackendScope on_device(shared_simt());
  train_classifier(moves, moving, 2);
  BOOST_TEST(moves.hidden.W.value().data().device() == "simt");
  check_close(moves.hidden.W.value(), stays.hidden.W.value(), 1e-5);
}

BOOST_AUTO_TEST_CASE(every_dtype_goes_through_a_safetensors_file) {
  Safetensors written;
  for (const DTypeInfo& info : kDTypes) {
    written.arrays.emplace(info.name, tensor<double>({1, 0, 1}, {3}, cpu_backend()).to(info.dtype).data());
  }
  const Safetensors read = parse_safetensors(to_safetensors(written), "all.safetensors");
  for (const DTypeInfo& info : kDTypes) {
    const TensorData& array = read.arrays.at(std::string(info.name));
    BOOST_TEST((array.dtype() == info.dtype && array.to_vector<double>() == std::vector<double>{1, 0, 1}));
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace warpglass::testing
