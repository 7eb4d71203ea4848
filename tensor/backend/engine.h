// What a Backend is inside. A new one implements the protected primitives, and gets the rest.
#pragma once

#include "kernels/arguments.h"
#include "tensor/backend/type_rules.h"
#include "tensor/storage/storage.h"
#include "warpglass/backend.h"

namespace warpglass {

class Engine {
 public:
  virtual ~Engine() = default;

  [[nodiscard]] virtual std::string_view name() const = 0;
  [[nodiscard]] virtual std::optional<simt::Device> device() const { return std::nullopt; }
  [[nodiscard]] virtual MemoryUse memory() const { return {}; }

  // These check their arguments, settle types and shapes, and deal with empty tensors (engine.cpp).
  TensorData empty(const Shape& shape, DType dtype);
  TensorData full(const Shape& shape, Number value, DType dtype);
  TensorData arange(std::int64_t count);
  TensorData adopt(const TensorData& data);
  /// A contiguous copy here, wherever the data is.
  TensorData clone(const TensorData& data);
  /// `to` is a view of storage that nothing else uses yet.
  void copy(const TensorData& to, const TensorData& from);
  /// The same for storage that is in use. If it fails or is interrupted, `to` is as it was.
  void overwrite(const TensorData& to, const TensorData& from);
  /// The same for flat[places[i]] = values[i], where `flat` is a whole storage. The places are distinct and within it.
  void overwrite_at(const TensorData& flat, const TensorData& places, const TensorData& values);
  // These three return `x` itself if it needs no change.
  TensorData cast(const TensorData& x, DType dtype);
  TensorData contiguous(const TensorData& x);
  /// Undoes a broadcast from `shape` by summing.
  TensorData sum_to(const TensorData& x, const Shape& shape);

  // `fractions` is the type of a floating result if no operand is floating.
  TensorData map(MapOp op, const TensorData& x, DType fractions = DType::Float64);
  TensorData zip(ZipOp op, Operand a, Operand b, DType fractions = DType::Float64);
  TensorData where(const TensorData& condition, Operand a, Operand b, DType fractions = DType::Float64);
  TensorData reduce(ReduceOp op, const TensorData& x, int dim);
  TensorData argmax(const TensorData& x, int dim);
  TensorData matmul(const TensorData& a, const TensorData& b);
  TensorData gather(const TensorData& table, const TensorData& indices);
  TensorData scatter_add(const TensorData& values, const TensorData& indices, std::int64_t rows);
  /// As scatter_add, for indices that are known to be distinct and in range.
  TensorData scatter(const TensorData& values, const TensorData& indices, std::int64_t rows);
  /// The row-major positions at which a bool is true.
  TensorData nonzero(const TensorData& mask);
  TensorData dropout(const TensorData& x, double p, std::uint64_t key);

  // Composed from the above (composed.cpp), unless a backend has one kernel for the job. Arguments are checked already,
  // contiguous and not empty; "rows" run along the last dimension.

  /// Of scale * x, by rows. If causal, row i of n in each matrix leaves out its last n - 1 - i columns.
  virtual TensorData softmax(const TensorData& x, double scale, bool causal);
  virtual TensorData softmax_back(const TensorData& y, const TensorData& dy, double scale);

  struct RowLosses {
    TensorData losses;    ///< (rows, 1)
    TensorData log_sums;  ///< (rows, 1): the log of the sum of the exponentials.
  };
  virtual RowLosses cross_entropy(const TensorData& logits, const TensorData& labels);
  /// `grad` is that of the mean loss.
  virtual TensorData cross_entropy_back(const TensorData& logits, const TensorData& labels, const TensorData& log_sums,
                                        const TensorData& grad);

  struct Normalised {
    TensorData y;
    TensorData unit;   ///< Before weight and bias.
    TensorData scale;  ///< 1 / deviation, for each row.
  };
  virtual Normalised layer_norm(const TensorData& x, const TensorData& weight, const TensorData& bias, double eps);
  virtual TensorData layer_norm_back(const TensorData& dy, const TensorData& unit, const TensorData& scale,
                                     const TensorData& weight);

  /// Images (batch, channels, height, width) to (batch, channels, places in a window, windows).
  virtual TensorData im2col(const TensorData& images, const kernels::Window& window);
  /// The other way, adding where windows overlap.
  virtual TensorData col2im(const TensorData& columns, const kernels::Window& window);

  struct Pooled {
    TensorData y;
    TensorData winners;  ///< The place of each maximum in its window.
  };
  virtual Pooled max_pool(const TensorData& images, const kernels::Window& window);
  virtual TensorData max_pool_back(const TensorData& dy, const TensorData& winners, const kernels::Window& window);

  struct AdamState {
    TensorData value;
    TensorData exp_avg;
    TensorData exp_avg_sq;
  };
  virtual AdamState adam(const AdamState& before, const TensorData& grad, const kernels::AdamStep<double>& step);

  bool watching_for_nan = false;
  std::optional<NanSource> first_nan;

 protected:
  virtual std::shared_ptr<Storage> allocate(DType dtype, std::int64_t size) = 0;
  [[nodiscard]] virtual bool holds(const Storage& storage) const = 0;

  // No argument is empty. `out` is contiguous, but for a copy's. Inputs have any strides, are already broadcast, and
  // have the type of `out` unless the comment says otherwise.
  virtual void run_fill(const TensorData& out, Number value) = 0;
  virtual void run_arange(const TensorData& out) = 0;
  virtual void run_copy(const TensorData& out, const TensorData& x) = 0;  ///< Converts between any types.
  virtual void run_map(MapOp op, const TensorData& out, const TensorData& x) = 0;
  /// The operands are of type `dtype`, and a comparison's `out` is bool.
  virtual void run_zip(ZipOp op, DType dtype, const TensorData& out, const Operand& a, const Operand& b) = 0;
  virtual void run_where(const TensorData& out, const TensorData& mask, const Operand& a, const Operand& b) = 0;
  virtual void run_reduce(ReduceOp op, const TensorData& out, const TensorData& x, int dim) = 0;
  virtual void run_argmax(const TensorData& out, const TensorData& x, int dim) = 0;  ///< Numbers to Int64.
  virtual void run_matmul(const TensorData& out, const TensorData& a, const TensorData& b) = 0;
  // The inputs of the rest are contiguous, and tables and values are 2-D.
  virtual void run_gather(const TensorData& out, const TensorData& table, const TensorData& indices) = 0;
  virtual void run_scatter(const TensorData& out, const TensorData& values, const TensorData& indices) = 0;
  virtual void run_scatter_add(const TensorData& out, const TensorData& values, const TensorData& indices) = 0;
  virtual TensorData run_nonzero(const TensorData& mask) = 0;
  virtual void run_dropout(const TensorData& out, const TensorData& x, const kernels::DropoutMask& mask) = 0;

  /// The same values with each matrix row-major. One that is broadcast over the batch is copied once.
  TensorData dense_matrices(const TensorData& x);

  /// While watching, remembers `kernel` if it is the first whose result holds a NaN.
  void look_for_nan(std::string_view kernel, const TensorData& result);

 private:
  /// Converts an operand's data, and broadcasts it.
  void fit(Operand& operand, DType dtype, const Shape& shape);
  /// The end of every primitive: the NaN watch.
  TensorData finish(std::string_view primitive, const TensorData& out);
};

}  // namespace warpglass
