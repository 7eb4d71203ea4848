// The graph that ops leave behind, and how an op adds itself to it.
#pragma once

#include "tensor/backend/engine.h"
#include "tensor/backend/labels.h"
#include "warpglass/tensor.h"

namespace warpglass {

/// From the gradient of an op's result to those of its inputs; nothing for an input that needs none. A gradient may
/// have the broadcast shape and the type of the result, and is then summed and converted to fit its input.
///
/// A rule captures detached tensors only. It then sees the values that the op saw, and owns no part of the graph.
using BackwardRule = std::function<std::vector<std::optional<Tensor>>(const Tensor& grad)>;

struct Node {
  std::string op;
  simt::Label label;
  std::vector<Tensor> parents;
  BackwardRule rule;
};

struct TensorState {
  TensorState(TensorData values, Backend home) : data(std::move(values)), backend(std::move(home)) {}
  ~TensorState();

  static TensorState& of(const Tensor& tensor) { return *tensor.state_; }

  TensorData data;
  Backend backend;
  std::string name;
  bool requires_grad = false;
  std::optional<Tensor> grad;
  std::unique_ptr<Node> node;
};

/// One input of an op, and how its gradient follows from that of the result.
struct Input {
  std::optional<Tensor> tensor;  ///< Nothing for a number.
  std::function<Tensor(const Tensor& grad)> rule;
};

/// `result`, with a history if gradients are on and an input needs one.
Tensor record(std::string_view op, const Tensor& result, std::vector<Input> inputs);
Tensor record_jointly(std::string_view op, const Tensor& result, std::vector<Tensor> parents, BackwardRule rule);

/// The rule of an input whose gradient is that of the result.
inline Tensor same_grad(const Tensor& grad) { return grad; }

inline Engine& engine_of(const Tensor& x) { return x.backend().engine(); }
/// A constant on the backend of `x`.
inline Tensor beside(const Tensor& x, const TensorData& data) { return Tensor(data, x.backend()); }

// Each throws with the name of the op.
void check_same_backend(std::string_view op, const Tensor& a, const Tensor& b);
void check_floating(std::string_view op, const Tensor& x);

}  // namespace warpglass
