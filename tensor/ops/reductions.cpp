#include "tensor/autograd/graph.h"
#include "tensor/storage/shape.h"

namespace warpglass {
namespace {

Tensor with_dim_kept(const Tensor& reduced, int dim, bool keepdim) {
  if (keepdim) return reduced;
  Shape shape = reduced.shape();
  shape.erase(shape.begin() + resolve_dim("reduce", shape, dim));
  return reduced.view(shape);
}

Tensor reduced(ReduceOp op, const Tensor& x, int dim) { return beside(x, engine_of(x).reduce(op, x.data(), dim)); }

}  // namespace

Tensor Tensor::sum(std::optional<int> dim, bool keepdim) const {
  const OpScope scope("sum");
  const auto spread = [shape = shape()](const Tensor& dy) { return dy.broadcast_to(shape); };
  if (!dim) return record("sum", beside(*this, engine_of(*this).sum_to(data(), {1})), {{*this, spread}});
  return with_dim_kept(record("sum", reduced(ReduceOp::Sum, *this, *dim), {{*this, spread}}), *dim, keepdim);
}

Tensor Tensor::mean(std::optional<int> dim, bool keepdim) const {
  const OpScope scope("mean");
  const std::int64_t count = dim ? shape()[resolve_dim("mean", shape(), *dim)] : size();
  return sum(dim, keepdim) / static_cast<double>(count);
}

// As in PyTorch, equal maxima share the gradient of the overall maximum, but along a dimension the first takes it all.
Tensor Tensor::max(std::optional<int> dim, bool keepdim) const {
  const OpScope scope("max");
  const Tensor x = detach();
  if (!dim) {
    const Tensor y = reduced(ReduceOp::Max, x.reshape({size()}), 0);
    const auto shared = [x, y](const Tensor& dy) {
      const Tensor ties = eq(x, y);
      return ties * (dy / ties.sum());
    };
    return record("max", y, {{*this, shared}});
  }
  const auto to_first = [x, along = resolve_dim("max", shape(), *dim)](const Tensor& dy) {
    const Tensor places =
        arange(x.size(along), x.backend()).view(with_length(Shape(x.rank(), 1), along, x.size(along)));
    return where(eq(places, x.argmax(along)), dy, 0);
  };
  return with_dim_kept(record("max", reduced(ReduceOp::Max, x, *dim), {{*this, to_first}}), *dim, keepdim);
}

Tensor Tensor::argmax(std::optional<int> dim, bool keepdim) const {
  const OpScope scope("argmax");
  if (!dim) return detach().reshape({size()}).argmax(0);
  return with_dim_kept(beside(*this, engine_of(*this).argmax(data(), *dim)), *dim, keepdim);
}

}  // namespace warpglass
