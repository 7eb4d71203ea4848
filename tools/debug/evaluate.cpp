#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "simt/base/error.h"
#include "simt/base/text.h"
#include "simt/isa/narrow_float.h"
#include "tools/debug/expression.h"

namespace warpglass::debug {
namespace {

using Is = DataType::Kind;

std::uint64_t raw_bits(const Thread& thread, const Value& value) {
  if (!value.type->is_scalar()) fail(ErrorKind::Input, "a number or a pointer is needed, not a {}", value.type->name);
  std::uint64_t bits = 0;
  std::memcpy(&bits, thread.bytes_of(value).data(), value.type->bytes);
  return bits;
}

Value real_value(const DataType& type, double real) {
  if (type.bytes == sizeof(double)) return value_of_bits(type, std::bit_cast<std::uint64_t>(real));
  if (type.bytes == sizeof(float)) return value_of_bits(type, std::bit_cast<std::uint32_t>(static_cast<float>(real)));
  return value_of_bits(type,
                       type.name == kBfloatName ? simt::isa::Bfloat::narrow(real) : simt::isa::Half::narrow(real));
}

Value boolean(bool holds) { return value_of_bits(builtin_type("bool"), holds ? 1 : 0); }

bool points(const Value& value) { return value.type->kind == Is::Pointer || value.type->kind == Is::Array; }

/// C's usual arithmetic conversions.
const DataType& common_type(const DataType& a, const DataType& b) {
  if (a.kind == Is::Float || b.kind == Is::Float) {
    const auto is_double = [](const DataType& type) { return type.kind == Is::Float && type.bytes == sizeof(double); };
    return builtin_type(is_double(a) || is_double(b) ? "double" : "float");
  }
  if (!a.is_integer() || !b.is_integer()) return builtin_type("size_t");
  const std::uint64_t bytes = std::max({a.bytes, b.bytes, sizeof(int)});
  const auto is_unsigned = [&](const DataType& type) { return type.kind == Is::Unsigned && type.bytes == bytes; };
  return integer_type(!is_unsigned(a) && !is_unsigned(b), bytes);
}

Value element_of(const Thread& thread, const Value& base, std::uint64_t index) {
  if (!points(base) || base.type->target->kind == Is::Void) {
    fail(ErrorKind::Input, "a {} points to nothing; cast it, as in (float*)p", base.type->name);
  }
  const DataType& element = *base.type->target;
  if (base.type->kind == Is::Array) return part_of(base, element, index * element.bytes);
  return {.type = &element, .address = integer_of(thread, base) + index * element.bytes};
}

std::uint64_t address_in_memory(const Value& value) {
  if (!value.address) fail(ErrorKind::Input, "that value does not lie in memory");
  return *value.address;
}

std::optional<Value> compared(std::string_view op, auto a, auto b) {
  if (op == "==") return boolean(a == b);
  if (op == "!=") return boolean(a != b);
  if (op == "<") return boolean(a < b);
  if (op == "<=") return boolean(a <= b);
  if (op == ">") return boolean(a > b);
  if (op == ">=") return boolean(a >= b);
  return std::nullopt;
}

Value real_arithmetic(std::string_view op, const DataType& type, double a, double b) {
  if (auto truth = compared(op, a, b)) return *truth;
  if (op.find_first_of("+-*/") != 0) fail(ErrorKind::Input, "'{}' needs whole numbers", op);
  return real_value(type, op == "+" ? a + b : op == "-" ? a - b : op == "*" ? a * b : a / b);
}

Value whole_arithmetic(std::string_view op, const DataType& type, std::uint64_t a, std::uint64_t b) {
  const bool is_signed = type.kind == Is::Signed;
  const auto signed_a = static_cast<std::int64_t>(a);
  const auto signed_b = static_cast<std::int64_t>(b);
  if (auto truth = is_signed ? compared(op, signed_a, signed_b) : compared(op, a, b)) return *truth;
  const auto result = [&](std::uint64_t bits) { return value_of_bits(type, bits); };
  switch (op.front()) {
    case '+': return result(a + b);
    case '-': return result(a - b);
    case '*': return result(a * b);
    case '&': return result(a & b);
    case '|': return result(a | b);
    case '^': return result(a ^ b);
    case '<': return result(b < 64 ? a << b : 0);
    case '>': return result(is_signed ? signed_a >> std::min<std::uint64_t>(b, 63) : b < 64 ? a >> b : 0);
    default: break;
  }
  if (b == 0) fail(ErrorKind::Input, "division by zero");
  if (is_signed && signed_b == -1) return result(op == "/" ? -a : 0);
  if (is_signed) return result(op == "/" ? signed_a / signed_b : signed_a % signed_b);
  return result(op == "/" ? a / b : a % b);
}

Value pointer_arithmetic(const Thread& thread, std::string_view op, const Value& a, const Value& b) {
  if (!points(a) && op == "-") fail(ErrorKind::Input, "a pointer cannot be taken from a number");
  if (!points(a)) return pointer_arithmetic(thread, op, b, a);
  const auto stride = static_cast<std::int64_t>(std::max<std::uint64_t>(a.type->target->bytes, 1));
  const std::uint64_t from = integer_of(thread, a);
  const std::uint64_t other = integer_of(thread, b);
  if (!points(b)) return value_of_bits(pointer_to(*a.type->target), from + (op == "+" ? other : -other) * stride);
  if (op == "+") fail(ErrorKind::Input, "two pointers cannot be added");
  return value_of_bits(builtin_type("long"), static_cast<std::int64_t>(from - other) / stride);
}

Value binary_value(const Thread& thread, std::string_view op, const Value& a, const Value& b) {
  if (op == "[]") return element_of(thread, a, integer_of(thread, b));
  if (op == "@") {
    const std::uint64_t count = integer_of(thread, b);
    if (count == 0 || count > UINT32_MAX) fail(ErrorKind::Input, "the count after '@' must be positive");
    return {.type = &array_of(*a.type, count), .address = address_in_memory(a)};
  }
  if ((op == "+" || op == "-") && (points(a) || points(b))) return pointer_arithmetic(thread, op, a, b);
  const bool shifts = op == "<<" || op == ">>";
  const DataType& type = common_type(*a.type, shifts ? *a.type : *b.type);
  const Value left = converted(thread, a, type);
  const Value right = converted(thread, b, type);
  if (type.kind == Is::Float) return real_arithmetic(op, type, real_of(thread, left), real_of(thread, right));
  return whole_arithmetic(op, type, integer_of(thread, left), integer_of(thread, right));
}

Value unary_value(const Thread& thread, std::string_view op, const Value& value) {
  if (op == "sizeof") return value_of_bits(builtin_type("size_t"), value.type->bytes);
  if (op == "*") return element_of(thread, value, 0);
  if (op == "&") return value_of_bits(pointer_to(*value.type), address_in_memory(value));
  if (op == "!") return boolean(!truth_of(thread, value));
  return binary_value(thread, op == "~" ? "^" : "*", value, value_of_bits(builtin_type("int"), op == "+" ? 1 : -1));
}

const DataType& named_type(const Thread& thread, std::string_view text) {
  text = trim(text);
  if (text.ends_with('*')) return pointer_to(named_type(thread, text.substr(0, text.size() - 1)));
  for (const std::string_view word : {"const ", "volatile ", "struct "}) {
    if (text.starts_with(word)) return named_type(thread, text.substr(word.size()));
  }
  const DataType* type = thread.find_type(text);
  if (type == nullptr) fail(ErrorKind::Input, "no type '{}' is known here", text);
  return *type;
}

Value named_member(const Thread& thread, const Value& value, const std::string& name) {
  const Value record = points(value) ? element_of(thread, value, 0) : value;
  if (auto member = find_member(thread, record, name)) return *member;
  fail(ErrorKind::Input, "a {} has no member '{}'", record.type->name, name);
}

}  // namespace

std::uint64_t integer_of(const Thread& thread, const Value& value) {
  if (value.type->kind == Is::Array) return address_in_memory(value);
  if (value.type->kind == Is::Float) {
    const double real = real_of(thread, value);
    return std::isnan(real) ? 0 : static_cast<std::int64_t>(std::clamp(real, -0x1p63, std::nextafter(0x1p63, 0)));
  }
  const std::uint64_t bits = raw_bits(thread, value);
  const unsigned unused = 64 - 8 * value.type->bytes;
  return value.type->kind == Is::Signed ? static_cast<std::int64_t>(bits << unused) >> unused : bits;
}

double real_of(const Thread& thread, const Value& value) {
  if (value.type->kind == Is::Signed) return static_cast<double>(static_cast<std::int64_t>(integer_of(thread, value)));
  if (value.type->kind != Is::Float) return static_cast<double>(integer_of(thread, value));
  const std::uint64_t bits = raw_bits(thread, value);
  if (value.type->bytes == sizeof(double)) return std::bit_cast<double>(bits);
  if (value.type->bytes == sizeof(float)) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  return value.type->name == kBfloatName ? simt::isa::Bfloat::widen(bits) : simt::isa::Half::widen(bits);
}

bool truth_of(const Thread& thread, const Value& value) { return real_of(thread, value) != 0; }

Value converted(const Thread& thread, const Value& value, const DataType& type) {
  if (value.type == &type) return value;
  if (!type.is_scalar()) fail(ErrorKind::Input, "a {} cannot become a {}", value.type->name, type.name);
  if (type.kind == Is::Bool) return boolean(truth_of(thread, value));
  return type.kind == Is::Float ? real_value(type, real_of(thread, value))
                                : value_of_bits(type, integer_of(thread, value));
}

Value evaluate(const Expression& expression, const Thread& thread) {
  const auto operand = [&](std::size_t index) { return evaluate(expression.operands[index], thread); };
  const auto holds = [&](std::size_t index) { return truth_of(thread, operand(index)); };
  const std::string& text = expression.text;
  switch (expression.kind) {
    case Expression::Kind::Literal: return expression.literal;
    case Expression::Kind::Name: return thread.lookup(text);
    case Expression::Kind::Member: return named_member(thread, operand(0), text);
    case Expression::Kind::Cast: return converted(thread, operand(0), named_type(thread, text));
    case Expression::Kind::Unary: return unary_value(thread, text, operand(0));
    case Expression::Kind::Choice: return operand(holds(0) ? 1 : 2);
    case Expression::Kind::Binary: break;
  }
  if (text == "&&") return boolean(holds(0) && holds(1));
  if (text == "||") return boolean(holds(0) || holds(1));
  const Value left = operand(0);
  return binary_value(thread, text, left, operand(1));
}

}  // namespace warpglass::debug
