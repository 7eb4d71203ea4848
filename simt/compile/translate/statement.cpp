#include "simt/compile/translate/statement.h"

#include <fmt/format.h>

#include <algorithm>

#include "simt/base/error.h"
#include "simt/base/text.h"

namespace warpglass::simt::lower {
namespace {

// Every mnemonic of PTX ISA 9.0 in order, to tell what we lack from what is misspelled.
constexpr std::string_view kMnemonics =
    "abs activemask add addc alloca and applypriority atom bar barrier bfe bfi bfind bmsk bra brev brkpt brx call "
    "clusterlaunchcontrol clz cnot copysign cos cp createpolicy cvt cvta discard div dp2a dp4a elect ex2 exit fence "
    "fma fns getctarank griddepcontrol isspacep istypep ld ldmatrix ldu lg2 lop3 mad mad24 madc mapa match max "
    "mbarrier membar min mma mov movmatrix mul mul24 multimem nanosleep neg not or pmevent popc prefetch prefetchu "
    "prmt rcp red redux rem ret rsqrt sad selp set setmaxnreg setp shf shfl shl shr sin slct sqrt st stackrestore "
    "stacksave stmatrix sub subc suld suq sured sust szext tanh tcgen05 tensormap testp tex tld4 trap txq vabsdiff "
    "vabsdiff2 vabsdiff4 vadd vadd2 vadd4 vavrg2 vavrg4 vmad vmax vmax2 vmax4 vmin vmin2 vmin4 vote vset vset2 vset4 "
    "vshl vshr vsub vsub2 vsub4 wgmma wmma xor";

}  // namespace

Statement::Statement(Unit& unit, Frame& frame, const ptx::Instruction& instruction)
    : unit_(unit), frame_(frame), instruction_(instruction), words_(split(instruction.opcode, '.')) {}

void Statement::malformed(std::string_view cause) const {
  fail(ErrorKind::Compile, "{}:{}: {}: {}", unit_.module.name, instruction_.ptx_line, instruction_.opcode, cause);
}

void Statement::expect_ptx_mnemonic() const {
  static const auto kKnown = split(kMnemonics, ' ');
  if (!std::ranges::binary_search(kKnown, mnemonic()))
    malformed("not a PTX instruction" + suggestion(mnemonic(), kKnown));
}

void Statement::unsupported() const { unsupported("the instruction " + instruction_.opcode); }

void Statement::unsupported(std::string_view what) const {
  std::string origin;
  if (!instruction_.locations.empty() && unit_.module.files.contains(instruction_.locations.back().file)) {
    const ptx::Location& place = instruction_.locations.back();
    origin = fmt::format(" (from {}:{})", unit_.module.files.at(place.file), place.line);
  }
  fail(ErrorKind::Unsupported, "{}:{}: {} is not supported{}", unit_.module.name, instruction_.ptx_line, what, origin);
}

bool Statement::take(std::string_view word) { return take_one_of({word}).has_value(); }

std::optional<std::string_view> Statement::take_one_of(std::initializer_list<std::string_view> words) {
  const auto found = std::find_first_of(words_.begin() + 1, words_.end(), words.begin(), words.end());
  if (found == words_.end()) return std::nullopt;
  const std::string_view word = *found;
  words_.erase(found);
  return word;
}

void Statement::drop_starting_with(std::string_view prefix) {
  std::erase_if(words_, [&](std::string_view word) { return word.starts_with(prefix); });
}

std::optional<Space> Statement::take_space() {
  if (take_one_of({"param::entry", "param::func"})) return Space::Param;
  const auto word = take_one_of({"global", "shared", "shared::cta", "local", "const", "param"});
  return word ? parse_space(*word) : std::nullopt;
}

Type Statement::take_type() {
  for (auto word = words_.rbegin(); word != words_.rend() - 1; ++word) {
    if (const auto type = parse_type(*word)) {
      words_.erase(std::next(word).base());
      return *type;
    }
  }
  unsupported();
}

std::string Statement::remainder() const { return fmt::format("{}", fmt::join(words_, ".")); }

void Statement::expect_no_more_modifiers() const {
  if (words_.size() > 1) unsupported();
}

isa::Opcode Statement::row(std::string_view spelling) const {
  const auto opcode = isa::find_opcode(spelling);
  if (!opcode) unsupported();
  return *opcode;
}

void Statement::expect_operands(std::size_t count) const {
  if (operand_count() != count) malformed(fmt::format("takes {} operands, not {}", count, operand_count()));
}

const ptx::Operand& Statement::operand(std::size_t index) const {
  if (index >= operand_count()) malformed("too few operands");
  return instruction_.operands[index];
}

std::string with_type(std::string_view stem, Type type) { return fmt::format("{}.{}", stem, to_string(type)); }

}  // namespace warpglass::simt::lower
