#include "warpglass/tensor.h"

#include "simt/core/error.h"
#include "tensor/autograd/graph.h"

namespace warpglass {

Tensor::Tensor(const TensorData& data, const Backend& backend)
    : state_(std::make_shared<TensorState>(backend.adopt(data), backend)) {}

const TensorData& Tensor::data() const { return state_->data; }
const Backend& Tensor::backend() const { return state_->backend; }
const std::string& Tensor::name() const { return state_->name; }
void Tensor::set_name(std::string name) { state_->name = std::move(name); }

double Tensor::item() const {
  if (size() != 1) fail(ErrorKind::Input, "item: shape {} has {} elements, not one", to_string(shape()), size());
  return to_vector<double>()[0];
}

Tensor Tensor::requires_grad_(bool wanted) {
  if (wanted) check_floating("requires_grad_", *this);
  if (state_->node && !wanted) fail(ErrorKind::Input, "requires_grad_: this tensor was made by an op; use detach");
  state_->requires_grad = wanted;
  return *this;
}

bool Tensor::requires_grad() const { return state_->requires_grad; }
bool Tensor::is_leaf() const { return state_->requires_grad && !state_->node; }
std::optional<Tensor> Tensor::grad() const { return state_->grad; }
void Tensor::zero_grad_() { state_->grad.reset(); }

std::optional<History> Tensor::history() const {
  if (!state_->node) return std::nullopt;
  return History{state_->node->op, state_->node->label.module};
}

std::vector<Tensor> Tensor::parents() const { return state_->node ? state_->node->parents : std::vector<Tensor>{}; }

Tensor Tensor::detach() const { return beside(*this, data()); }

Tensor Tensor::to(DType dtype) const {
  if (dtype == this->dtype()) return *this;
  const OpScope scope("to");
  return record("to", beside(*this, engine_of(*this).cast(data(), dtype)), {{*this, same_grad}});
}

Tensor Tensor::to(const Backend& backend) const {
  return backend == this->backend() ? *this : record("to", Tensor(data(), backend), {{*this, same_grad}});
}

Tensor full(const Shape& shape, double value, DType dtype, const Backend& backend) {
  const OpScope scope("fill");
  return Tensor(backend.engine().full(shape, value, dtype), backend);
}

Tensor zeros(const Shape& shape, DType dtype, const Backend& backend) { return full(shape, 0, dtype, backend); }
Tensor ones(const Shape& shape, DType dtype, const Backend& backend) { return full(shape, 1, dtype, backend); }

Tensor arange(std::int64_t count, const Backend& backend) {
  const OpScope scope("arange");
  return Tensor(backend.engine().arange(count), backend);
}

void check_same_backend(std::string_view op, const Tensor& a, const Tensor& b) {
  if (a.backend() == b.backend()) return;
  fail(ErrorKind::Input, "{}: one tensor is on {} and the other on {}{}; move one with to(backend)", op,
       a.backend().name(), a.backend().name() == b.backend().name() ? "another " : "", b.backend().name());
}

void check_floating(std::string_view op, const Tensor& x) {
  if (x.dtype() == DType::Int64) fail(ErrorKind::Input, "{}: needs float32 or float64, not int64", op);
}

}  // namespace warpglass
