#include <random>

#include "tests/simt/ptx/fixture.h"
#include "tests/support/errors.h"

namespace warpglass::simt::ptx {
namespace {

void malformed(std::string_view text, std::string_view message) {
  testing::check_error(ErrorKind::Compile, {"t.ptx:", message}, [&] { parse(text, "t.ptx"); });
}

void unsupported(std::string_view text, std::string_view message) {
  testing::check_error(ErrorKind::Unsupported, {"t.ptx:", message}, [&] { parse(text, "t.ptx"); });
}

std::string mutated(std::string text, std::mt19937& random) {
  const std::size_t at = random() % text.size();
  const std::size_t length = 1 + random() % 12;
  switch (random() % 4) {
    case 0: return text.erase(at, length);
    case 1: return text.insert(at, text.substr(random() % text.size(), length));
    case 2: return text.replace(at, 1, 1, text[random() % text.size()]);
    default: return text.replace(at, 1, 1, static_cast<char>(random()));
  }
}

// What lowering relies on: every index leads somewhere.
bool is_sound(const Operand& operand, const Function& function, const Module& module) {
  for (const Operand& element : operand.elements) {
    if (!is_sound(element, function, module)) return false;
  }
  using Kind = Operand::Kind;
  if (operand.kind == Kind::Register) return operand.index < function.registers.size();
  if (operand.kind == Kind::Variable) return operand.index < function.variables.size();
  if (operand.kind == Kind::ModuleVariable) return operand.index < module.variables.size();
  if (operand.kind == Kind::Function) return operand.index < module.functions.size();
  if (operand.kind == Kind::Label) return operand.index <= function.body.size();
  return operand.kind != Kind::Special || operand.name.starts_with('%');
}

bool is_sound(const Module& module) {
  bool sound = true;
  for (const Variable& variable : module.variables) {
    sound &= variable.initializer.size() <= variable.bytes;
    for (const Relocation& relocation : variable.relocations) {
      sound &= relocation.offset + 8 <= variable.bytes && is_sound(relocation.target, {}, module);
    }
  }
  for (const Function& function : module.functions) {
    for (const Instruction& instruction : function.body) {
      for (const Operand& operand : instruction.operands) sound &= is_sound(operand, function, module);
      for (const Location location : instruction.locations) sound &= module.files.contains(location.file);
    }
  }
  return sound;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(errors)

BOOST_AUTO_TEST_CASE(mistakes_in_names) {
  malformed(kernel_text(".reg .b32 %r<3>;\nmov %r3;"), ":2: undeclared register '%r3': it is not among %r<3>");
  malformed(kernel_text("\n\nbra nowhere;\n"), ":3: undeclared name 'nowhere'");
  malformed(kernel_text("{ inner: } bra inner;"), "undeclared name 'inner'");
  malformed(kernel_text("{ .reg .b32 t; } mov t;"), "undeclared name 't'");
  malformed(kernel_text("L: a;\nL: b;"), ":2: label 'L' is defined twice");
  malformed(kernel_text(".reg .b32 a, a;"), "'a' is declared twice");
  malformed(kernel_text(".reg .b32 %r<3>, %r1;"), "'%r1' is declared twice");
  malformed(kernel_text("@%p1 ret;"), "undeclared register '%p1'");
  malformed(kernel_text(".reg .b32 a; @a ret;"), "'a' is not a .pred register");
  malformed(kernel_text(".reg .v2 .b32 v; mov v.z;"), "'v.z' is not a component");
  malformed(kernel_text("t: .branchtargets t;"), "undeclared label 't'");
  malformed(kernel_text("mov %tid.x+1;"), "cannot take an offset");
  malformed(".func f {}\n.func f {}", ":2: 'f' is defined twice");
  malformed(".func f; .global .u32 f;", "both a function and a variable");
  malformed(".func f; .alias g, f;", "needs a defined function");
  malformed(".global .u64 p = missing;", "undeclared name 'missing'");
}

BOOST_AUTO_TEST_CASE(mistakes_in_syntax) {
  malformed(kernel_text("\nmov 1\n\nret;"), ":2: expected ';'");
  malformed("\n.entry k {\nret;\n", ":2: this '{' in 'k' is never closed");
  malformed(".entry k { ret;\n.visible .entry j {}", ":2: a function starts inside 'k'");
  malformed(".entry k(", "but the text ends");
  malformed("\n/* a", ":2: this comment is never closed");
  malformed(".file 1 \"a\\", "this string is never closed");
  malformed(kernel_text("mov 09;"), "'09' is not a number");
  malformed(kernel_text("mov 0f3F80;"), "exactly 8 hexadecimal digits");
  malformed(kernel_text("mov 18446744073709551616;"), "does not fit");
  malformed(kernel_text("mov 1 / (2 - 2);"), "divides by zero");
  malformed(kernel_text("mov 1.5 << 1;"), "'<<' needs an integer");
  malformed(kernel_text(".reg .b64 a; ld [a+a];"), "an offset must be a constant");
}

BOOST_AUTO_TEST_CASE(other_kinds_of_file) {
  malformed("#include <cstdio>", "this is not PTX");
  malformed("__global__ void k() {}", "found '__global__'");
  malformed("\177ELF", "machine code");
  malformed("\xFF\xFE.", "UTF-16");
  malformed(".entry\xC2\xA0k", "unexpected byte 0xC2");
}

BOOST_AUTO_TEST_CASE(mistakes_in_variables) {
  malformed(".global .u33 x;", "unknown type '.u33'");
  malformed(".global x;", "expected a type");
  malformed(".global .align 3 .u8 x;", "not a power of two");
  malformed(".global .u8 x[-1];", "negative size");
  malformed(".global .u8 x[2] = {1, 2, 3};", "too many values for 'x'");
  malformed(".global .u32 x = 1.5;", "cannot initialize 'x'");
  malformed(".shared .u32 x = 1;", "cannot have an initializer");
  malformed(".address_size 48", "must be 32 or 64");
}

BOOST_AUTO_TEST_CASE(absurd_sizes) {
  malformed(".global .u64 x[1 << 32][1 << 32];", "'x' is too large");
  malformed(".global .u8 x[][1 << 40] = {{}, {}};", "'x' is too large");
  malformed(kernel_text(".local .b8 x[1 << 30];"), "a .local variable holds at most");
  malformed(kernel_text(".reg .b32 %r<99999999999>;"), "a number of registers must be");
  malformed(kernel_text("t: .branchtargets L<2000000000>;"), "jump tables hold more than");
  malformed(kernel_text(std::string(100'000, '{')), "nested more than");
  for (const char c : {'(', '-', '~'}) malformed(kernel_text("mov " + std::string(100'000, c)), "nested more than");
}

BOOST_AUTO_TEST_CASE(valid_but_unsupported) {
  unsupported(".version 8.0\n.address_size 32", ":2: .address_size 32 is not supported");
  unsupported(".global .texref t;", "texture");
  unsupported(".global .u8 x; .global .u32 p = x;", "part of an address");
  unsupported(".global .u8 x[8] = {0xFF(x), 0xFF00(x)};", "part of an address");
  unsupported(".global .u8 x[2][2] = {{1}, {2}};", "short row");
  unsupported(".entry k .reqnctapercluster 2 {}", "clusters");
  unsupported(kernel_text(".reg .b32 a; vadd a.h0;"), "video instructions");
}

BOOST_AUTO_TEST_CASE(mutated_text_gives_a_sound_module_or_a_placed_error) {
  std::mt19937 random(1);
  const std::string sample = sample_text();
  int accepted = 0;
  for (int round = 0; round < 4000; ++round) {
    std::string text = sample;
    for (int edit = 0; edit <= round % 3; ++edit) text = mutated(text, random);
    if (round % 10 == 0) text.resize(random() % text.size());
    try {
      BOOST_REQUIRE_MESSAGE(is_sound(parse(text, "t.ptx")), text);
      ++accepted;
    } catch (const Error& error) {
      BOOST_REQUIRE_MESSAGE(std::string_view(error.what()).starts_with("t.ptx:"), error.what());
    }
  }
  BOOST_TEST(accepted > 100);  // Else the mutations are too coarse to reach the linker.
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace warpglass::simt::ptx
