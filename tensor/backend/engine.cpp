#include "tensor/backend/engine.h"

#include <algorithm>

#include "simt/core/error.h"
#include "tensor/backend/labels.h"
#include "tensor/storage/shape.h"

namespace warpglass {
namespace {

/// Arithmetic on integers is rare, so it is done in float64, which is exact up to 2^53, and needs no kernels of its
/// own.
DType working_type(DType dtype) { return dtype == DType::Int64 ? DType::Float64 : dtype; }

DType result_type(MapOp op, DType dtype) {
  return op == MapOp::Id || op == MapOp::Neg || op == MapOp::Relu ? dtype : working_type(dtype);
}

DType result_type(ZipOp op, const Operand& a, const Operand& b) {
  const auto type_of = [](const Operand& x) { return x.data ? x.data->dtype() : DType::Int64; };
  const auto whole = [](double number) { return std::isfinite(number) && number == std::trunc(number); };
  const DType dtype = promoted(type_of(a), type_of(b));
  const bool stays_whole = op != ZipOp::Div && op != ZipOp::Pow && whole(a.number) && whole(b.number);
  return stays_whole ? dtype : working_type(dtype);
}

Storage::Bounds bounds_of(const std::vector<std::int64_t>& values) {
  const auto [low, high] = std::ranges::minmax(values);
  return {low, high};
}

[[noreturn]] void fail_on_empty_maximum(std::string_view op, const TensorData& x, int dim) {
  fail(ErrorKind::Input, "{}: dimension {} of shape {} is empty, so it has no maximum", op, dim, to_string(x.shape()));
}

}  // namespace

DType promoted(DType a, DType b) {
  if (a == DType::Int64 || b == DType::Int64) return a == DType::Int64 ? b : a;
  return a == b ? a : DType::Float64;
}

void check_indices(std::string_view op, const TensorData& indices, std::int64_t limit) {
  if (indices.dtype() != DType::Int64) {
    fail(ErrorKind::Input, "{}: indices must be int64, not {}", op, to_string(indices.dtype()));
  }
  if (const auto& known = indices.storage()->bounds; known && known->low >= 0 && known->high < limit) return;
  const std::vector<std::int64_t> values = indices.to_vector<std::int64_t>();
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (values[i] >= 0 && values[i] < limit) continue;
    fail(ErrorKind::Input, "{}: index {} at position {} is outside 0 to {}", op, values[i], i, limit - 1);
  }
}

void Engine::look_for_nan(std::string_view kernel, const TensorData& result) {
  if (!watching_for_nan || first_nan || result.dtype() == DType::Int64 || !result.is_contiguous()) return;
  const bool found = with_float_type(result.dtype(), [&]<class T>(T) {
    int any = 0;  // With no early exit, the loop vectorises.
    for (const T value : std::span(first_element<T>(result), result.size())) any |= static_cast<int>(std::isnan(value));
    return any != 0;
  });
  const simt::Label& label = current_label();
  if (found) first_nan = NanSource{std::string(kernel), label.op, label.module, label.phase};
}

TensorData Engine::finish(std::string_view primitive, const TensorData& out, DType dtype) {
  if (!out.storage()->device_address()) look_for_nan(primitive, out);  // A device looks after each of its launches.
  return cast(out, dtype);
}

TensorData Engine::empty(const Shape& shape, DType dtype) {
  return {allocate(dtype, element_count(shape)), shape, row_major_strides(shape)};
}

TensorData Engine::full(const Shape& shape, double value, DType dtype) {
  TensorData out = empty(shape, dtype);
  if (out.size() > 0) run_fill(out, value);
  return out;
}

TensorData Engine::arange(std::int64_t count) {
  TensorData out = empty({count}, DType::Int64);
  if (count > 0) run_arange(out);
  out.storage()->bounds = {0, count - 1};
  return out;
}

TensorData Engine::adopt(const TensorData& data) {
  if (holds(*data.storage())) return data;
  TensorData out = empty(data.shape(), data.dtype());
  if (out.size() == 0) return out;
  if (data.dtype() == DType::Int64) {
    const std::vector<std::int64_t> values = data.to_vector<std::int64_t>();
    out.storage()->write(std::as_bytes(std::span(values)));
    out.storage()->bounds = bounds_of(values);
  } else {
    out.storage()->write(data.to_bytes());
  }
  return out;
}

void Engine::copy(const TensorData& to, const TensorData& from) {
  if (to.size() > 0) run_copy(to, from.broadcast_to(to.shape()));
}

TensorData Engine::cast(const TensorData& x, DType dtype) {
  if (x.dtype() == dtype) return x;
  TensorData out = empty(x.shape(), dtype);
  copy(out, x);
  return out;
}

TensorData Engine::contiguous(const TensorData& x) { return x.is_contiguous() ? x : map(MapOp::Id, x); }

TensorData Engine::dense_matrices(const TensorData& x) {
  TensorData distinct = x;
  for (int dim = 0; dim < x.rank() - 2; ++dim) {
    if (x.strides()[dim] == 0) distinct = distinct.slice(dim, 0, 1);
  }
  return contiguous(distinct).broadcast_to(x.shape());
}

TensorData Engine::sum_to(const TensorData& x, const Shape& shape) {
  if (x.shape() == shape) return x;
  if (x.size() == 0) return full(shape, 0, x.dtype());
  // The result's strides are 0 along what is summed. Collapsing merges such neighbours, to be summed in one go.
  Strides result_strides(x.rank() - shape.size(), 0);
  for (std::size_t dim = 0; const std::int64_t stride : row_major_strides(shape)) {
    result_strides.push_back(shape[dim++] == 1 ? 0 : stride);
  }
  const Walk<2> walk = collapse<2>({x.shape(), {x.strides(), result_strides}});
  TensorData sums(x.storage(), walk.shape, walk.strides[0], x.offset());
  for (int dim = sums.rank() - 1; dim >= 0; --dim) {
    if (walk.strides[1][dim] == 0) sums = reduce(ReduceOp::Sum, sums, dim);
  }
  return contiguous(sums).view(shape);
}

