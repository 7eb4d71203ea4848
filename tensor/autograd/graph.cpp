#include "tensor/autograd/graph.h"

#include <algorithm>
#include <unordered_map>

#include "simt/core/error.h"
#include "tensor/storage/shape.h"

namespace warpglass {
namespace {

thread_local bool recording = true;

/// Brings a gradient to the shape, type and backend of its tensor.
Tensor fitted(const Tensor& grad, const Tensor& owner, std::string_view op) {
  if (broadcast_shapes(owner.shape(), grad.shape()) != grad.shape()) {
    fail(ErrorKind::Input, "{}: backward gave a gradient of shape {} for an input of shape {}", op,
         to_string(grad.shape()), to_string(owner.shape()));
  }
  Engine& engine = engine_of(grad);
  return beside(owner, engine.cast(engine.sum_to(grad.data(), owner.shape()), owner.dtype()));
}

void accumulate(std::optional<Tensor>& total, const Tensor& grad) { total = total ? *total + grad : grad; }

/// One pass from a tensor back to its leaves. It keeps its own stacks, since graphs can be deeper than the host's.
class BackwardPass {
 public:
  BackwardPass(const Tensor& root, const Tensor& grad) {
    count_users(root);
    const LabelScope scope({"backward", current_label().module, "backward"});
    hand(root, fitted(grad, root, "backward"));
  }

  void run() {
    while (!ready_.empty()) {
      const TensorState* const state = ready_.back();
      ready_.pop_back();
      const Node& node = *state->node;
      const LabelScope scope({node.label.op, node.label.module, "backward"});
      const std::optional<Tensor> grad = std::exchange(waiting_[state].grad, std::nullopt);
      const auto grads = grad ? node.rule(*grad) : std::vector<std::optional<Tensor>>(node.parents.size());
      for (std::size_t i = 0; i < grads.size(); ++i) {
        const Tensor& parent = node.parents[i];
        const std::optional<Tensor>& share = grads[i];
        if (parent.requires_grad()) hand(parent, share ? std::optional(fitted(*share, parent, node.op)) : std::nullopt);
      }
    }
  }

 private:
  struct Waiting {
    int users = 0;  ///< That have not handed over their share yet.
    std::optional<Tensor> grad;
  };

  void count_users(const Tensor& root) {
    std::vector<const Tensor*> stack{&root};
    while (!stack.empty()) {
      const TensorState& state = TensorState::of(*stack.back());
      stack.pop_back();
      if (waiting_[&state].users++ > 0 || !state.node) continue;
      for (const Tensor& parent : state.node->parents) stack.push_back(&parent);
    }
  }

  /// A tensor passes its gradient on once, after all its users.
  void hand(const Tensor& tensor, const std::optional<Tensor>& share) {
    TensorState& state = TensorState::of(tensor);
    Waiting& waiting = waiting_[&state];
    if (share) accumulate(waiting.grad, *share);
    if (--waiting.users > 0) return;
    if (state.node) {
      ready_.push_back(&state);
    } else if (const std::optional<Tensor> total = std::exchange(waiting.grad, std::nullopt)) {
      accumulate(state.grad, total->contiguous());
    }
  }

  std::unordered_map<const TensorState*, Waiting> waiting_;
  std::vector<const TensorState*> ready_;
};

}  // namespace

NoGrad::NoGrad() : Scope(set_for_now(recording, false)) {}

/// Frees a chain of tensors in a loop, where their destructors would recurse as deep as it is long.
TensorState::~TensorState() {
  if (!node) return;
  std::vector<Tensor> doomed = std::move(node->parents);
  while (!doomed.empty()) {
    const Tensor last = std::move(doomed.back());
    doomed.pop_back();
    if (last.state_.use_count() > 1 || !last.state_->node) continue;
    std::ranges::move(std::exchange(last.state_->node->parents, {}), std::back_inserter(doomed));
  }
}

Tensor record_jointly(std::string_view op, const Tensor& result, std::vector<Tensor> parents, BackwardRule rule) {
  Tensor recorded = result.detach();
  if (!recording || result.dtype() == DType::Int64 || std::ranges::all_of(parents, &Tensor::is_constant))
    return recorded;
  const OpScope scope(op);
  TensorState& state = TensorState::of(recorded);
  state.requires_grad = true;
  state.node = std::make_unique<Node>(Node{std::string(op), current_label(), std::move(parents), std::move(rule)});
  return recorded;
}

Tensor record(std::string_view op, const Tensor& result, std::vector<Input> inputs) {
  std::vector<Tensor> parents;
  std::vector<decltype(Input::rule)> needed;
  for (Input& input : inputs) {
    if (!input.tensor) continue;
    parents.push_back(*input.tensor);
    needed.push_back(input.tensor->requires_grad() ? std::move(input.rule) : nullptr);
  }
  return record_jointly(op, result, std::move(parents), [rules = std::move(needed)](const Tensor& grad) {
    std::vector<std::optional<Tensor>> grads(rules.size());
    for (std::size_t i = 0; i < rules.size(); ++i) {
      if (rules[i]) grads[i] = rules[i](grad);
    }
    return grads;
  });
}

void Tensor::backward(const std::optional<Tensor>& grad) const {
  if (is_constant()) fail(ErrorKind::Input, "backward: this tensor depends on none that requires a gradient");
  if (grad && grad->shape() != shape()) {
    fail(ErrorKind::Input, "backward: a gradient of shape {} does not fit a tensor of shape {}",
         to_string(grad->shape()), to_string(shape()));
  }
  const NoGrad no_grad;
  const PhaseScope phase("backward");
  BackwardPass(*this, grad ? *grad : ones(shape(), dtype(), backend())).run();
}

}  // namespace warpglass
