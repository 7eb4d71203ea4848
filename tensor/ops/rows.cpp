// Ops that look at a whole row at once: softmax and its kin, and layer normalisation.
#include <numeric>

#include "simt/base/error.h"
#include "tensor/autograd/graph.h"
#include "tensor/storage/shape.h"

namespace warpglass {
namespace {

Tensor softmax_of_rows(const Tensor& x, double scale, bool causal) {
  if (x.size() == 0) return x;
  const Tensor y = derived(engine_of(x).softmax(engine_of(x).contiguous(x.data()), scale, causal), {x});
  const auto back = [output = Saved(y), scale](const Tensor& dy) {
    return beside(dy, engine_of(dy).softmax_back(output.tensor().data(), dy.contiguous().data(), scale));
  };
  return record("softmax", y, {{x, back}});
}

}  // namespace

Tensor softmax(const Tensor& x, int dim) {
  const OpScope scope("softmax");
  if (!is_floating(x.dtype())) return softmax(as_floating(x), dim);
  dim = resolve_dim("softmax", x.shape(), dim);
  if (dim == x.rank() - 1) return softmax_of_rows(x, 1, false);
  std::vector<int> swapped(x.rank());
  std::iota(swapped.begin(), swapped.end(), 0);
  std::swap(swapped[dim], swapped.back());
  return softmax_of_rows(x.permute(swapped), 1, false).permute(swapped);
}

Tensor log_softmax(const Tensor& x, int dim) {
  const OpScope scope("log_softmax");
  if (!is_floating(x.dtype())) return log_softmax(as_floating(x), dim);
  dim = resolve_dim("log_softmax", x.shape(), dim);
  if (x.size() == 0) return x;
  const Tensor shifted = x - x.detach().max(dim, true);
  return shifted - shifted.exp().sum(dim, true).log();
}

Tensor layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, double eps) {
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
  if (!is_floating(dtype)) return layer_norm(as_floating(x), weight, bias, eps);
  const auto dense = [&](const Tensor& t) { return engine.contiguous(engine.cast(t.data(), dtype)); };
  const TensorData rows = dense(x);
  const TensorData gains = dense(weight);
  const Engine::Normalised found = engine.layer_norm(rows, gains, dense(bias), eps);
  const auto by_input = [saved = Saved(beside(x, gains)), unit = found.unit, scale = found.scale](const Tensor& dy) {
    return beside(dy, engine_of(dy).layer_norm_back(dy.contiguous().data(), unit, scale, saved.tensor().data()));
  };
  const auto by_weight = [unit = beside(x, found.unit)](const Tensor& dy) { return dy * unit; };
  return record("layer_norm", beside(x, found.y), {{x, by_input}, {weight, by_weight}, {bias, same_grad}});
}

Tensor causal_attention(const Tensor& q, const Tensor& k, const Tensor& v) {
  if (q.rank() < 2 || k.rank() < 2 || v.rank() < 2 || q.size(-1) != k.size(-1) || k.size(-2) != v.size(-2) ||
      q.size(-2) > k.size(-2)) {
    fail(ErrorKind::Input,
         "causal_attention: queries {}, keys {} and values {} do not fit; queries and keys need one width, and there "
         "must be a value for each key and no more queries than keys",
         to_string(q.shape()), to_string(k.shape()), to_string(v.shape()));
  }
  const OpScope scope("attention");
  const double scale = 1 / std::sqrt(static_cast<double>(q.size(-1)));
  return matmul(softmax_of_rows(as_floating(matmul(q, k.transpose_last2())), scale, true), v);
}

}  // namespace warpglass
