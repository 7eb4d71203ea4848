// Launches for a user's own kernels. Their signatures are simple, so operands are first copied into shape if need be.
#include "tensor/device/simt_engine.h"

namespace warpglass {
namespace {

/// So that a kernel may use 16-byte loads.
TensorData on_quad(Engine& engine, const TensorData& x) { return x.offset() % 4 == 0 ? x : engine.map(MapOp::Id, x); }

std::uint64_t address_of_matrix(const TensorData& x, std::int64_t matrix) {
  return address_of(x) + sizeof(float) * offset_at(leading(x.shape(), 2), leading(x.strides(), 2), matrix);
}

}  // namespace

OwnKernel* SimtEngine::own_kernel(const std::string& op, DType dtype) {
  const auto found = own_kernels_.find(op);
  return found == own_kernels_.end() || dtype != DType::Float32 ? nullptr : &found->second;
}

void SimtEngine::launch_own(const OwnCall& call, const TensorData& out, std::initializer_list<TensorData> inputs) {
  std::vector<std::uint64_t> arrays{address_of(out)};
  for (const TensorData& input : inputs) arrays.push_back(address_of(input));
  own_kernel(std::string(call.op))->launch(call, arrays);
  look_for_nan(call.kernel(), out);
}

void SimtEngine::own_map(MapOp op, const TensorData& out, const TensorData& x) {
  launch_own({"map", info_of(op).name, {out.size()}}, out, {contiguous(on_quad(*this, x))});
}

void SimtEngine::own_zip(ZipOp op, const TensorData& out, const Operand& given_a, const Operand& given_b) {
  const auto array_of = [&](const Operand& operand) {
    return operand.data ? on_quad(*this, *operand.data)
                        : full({1}, operand.number, out.dtype()).broadcast_to(out.shape());
  };
  TensorData a = array_of(given_a);
  TensorData b = array_of(given_b);
  const auto collapsed = [&] { return collapse<2>({out.shape(), {a.strides(), b.strides()}}); };
  if (collapsed().shape.size() > 2) {
    a = contiguous(a);
    b = contiguous(b);
  }
  const auto [shape, strides] = collapsed();
  const bool one_row = shape.size() == 1;
  launch_own({"zip",
              info_of(op).name,
              {one_row ? 1 : shape.front(), shape.back(), one_row ? 0 : strides[0].front(), strides[0].back(),
               one_row ? 0 : strides[1].front(), strides[1].back()}},
             out, {a, b});
}

void SimtEngine::own_reduce(ReduceOp op, const TensorData& out, const TensorData& x, int dim) {
  const std::int64_t outer = element_count(leading(x.shape(), x.rank() - dim));
  launch_own({"reduce", info_of(op).name, {outer, x.size(dim), out.size() / outer}}, out,
             {contiguous(on_quad(*this, x))});
}

void SimtEngine::own_matmul(const TensorData& out, const TensorData& given_a, const TensorData& given_b) {
  const TensorData a = dense_matrices(on_quad(*this, given_a));
  const TensorData b = dense_matrices(on_quad(*this, given_b));
  const OwnCall call{"matmul", "", {a.size(-2), b.size(-1), a.size(-1)}};
  for (std::int64_t matrix = 0; matrix < element_count(leading(out.shape(), 2)); ++matrix) {
    own_kernel("matmul")->launch(
        call, {address_of_matrix(out, matrix), address_of_matrix(a, matrix), address_of_matrix(b, matrix)});
  }
  look_for_nan(call.kernel(), out);
}

}  // namespace warpglass
