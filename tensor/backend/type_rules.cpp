#include "tensor/backend/type_rules.h"

#include "simt/base/error.h"

namespace warpglass {

DType common_type(const Operand& a, const Operand& b, DType fractions) {
  const auto type_of = [](const Operand& x) { return x.data ? x.data->dtype() : DType::Bool; };
  const DType dtype = promoted(type_of(a), type_of(b));
  const DTypeKind numbers = std::max(a.number.kind(), b.number.kind());
  if (numbers <= kind_of(dtype)) return dtype;
  return numbers == DTypeKind::Floating ? fractions : DType::Int64;
}

DType working_type(const OpInfo& op, DType dtype, DType fractions) {
  for (const DType candidate : {dtype, promoted(dtype, DType::Int64), fractions}) {
    if (includes(op.domain, candidate)) return candidate;
  }
  fail(ErrorKind::Input, "{}: needs bool or int64, not {}", op.name, to_string(dtype));
}

}  // namespace warpglass
