// warpglass::tensor: tensors, their ops and automatic differentiation.
#pragma once

#include "warpglass/backend.h"
#include "warpglass/random.h"

namespace warpglass {

class Tensor;
struct TensorState;

/// How a tensor was made.
struct History {
  std::string op;
  std::string module;
};

/// A handle to values on a backend and to their place in the graph; copies share it.
class Tensor {
 public:
  /// Copies the data only if it is not on that backend yet.
  explicit Tensor(const TensorData& data, const Backend& backend = default_backend());

  [[nodiscard]] const TensorData& data() const;
  [[nodiscard]] const Backend& backend() const;
  [[nodiscard]] const Shape& shape() const { return data().shape(); }
  [[nodiscard]] int rank() const { return data().rank(); }
  [[nodiscard]] std::int64_t size() const { return data().size(); }
  [[nodiscard]] std::int64_t size(int dim) const { return data().size(dim); }
  [[nodiscard]] DType dtype() const { return data().dtype(); }
  [[nodiscard]] const std::string& name() const;
  void set_name(std::string name);

  /// The value of a tensor of one element.
  [[nodiscard]] double item() const;
  template <Element T>
  [[nodiscard]] std::vector<T> to_vector() const {
    return data().to_vector<T>();
  }

  /// Makes a constant a leaf, or a leaf a constant. Returns this tensor.
  Tensor requires_grad_(bool wanted = true);
  [[nodiscard]] bool requires_grad() const;
  [[nodiscard]] bool is_constant() const { return !requires_grad(); }
  /// Requires a gradient and was made by no op. Only leaves keep gradients.
  [[nodiscard]] bool is_leaf() const;
  [[nodiscard]] std::optional<Tensor> grad() const;
  void zero_grad_();
  /// Adds to the gradient of every leaf that this depends on. `grad` defaults to ones.
  void backward(const std::optional<Tensor>& grad = std::nullopt) const;
  /// Nothing for leaves and constants.
  [[nodiscard]] std::optional<History> history() const;
  /// The tensors that its op was given.
  [[nodiscard]] std::vector<Tensor> parents() const;
  /// The same values, as a constant.
  [[nodiscard]] Tensor detach() const;

  [[nodiscard]] Tensor to(DType dtype) const;
  [[nodiscard]] Tensor to(const Backend& backend) const;

  [[nodiscard]] Tensor exp() const;
  [[nodiscard]] Tensor log() const;
  [[nodiscard]] Tensor sqrt() const;
  [[nodiscard]] Tensor relu() const;
  [[nodiscard]] Tensor sigmoid() const;
  [[nodiscard]] Tensor tanh() const;
  [[nodiscard]] Tensor gelu() const;
  [[nodiscard]] Tensor gelu_tanh() const;  ///< The approximation that GPT-2 uses.

  // With no `dim`, over everything, to shape (1,).
  [[nodiscard]] Tensor sum(std::optional<int> dim = std::nullopt, bool keepdim = true) const;
  [[nodiscard]] Tensor mean(std::optional<int> dim = std::nullopt, bool keepdim = true) const;
  [[nodiscard]] Tensor max(std::optional<int> dim = std::nullopt, bool keepdim = true) const;
  /// The index of the first of equal maxima.
  [[nodiscard]] Tensor argmax(std::optional<int> dim = std::nullopt, bool keepdim = true) const;

  // Views, as those of TensorData.
  [[nodiscard]] Tensor permute(const std::vector<int>& order) const;
  [[nodiscard]] Tensor transpose() const;  ///< Of a 2-D tensor.
  [[nodiscard]] Tensor transpose_last2() const;
  [[nodiscard]] Tensor view(const Shape& shape) const;
  [[nodiscard]] Tensor broadcast_to(const Shape& shape) const;
  [[nodiscard]] Tensor slice(int dim, std::int64_t start, std::int64_t stop, std::int64_t step = 1) const;
  // These two copy if they must.
  [[nodiscard]] Tensor contiguous() const;
  [[nodiscard]] Tensor reshape(const Shape& shape) const;

  /// The rows of this table that `indices` names. The result has the shape of `indices`, then that of a row.
  [[nodiscard]] Tensor embedding(const Tensor& indices) const;

  /// Whether both are handles to one tensor.
  [[nodiscard]] bool is(const Tensor& other) const { return state_ == other.state_; }