TensorData Engine::map(MapOp op, const TensorData& x) {
  if (op == MapOp::Id) {
    TensorData out = empty(x.shape(), x.dtype());
    copy(out, x);
    out.storage()->bounds = x.storage()->bounds;
    return out;
  }
  const TensorData out = empty(x.shape(), working_type(x.dtype()));
  if (out.size() > 0) run_map(op, out, cast(x, out.dtype()));
  return finish(names_of(op).name, out, result_type(op, x.dtype()));
}

TensorData Engine::zip(ZipOp op, Operand a, Operand b) {
  const Shape shape_a = a.data ? a.data->shape() : Shape{1};
  const Shape shape_b = b.data ? b.data->shape() : Shape{1};
  const std::optional<Shape> shape = broadcast_shapes(shape_a, shape_b);
  if (!shape) {
    fail(ErrorKind::Input, "{}: shapes {} and {} do not broadcast", names_of(op).name, to_string(shape_a),
         to_string(shape_b));
  }
  const DType dtype = result_type(op, a, b);
  const TensorData out = empty(*shape, working_type(dtype));
  for (Operand* side : {&a, &b}) {
    if (side->data) side->data = cast(*side->data, out.dtype()).broadcast_to(*shape);
  }
  if (out.size() > 0) run_zip(op, out, a, b);
  return finish(names_of(op).name, out, dtype);
}

TensorData Engine::reduce(ReduceOp op, const TensorData& x, int dim) {
  dim = resolve_dim(names_of(op).name, x.shape(), dim);
  const Shape shape = with_length(x.shape(), dim, 1);
  if (op == ReduceOp::Max && x.size(dim) == 0) fail_on_empty_maximum("max", x, dim);
  if (x.size() == 0) return full(shape, 0, x.dtype());
  const TensorData out = empty(shape, working_type(x.dtype()));
  run_reduce(op, out, cast(x, out.dtype()), dim);
  return finish(names_of(op).name, out, x.dtype());
}

TensorData Engine::argmax(const TensorData& x, int dim) {
  dim = resolve_dim("argmax", x.shape(), dim);
  if (x.size(dim) == 0) fail_on_empty_maximum("argmax", x, dim);
  TensorData out = empty(with_length(x.shape(), dim, 1), DType::Int64);
  if (out.size() > 0) run_argmax(out, cast(x, working_type(x.dtype())), dim);
  out.storage()->bounds = {0, x.size(dim) - 1};
  return out;
}

TensorData Engine::matmul(const TensorData& a, const TensorData& b) {
  const auto refuse = [&](std::string_view why) {
    fail(ErrorKind::Input, "matmul: cannot multiply shapes {} and {}: {}", to_string(a.shape()), to_string(b.shape()),
         why);
  };
  if (a.rank() < 2 || b.rank() < 2) refuse("each needs two dimensions or more");
  const std::int64_t depth = a.size(-1);
  if (depth != b.size(-2)) refuse(fmt::format("{} columns meet {} rows", depth, b.size(-2)));
  const std::optional<Shape> batch = broadcast_shapes(leading(a.shape(), 2), leading(b.shape(), 2));
  if (!batch) refuse("their batches do not broadcast");

  const DType dtype = promoted(a.dtype(), b.dtype());
  const Shape shape = joined(batch.value(), {a.size(-2), b.size(-1)});
  if (a.size() == 0 || b.size() == 0) return full(shape, 0, dtype);
  const TensorData out = empty(shape, working_type(dtype));
  run_matmul(out, cast(a, out.dtype()).broadcast_to(with_length(shape, -1, depth)),
             cast(b, out.dtype()).broadcast_to(with_length(shape, -2, depth)));
  return finish("matmul", out, dtype);
}

TensorData Engine::gather(const TensorData& table, const TensorData& indices) {
  check_indices("gather", indices, table.size(0));
  const TensorData out =
      empty(joined(indices.shape(), {table.shape().begin() + 1, table.shape().end()}), table.dtype());
  if (out.size() > 0) {
    run_gather(out.view({indices.size(), -1}), contiguous(table).view({table.size(0), -1}), contiguous(indices));
  }
  out.storage()->bounds = table.storage()->bounds;
  return finish("gather", out, out.dtype());
}

TensorData Engine::scatter_add(const TensorData& values, const TensorData& indices, std::int64_t rows) {
  if (values.rank() < indices.rank() || leading(values.shape(), values.rank() - indices.rank()) != indices.shape()) {
    fail(ErrorKind::Input, "scatter_add: the shape of the values, {}, must begin with that of the indices, {}",
         to_string(values.shape()), to_string(indices.shape()));
  }
  check_indices("scatter_add", indices, rows);
  const Shape row(values.shape().begin() + indices.rank(), values.shape().end());
  const TensorData out = full(joined({rows}, row), 0, working_type(values.dtype()));
  if (values.size() > 0) {
    run_scatter_add(out.view({rows, -1}), contiguous(cast(values, out.dtype())).view({indices.size(), -1}),
                    contiguous(indices));
  }
  return finish("scatter_add", out, values.dtype());
}

TensorData Engine::dropout(const TensorData& x, double p, std::uint64_t key) {
  const TensorData out = empty(x.shape(), x.dtype());
  if (out.size() > 0) run_dropout(out, contiguous(x), {key, static_cast<unsigned>(p * 0x1p32), 1 / (1 - p)});
  return finish("dropout", out, out.dtype());
}

}  // namespace warpglass
