#include "simt/ptx/initializer.h"

#include <bit>

#include "simt/ptx/constant.h"
#include "simt/ptx/limits.h"
#include "simt/ptx/linker.h"

namespace warpglass::simt::ptx {
namespace {

constexpr std::uint64_t kAddressBytes = 8;

class InitializerParser {
 public:
  InitializerParser(Lexer& lexer, Variable& variable) : lexer_(lexer), variable_(variable) {}

  void parse(Shape& shape) {
    strides_.assign(shape.size(), size_of(variable_.type));
    for (std::size_t level = shape.size(); level > 1; --level) {
      strides_[level - 2] = strides_[level - 1] * shape[level - 1];
    }
    if (shape.empty()) {
      value(0);
    } else {
      const std::uint64_t count = list(shape, 0, 0);
      if (shape[0] == 0) shape[0] = count;
    }
    if (next_address_byte_ != 0) partial_address();
  }

 private:
  std::uint64_t list(const Shape& shape, std::size_t level, std::uint64_t offset) {
    lexer_.expect("{");
    std::uint64_t count = 0;
    if (lexer_.accept("}")) return count;
    do {
      if ((shape[level] != 0 && count == shape[level]) || offset > kMaxGlobalBytes) {
        lexer_.malformed(lexer_.peek().line, "too many values for '{}'", variable_.name);
      }
      if (level + 1 < shape.size()) {
        list(shape, level + 1, offset);
      } else {
        value(offset);
      }
      offset += strides_[level];
      ++count;
    } while (lexer_.accept(","));
    lexer_.expect("}");
    return count;
  }

  void value(std::uint64_t offset) {
    line_ = lexer_.peek().line;
    if (is_symbol(lexer_.peek())) {
      if (size_of(variable_.type) != kAddressBytes) partial_address();
      variable_.relocations.push_back(address(offset));
      store(offset, 0);
    } else if (size_of(variable_.type) == 1 && lexer_.at(Token::Kind::Number) && lexer_.peek().text[0] == '0' &&
               lexer_.peek_second().text == "(") {
      store(offset, masked_byte(offset));
    } else {
      store(offset, encode(parse_expression(lexer_)));
    }
  }

  // name+8, or generic(name)+8
  Relocation address(std::uint64_t offset) {
    const bool generic = lexer_.at("generic") && lexer_.peek_second().text == "(";
    if (generic) lexer_.skip_past("(");
    Operand target = unresolved(lexer_.expect_name("a variable or function").text);
    if (generic) lexer_.expect(")");
    target.value = parse_offset(lexer_);
    return {offset, std::move(target), generic};
  }

  // 0xFF00(x) is byte 1 of x. Compilers spell an unaligned address as eight of these.
  std::uint64_t masked_byte(std::uint64_t offset) {
    const std::uint64_t mask = parse_literal(lexer_).bits;
    const auto byte = static_cast<std::uint64_t>(std::countr_zero(mask)) / 8 % kAddressBytes;
    if (mask != std::uint64_t{0xFF} << (8 * byte)) lexer_.malformed(line_, "a mask must select one whole byte");
    lexer_.expect("(");
    std::uint64_t bits = 0;
    if (is_symbol(lexer_.peek())) {
      add_address_byte(address(offset - byte), byte);
    } else {
      bits = static_cast<std::uint64_t>(parse_integer(lexer_, "a masked value")) >> (8 * byte);
    }
    lexer_.expect(")");
    return bits;
  }

  void add_address_byte(const Relocation& part, std::uint64_t byte) {
    if (byte != next_address_byte_) partial_address();
    next_address_byte_ = (byte + 1) % kAddressBytes;
    if (byte == 0) variable_.relocations.push_back(part);
    const Relocation& whole = variable_.relocations.back();
    if (part.offset != whole.offset || part.generic != whole.generic || part.target.name != whole.target.name ||
        part.target.value != whole.target.value) {
      partial_address();
    }
  }

  [[noreturn]] void partial_address() const {
    lexer_.unsupported(line_, "'{}' holds part of an address; only all 8 bytes are supported", variable_.name);
  }

  [[nodiscard]] std::uint64_t encode(Constant constant) const {
    const Type type = variable_.type;
    if (constant.is_integer() && !is_float(type)) return constant.bits;
    if (type == Type::F32 || type == Type::B32) {
      if (constant.kind == Constant::Kind::Float32) return constant.bits;
      return std::bit_cast<std::uint32_t>(static_cast<float>(constant.as_double()));
    }
    if (type == Type::F64 || type == Type::B64) {
      // Like ptxas, this does not widen a 0f literal.
      return constant.is_integer() ? std::bit_cast<std::uint64_t>(constant.as_double()) : constant.bits;
    }
    lexer_.malformed(line_, "this value cannot initialize '{}', of type .{}", variable_.name, to_string(type));
  }

  void store(std::uint64_t offset, std::uint64_t bits) {
    std::vector<std::byte>& bytes = variable_.initializer;
    // The specification fills short rows with zeros, as C does, but ptxas closes the gap. Either choice would mislead.
    if (offset != bytes.size())
      lexer_.unsupported(line_, "values follow a short row of '{}'; write out its zeros", variable_.name);
    for (unsigned i = 0; i < size_of(variable_.type); ++i) bytes.push_back(static_cast<std::byte>(bits >> (8 * i)));
  }

  Lexer& lexer_;
  Variable& variable_;
  std::vector<std::uint64_t> strides_;  // In bytes, for each level of braces.
  std::uint64_t next_address_byte_ = 0;
  int line_ = 0;
};

}  // namespace

void parse_initializer(Lexer& lexer, Variable& variable, Shape& shape) {
  InitializerParser(lexer, variable).parse(shape);
}

}  // namespace warpglass::simt::ptx