 private:
  friend struct TensorState;
  std::shared_ptr<TensorState> state_;
};

template <Element T>
Tensor tensor(const std::vector<T>& values, const Shape& shape, const Backend& backend = default_backend()) {
  return Tensor(TensorData::from_vector(values, shape), backend);
}

// On `simt` these are made by kernels, with no copy from the host.
Tensor full(const Shape& shape, double value, DType dtype = DType::Float64, const Backend& backend = default_backend());
Tensor zeros(const Shape& shape, DType dtype = DType::Float64, const Backend& backend = default_backend());
Tensor ones(const Shape& shape, DType dtype = DType::Float64, const Backend& backend = default_backend());
/// The indices 0 to count - 1.
Tensor arange(std::int64_t count, const Backend& backend = default_backend());

/// One side of an elementwise op. A number takes the type of the tensor beside it.
struct TensorOrNumber {
  TensorOrNumber(Tensor value) : tensor(std::move(value)) {}
  TensorOrNumber(double value) : number(value) {}

  std::optional<Tensor> tensor;
  double number = 0;
};

Tensor operator-(const Tensor& x);
Tensor operator+(const TensorOrNumber& a, const TensorOrNumber& b);
Tensor operator-(const TensorOrNumber& a, const TensorOrNumber& b);
Tensor operator*(const TensorOrNumber& a, const TensorOrNumber& b);
Tensor operator/(const TensorOrNumber& a, const TensorOrNumber& b);
Tensor pow(const TensorOrNumber& base, const TensorOrNumber& exponent);

// Comparisons give constants of 0 and 1, in the type of their operands.
Tensor operator<(const TensorOrNumber& a, const TensorOrNumber& b);
Tensor operator<=(const TensorOrNumber& a, const TensorOrNumber& b);
Tensor operator>(const TensorOrNumber& a, const TensorOrNumber& b);
Tensor operator>=(const TensorOrNumber& a, const TensorOrNumber& b);
Tensor eq(const TensorOrNumber& a, const TensorOrNumber& b);
Tensor ne(const TensorOrNumber& a, const TensorOrNumber& b);
/// `a` where the condition is not 0, and `b` elsewhere.
Tensor where(const Tensor& condition, const TensorOrNumber& a, const TensorOrNumber& b);

Tensor matmul(const Tensor& a, const Tensor& b);
Tensor concat(const std::vector<Tensor>& parts, int dim);

Tensor softmax(const Tensor& x, int dim = -1);
Tensor log_softmax(const Tensor& x, int dim = -1);
/// The mean loss of logits (..., classes) against int64 labels (...).
Tensor cross_entropy(const Tensor& logits, const Tensor& labels);
/// Normalises the last dimension.
Tensor layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, double eps = 1e-5);
/// Zeroes each element with probability p and scales the rest by 1 / (1 - p). The mask is the same on every backend.
Tensor dropout(const Tensor& x, double p, const Random& rng = default_random());
/// softmax(q k^T / sqrt(width)) v, on (..., tokens, width). A query sees no later key; the last query sees them all.
Tensor causal_attention(const Tensor& q, const Tensor& k, const Tensor& v);

/// Images (batch, channels, height, width) with filters (out, channels, height, width) and a bias (out,).
Tensor conv2d(const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias = std::nullopt, int stride = 1,
              int padding = 0);
// The stride defaults to the size of the window.
Tensor max_pool2d(const Tensor& x, int size, std::optional<int> stride = std::nullopt);
Tensor avg_pool2d(const Tensor& x, int size, std::optional<int> stride = std::nullopt);

/// Ops record no history while one exists.
struct NoGrad : Scope {
  NoGrad();
};

/// What a Function's forward leaves for its backward.
class Context {
 public:
  void save_for_backward(const std::vector<Tensor>& tensors);
  [[nodiscard]] const std::vector<Tensor>& saved_values() const { return saved_; }

 private:
  std::vector<Tensor> saved_;
};

/// An op of your own. Derive from it and call `Function::apply<Yours>({x, y})`.
class Function {
 public:
  virtual ~Function() = default;

  /// Labels its launches and history. The default is the name of the class.
  [[nodiscard]] virtual std::string name() const;
  virtual Tensor forward(Context& ctx, const std::vector<Tensor>& inputs) = 0;
  /// One gradient per input.
  virtual std::vector<Tensor> backward(Context& ctx, const Tensor& grad) = 0;

  static Tensor apply(const std::shared_ptr<Function>& function, const std::vector<Tensor>& inputs);
  /// `arguments` go to the constructor of F.
  template <class F, class... Arguments>
  static Tensor apply(const std::vector<Tensor>& inputs, Arguments&&... arguments) {
    return apply(std::make_shared<F>(std::forward<Arguments>(arguments)...), inputs);
  }
};

}  // namespace warpglass
