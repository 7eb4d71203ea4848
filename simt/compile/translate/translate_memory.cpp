// Loads, stores and atomics.
#include <utility>

#include "simt/compile/translate/statement.h"

namespace warpglass::simt::lower {
namespace {

using OperandKind = ptx::Operand::Kind;

constexpr unsigned kWidestAccess = 16;

struct Data {
  Type type;
  std::span<const ptx::Operand> elements;
  unsigned bytes;
};

Data take_data(Statement& statement, const ptx::Operand& operand) {
  const auto vector = statement.take_one_of({"v2", "v4", "v8"});
  const std::size_t count = vector ? vector->back() - '0' : 1;
  const Type type = statement.take_type();
  statement.expect_no_more_modifiers();
  const std::span elements = elements_of(operand);
  if (elements.size() != count || type == Type::Pred) statement.malformed("the data does not match the type");
  const auto bytes = static_cast<unsigned>(count * size_of(type));
  if (bytes > 2 * kWidestAccess || (bytes > kWidestAccess && size_of(type) < kWordBytes)) statement.unsupported();
  return {.type = type, .elements = elements, .bytes = bytes};
}

/// PTX for sm_100 and later moves up to 32 bytes at once. The devices that we model take two instructions for that.
void emit_access(Emitter& out, Access access, const Values& base, const Values& words, bool is_load) {
  const auto parts = ceil_div<unsigned>(access.bytes, kWidestAccess);
  const auto part_words = static_cast<std::ptrdiff_t>(words.size() / parts);
  access.bytes /= parts;
  for (auto first = words.begin(); first != words.end(); first += part_words, access.offset += kWidestAccess) {
    const Values part(first, first + part_words);
    Values sources = base;
    if (!is_load) append(sources, part);
    out.emit(is_load ? "ld" : "st", is_load ? part : Values{}, std::move(sources)).access = access;
  }
}

/// The registers behind an access to a parameter of a call, if it is one.
struct ParameterPart {
  ParameterWords* parameter = nullptr;
  std::size_t word = 0;
  std::uint32_t bit = 0;
};

ParameterPart parameter_part(Statement& statement, const ptx::Operand& address, unsigned bytes) {
  const ptx::Operand& base = address.elements[0];
  const ptx::Variable* variable = statement.variable(base);
  if (base.kind != OperandKind::Variable || variable->space != Space::Param ||
      statement.unit().layout.addresses.contains(variable)) {
    return {};
  }
  const auto offset = static_cast<std::uint64_t>(address.value) + base.value;
  if (offset > variable->bytes || offset + bytes > variable->bytes || offset % std::min(bytes, kWordBytes) != 0) {
    statement.malformed("the access does not fit " + variable->name);
  }
  return {.parameter = &statement.frame().words_of_parameter(base.index, statement.out().code),
          .word = offset / kWordBytes,
          .bit = static_cast<std::uint32_t>(offset % kWordBytes * 8)};
}

void translate_load(Statement& statement) {
  Emitter& out = statement.out();
  Access access = take_access(statement);
  const Data data = take_data(statement, statement.operand(0));
  const ptx::Operand& address = address_operand(statement, 1);
  if (const ParameterPart part = parameter_part(statement, address, data.bytes); part.parameter != nullptr) {
    Values words(part.parameter->words.begin() + static_cast<std::ptrdiff_t>(part.word), part.parameter->words.end());
    if (part.bit != 0) words = {out.compute("shr.u32", {words[0], immediate(part.bit)})};
    return unpack(statement, data.elements, data.type, words);
  }

  Values base = read_address(statement, address, access);
  if (data.bytes > kWidestAccess) {  // The first half may overwrite the address.
    for (Value& word : base) word = out.compute("mov.b32", {word});
  }
  access.bytes = data.bytes;
  Values words;
  const bool packed = data.elements.size() > 1 && size_of(data.type) < kWordBytes;
  if (packed) {
    words = new_registers(out.code, ceil_div(data.bytes, kWordBytes));
  } else {
    access.sign_extend = is_signed(data.type);
    for (const ptx::Operand& element : data.elements) append(words, statement.target(element, data.type));
  }
  emit_access(out, access, base, words, true);
  if (packed) return unpack(statement, data.elements, data.type, words);
  for (const ptx::Operand& element : data.elements) statement.widen(element, data.type);
}

void store_parameter(Emitter& out, const ParameterPart& part, const Values& words, unsigned bytes) {
  for (std::size_t index = 0; index < words.size(); ++index) {
    const Value to = part.parameter->words[part.word + index];
    // The first store to a word has nothing to keep.
    const Value kept = part.parameter->written[part.word + index] ? to : immediate(0);
    if (bytes >= kWordBytes || (part.bit == 0 && kept != to)) {
      out.move(to, words[index]);
    } else {
      out.emit("bfi.b32", {to}, {words[index], kept, immediate(part.bit), immediate(8 * bytes)});
    }
    part.parameter->written[part.word + index] = true;
  }
}

void translate_store(Statement& statement) {
  Access access = take_access(statement);
  const Data data = take_data(statement, statement.operand(1));
  const ptx::Operand& address = address_operand(statement, 0);
  const Values words = pack(statement, data.elements, data.type);
  if (const ParameterPart part = parameter_part(statement, address, data.bytes); part.parameter != nullptr) {
    return store_parameter(statement.out(), part, words, data.bytes);
  }
  const Values base = read_address(statement, address, access);
  if (access.space == Space::Const || access.space == Space::Param) statement.malformed("that space is read-only");
  access.bytes = data.bytes;
  emit_access(statement.out(), access, base, words, false);
}

/// atom, and red, which has no result.
void translate_atomic(Statement& statement) {
  Access access = take_access(statement);
  const std::size_t first = statement.mnemonic() == "atom" ? 1 : 0;
  std::string spelling = "atom" + statement.remainder().substr(statement.mnemonic().size());
  // Only the adder in L2 flushes subnormal numbers.
  if (access.space == Space::Shared && spelling == "atom.add.f32") spelling = "atom.add.noftz.f32";
  const isa::Opcode opcode = statement.row(spelling);
  const Type type = opcode.form->results.front();
  Values sources = read_address(statement, address_operand(statement, first), access);
  if (access.space > Space::Shared) statement.malformed("atomics work on global and shared memory");
  for (std::size_t index = 0; index < opcode.form->sources.size(); ++index) {
    append(sources, statement.read(statement.operand(first + 1 + index), type));
  }
  access.bytes = size_of(type);
  access.ordered = access.bypass_l1 = true;
  Values results = first == 1 ? statement.target(statement.operand(0), type) : Values{};
  statement.out().emit(opcode, std::move(results), std::move(sources)).access = access;
}

/// createpolicy makes a value that only hints take, and the others are hints themselves.
void translate_hint(Statement& statement) {
  if (statement.mnemonic() == "createpolicy") statement.write(statement.operand(0), Type::B64, immediate64(0));
}

}  // namespace

Access take_access(Statement& statement) {
  Access access{.space = statement.take_space().value_or(Space::Generic), .has_no_line = statement.has_no_line()};
  const auto order = statement.take_one_of({"volatile", "relaxed", "acquire", "release", "acq_rel"});
  access.ordered = order.has_value();
  access.is_volatile = order == "volatile";
  access.releases = order == "release" || order == "acq_rel";
  access.read_only = statement.take("nc") || statement.mnemonic() == "ldu" || access.space == Space::Const;
  access.bypass_l1 = statement.take_one_of({"cg", "cv"}) || access.ordered;
  access.system_scope = statement.take_one_of({"cta", "gpu", "sys"}) == "sys" || access.is_volatile;
  statement.take_one_of({"ca", "cs", "lu", "wb", "wt"});
  statement.take("weak");
  statement.drop_starting_with("L1::");
  statement.drop_starting_with("L2::");
  return access;
}

const ptx::Operand& address_operand(Statement& statement, std::size_t index) {
  const ptx::Operand& address = statement.operand(index);
  if (address.kind != OperandKind::Address || address.elements.size() != 1) statement.malformed("needs an [address]");
  return address;
}

Values read_address(Statement& statement, const ptx::Operand& address, Access& access) {
  const ptx::Operand& base = address.elements[0];
  const ptx::Variable* variable = statement.variable(base);
  if (variable != nullptr && access.space == Space::Generic) access.space = variable->space;
  if (variable != nullptr && access.space != variable->space) {
    statement.malformed(variable->name + " is in the " + std::string(to_string(variable->space)) + " space");
  }
  // A device function's parameters get an address by being copied to its frame.
  if (access.space == Space::Param && !statement.frame().function.is_kernel) access.space = Space::Local;
  if (!std::in_range<std::int32_t>(address.value)) statement.malformed("the offset does not fit in 32 bits");
  access.offset = static_cast<std::int32_t>(address.value);
  return has_32_bit_addresses(access.space) ? Values{statement.read_word(base, Type::U32), immediate(0)}
                                            : statement.read(base, Type::U64);
}

bool translate_memory(Statement& statement) {
  const std::string_view mnemonic = statement.mnemonic();
  if (mnemonic == "ld" || mnemonic == "ldu") {
    translate_load(statement);
  } else if (mnemonic == "st") {
    translate_store(statement);
  } else if (mnemonic == "atom" || mnemonic == "red") {
    translate_atomic(statement);
  } else if (mnemonic == "prefetch" || mnemonic == "prefetchu" || mnemonic == "createpolicy" ||
             mnemonic == "applypriority") {
    translate_hint(statement);
  } else {
    return false;
  }
  return true;
}

}  // namespace warpglass::simt::lower
