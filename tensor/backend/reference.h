#pragma once

#include "tensor/backend/engine.h"

namespace warpglass {

/// Every primitive as the plainest loop that computes it. Sums are kept in float64.
class ReferenceEngine : public Engine {
 public:
  [[nodiscard]] std::string_view name() const override { return "reference"; }

 protected:
  std::shared_ptr<Storage> allocate(DType dtype, std::int64_t size) override { return host_storage(dtype, size); }
  [[nodiscard]] bool holds(const Storage& storage) const override { return !storage.device_address(); }

  void run_fill(const TensorData& out, double value) override;
  void run_arange(const TensorData& out) override;
  void run_copy(const TensorData& out, const TensorData& x) override;
  void run_map(MapOp op, const TensorData& out, const TensorData& x) override;
  void run_zip(ZipOp op, const TensorData& out, const Operand& a, const Operand& b) override;
  void run_reduce(ReduceOp op, const TensorData& out, const TensorData& x, int dim) override;
  void run_argmax(const TensorData& out, const TensorData& x, int dim) override;
  void run_matmul(const TensorData& out, const TensorData& a, const TensorData& b) override;
  void run_gather(const TensorData& out, const TensorData& table, const TensorData& indices) override;
  void run_scatter_add(const TensorData& out, const TensorData& values, const TensorData& indices) override;
  void run_dropout(const TensorData& out, const TensorData& x, const kernels::DropoutMask& mask) override;

  /// A number becomes one element, broadcast to the shape of `out`.
  TensorData as_data(const Operand& operand, const TensorData& out);
};

}  // namespace warpglass
