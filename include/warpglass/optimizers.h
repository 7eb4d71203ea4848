// Optimizers, numerically PyTorch's.
#pragma once

#include "warpglass/nn.h"

namespace warpglass {

class Optimizer {
 public:
  Optimizer(const Optimizer&) = delete;
  Optimizer& operator=(const Optimizer&) = delete;
  virtual ~Optimizer() = default;

  void zero_grad();
  /// Updates every parameter that has a gradient, and clears that gradient. If it throws, nothing has changed.
  void step();

  /// What it has gathered, by position of the parameter: "0.steps", "0.exp_avg", "0.exp_avg_sq", ...
  /// A parameter that has never been updated has no entries.
  [[nodiscard]] State state() const;
  /// Changes nothing unless it fits this kind of optimizer and these parameters.
  void load_state(const State& state);

  double lr;  ///< May be changed between steps.

 protected:
  /// What is kept for one parameter.
  struct Slot {
    std::int64_t steps = 0;           ///< Including the one being taken.
    std::vector<TensorData> buffers;  ///< One per name, shaped as the parameter, zero at first.
  };

  Optimizer(std::vector<Parameter> parameters, double learning_rate, std::vector<std::string> buffer_names);
  /// The parameter's next values. Both tensors are constants.
  virtual Tensor updated(const Tensor& value, const Tensor& grad, Slot& slot) = 0;

 private:
  std::vector<Parameter> parameters_;
  std::vector<std::string> buffer_names_;
  std::vector<Slot> slots_;
};

class SGD : public Optimizer {
 public:
  SGD(std::vector<Parameter> parameters, double learning_rate, double momentum = 0, double weight_decay = 0);

 private:
  Tensor updated(const Tensor& value, const Tensor& grad, Slot& slot) override;

  double momentum_;
  double weight_decay_;
};

class Adam : public Optimizer {
 public:
  explicit Adam(std::vector<Parameter> parameters, double learning_rate = 1e-3,
                std::pair<double, double> betas = {0.9, 0.999}, double eps = 1e-8, double weight_decay = 0);

 private:
  Tensor updated(const Tensor& value, const Tensor& grad, Slot& slot) override;

  std::pair<double, double> betas_;
  double eps_;
  double weight_decay_;
};

/// Scales all gradients alike, so that their joint norm is at most `max_norm`. Returns the norm they had, which stays
/// on the device unless it is read.
Tensor clip_grad_norm(const std::vector<Parameter>& parameters, double max_norm);

}  // namespace warpglass
