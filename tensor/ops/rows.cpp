// Ops that look at a whole row at once: softmax and its kin, and layer normalisation.
#include <numeric>

#include "simt/core/error.h"
#include "tensor/autograd/graph.h"
#include "tensor/storage/shape.h"

namespace warpglass {
namespace {

Tensor softmax_of_rows(const Tensor& x, double scale, bool causal) {
  if (x.size() == 0) return x;
  const TensorData y = engine_of(x).softmax(engine_of(x).contiguous(x.data()), scale, causal);
  const auto back = [y, scale](const Tensor& dy) {
    return beside(dy, engine_of(dy).softmax_back(y, dy.contiguous().data(), scale));
  };
  return record("softmax", beside(x, y), {{x, back}});
}

}  // namespace

Tensor softmax(const Tensor& x, int dim) {
  check_floating("softmax", x);
  const OpScope scope("softmax");
  dim = resolve_dim("softmax", x.shape(), dim);
  if (dim == x.rank() - 1) return softmax_of_rows(x, 1, false);
  std::vector<int> swapped(x.rank());
  std::iota(swapped.begin(), swapped.end(), 0);
  std::swap(swapped[dim], swapped.back());
  return softmax_of_rows(x.permute(swapped), 1, false).permute(swapped);
}

Tensor log_softmax(const Tensor& x, int dim) {
  check_floating("log_softmax", x);
  const OpScope scope("log_softmax");
  dim = resolve_dim("log_softmax", x.shape(), dim);
  if (x.size() == 0) return x;
  const Tensor shifted = x - x.detach().max(dim);
  return shifted - shifted.exp().sum(dim).log();
}

Tensor cross_entropy(const Tensor& logits, const Tensor& labels) {
  check_same_backend("cross_entropy", logits, labels);
  check_floating("cross_entropy", logits);
  if (labels.shape() != (logits.rank() == 1 ? Shape{1} : leading(logits.shape(), 1))) {
    fail(ErrorKind::Input, "cross_entropy: logits of shape {} need one label a row, not labels of shape {}",
         to_string(logits.shape()), to_string(labels.shape()));
  }
  check_indices("cross_entropy", labels.data(), logits.size(-1));
  const OpScope scope("cross_entropy");
  if (labels.size() == 0) return logits.mean();  // NaN, as the mean of no losses is.

  Engine& engine = engine_of(logits);
  const TensorData rows = engine.contiguous(logits.data()).view({labels.size(), -1});
  const TensorData right = engine.contiguous(labels.data());
  const Engine::RowLosses found = engine.cross_entropy(rows, right);
  const auto back = [rows, right, log_sums = found.log_sums, shape = logits.shape()](const Tensor& dy) {
    return beside(dy, engine_of(dy).cross_entropy_back(rows, right, log_sums, dy.data()).view(shape));
  };
  return record("cross_entropy", beside(logits, found.losses).mean(), {{logits, back}, {labels, nullptr}});
}

Tensor layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, double eps) {
  check_floating("layer_norm", x);
  for (const Tensor& parameter : {weight, bias}) {
    check_same_backend("layer_norm", x, parameter);
    if (parameter.shape() == Shape{x.size(-1)}) continue;
    fail(ErrorKind::Input, "layer_norm: an input of shape {} needs a weight and a bias of shape ({},), not {}",
         to_string(x.shape()), x.size(-1), to_string(parameter.shape()));
  }
  const OpScope scope("layer_norm");
  if (x.size() == 0) return x * weight + bias;

  Engine& engine = engine_of(x);
  const DType dtype = promoted(x.dtype(), promoted(weight.dtype(), bias.dtype()));
  const auto dense = [&](const Tensor& t) { return engine.contiguous(engine.cast(t.data(), dtype)); };
  const TensorData rows = dense(x);
  const TensorData gains = dense(weight);
  const Engine::Normalised found = engine.layer_norm(rows, gains, dense(bias), eps);
  const auto by_input = [gains, unit = found.unit, scale = found.scale](const Tensor& dy) {
    return beside(dy, engine_of(dy).layer_norm_back(dy.contiguous().data(), unit, scale, gains));
  };
  const auto by_weight = [unit = beside(x, found.unit)](const Tensor& dy) { return dy * unit; };
  return record("layer_norm", beside(x, found.y), {{x, by_input}, {weight, by_weight}, {bias, same_grad}});
}

Tensor causal_attention(const Tensor& q, const Tensor& k, const Tensor& v) {
  check_floating("causal_attention", q);
  if (q.rank() < 2 || k.rank() < 2 || v.rank() < 2 || q.size(-1) != k.size(-1) || k.size(-2) != v.size(-2) ||
      q.size(-2) > k.size(-2)) {
    fail(ErrorKind::Input,
         "causal_attention: queries {}, keys {} and values {} do not fit; queries and keys need one width, and there "
         "must be a value for each key and no more queries than keys",
         to_string(q.shape()), to_string(k.shape()), to_string(v.shape()));
  }
  const OpScope scope("attention");
  const double scale = 1 / std::sqrt(static_cast<double>(q.size(-1)));
  return matmul(softmax_of_rows(matmul(q, k.transpose_last2()), scale, true), v);
}

}  // namespace warpglass
