// Defines an op and a module, and fits a sine wave with them on a simulated A100.
#include <warpglass/optimizers.h>

#include <cmath>
#include <iostream>

namespace wg = warpglass;

/// softplus(x) = log(1 + e^x), whose slope is sigmoid(x).
struct Softplus : wg::Function {
  wg::Tensor forward(wg::Context& ctx, const std::vector<wg::Tensor>& inputs) override {
    ctx.save_for_backward(inputs);
    return (1 + inputs[0].exp()).log();
  }

  std::vector<wg::Tensor> backward(wg::Context& ctx, const wg::Tensor& grad) override {
    return {grad * ctx.saved_values()[0].sigmoid()};
  }
};

struct Curve : wg::Module {
  wg::Linear& hidden = add<wg::Linear>("hidden", 1, 32);
  wg::Linear& output = add<wg::Linear>("output", 32, 1);

  wg::Tensor forward(const wg::Tensor& x) override { return output(wg::Function::apply<Softplus>({hidden(x)})); }
};

int main() {
  const wg::simt::Device device({.device = "a100"});
  const wg::Backend backend = wg::simt_backend(device);
  const wg::BackendScope scope(backend);

  constexpr int kPoints = 64;
  std::vector<float> xs;
  std::vector<float> ys;
  for (int i = 0; i < kPoints; ++i) {
    xs.push_back(6.0F * i / kPoints - 3);
    ys.push_back(std::sin(xs.back()));
  }
  const wg::Tensor x = wg::tensor(xs, {kPoints, 1});
  const wg::Tensor y = wg::tensor(ys, {kPoints, 1});

  Curve model;
  wg::Adam optimizer(model.parameters(), 0.05);
  for (int step = 1; step <= 300; ++step) {
    const wg::Tensor loss = pow(model(x) - y, 2).mean();
    loss.backward();
    optimizer.step();
    if (step % 50 == 0) std::cout << "step " << step << ": loss " << loss.item() << '\n';
  }
  std::cout << "peak device memory: " << backend.memory().peak_allocated << " bytes\n";
}
