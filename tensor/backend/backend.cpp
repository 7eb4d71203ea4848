#include "warpglass/backend.h"

#include "simt/base/error.h"
#include "tensor/backend/engine.h"
#include "tensor/backend/labels.h"

namespace warpglass {
namespace {

template <class Op>
Op op_named(std::string_view family, std::span<const OpInfo> table, std::string_view name) {
  std::string known;
  for (std::size_t i = 0; i < table.size(); ++i) {
    if (table[i].name == name) return static_cast<Op>(i);
    known += fmt::format("{}{}", i == 0 ? "" : ", ", table[i].name);
  }
  fail(ErrorKind::Input, "{} has no op \"{}\"; it has {}", family, name, known);
}

}  // namespace

std::string_view Backend::name() const { return engine_->name(); }

Backend::Map Backend::map(std::string_view op) const {
  return [engine = engine_, which = op_named<MapOp>("map", kMapOps, op)](const TensorData& x) {
    const OpScope scope(info_of(which).name);
    return engine->map(which, engine->adopt(x));
  };
}

Backend::Zip Backend::zip(std::string_view op) const {
  return [engine = engine_, which = op_named<ZipOp>("zip", kZipOps, op)](const TensorData& a, const TensorData& b) {
    const OpScope scope(info_of(which).name);
    const TensorData left = engine->adopt(a);
    return engine->zip(which, left, engine->adopt(b));
  };
}

Backend::Reduce Backend::reduce(std::string_view op) const {
  return [engine = engine_, which = op_named<ReduceOp>("reduce", kReduceOps, op)](const TensorData& x, int dim) {
    const OpScope scope(info_of(which).name);
    return engine->reduce(which, engine->adopt(x), dim);
  };
}

TensorData Backend::matmul(const TensorData& a, const TensorData& b) const {
  const OpScope scope("matmul");
  const TensorData left = adopt(a);
  return engine_->matmul(left, adopt(b));
}

TensorData Backend::gather(const TensorData& table, const TensorData& indices) const {
  const OpScope scope("gather");
  const TensorData rows = adopt(table);
  return engine_->gather(rows, adopt(indices));
}

TensorData Backend::scatter_add(const TensorData& values, const TensorData& indices, std::int64_t rows) const {
  const OpScope scope("scatter_add");
  const TensorData addends = adopt(values);
  return engine_->scatter_add(addends, adopt(indices), rows);
}

TensorData Backend::empty(const Shape& shape, DType dtype) const { return engine_->empty(shape, dtype); }
TensorData Backend::adopt(const TensorData& data) const { return engine_->adopt(data); }
std::optional<simt::Device> Backend::device() const { return engine_->device(); }
MemoryUse Backend::memory() const { return engine_->memory(); }

void Backend::watch_for_nan(bool on) const {
  engine_->watching_for_nan = on;
  engine_->first_nan.reset();
}

std::optional<NanSource> Backend::first_nan() const { return engine_->first_nan; }

}  // namespace warpglass
