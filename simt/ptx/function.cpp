#include "simt/ptx/function.h"

#include <charconv>

#include "simt/ptx/constant.h"
#include "simt/ptx/instruction.h"
#include "simt/ptx/limits.h"
#include "simt/ptx/line_info.h"
#include "simt/ptx/scopes.h"

namespace warpglass::simt::ptx {
namespace {

Dim3 parse_extent(Lexer& lexer) {
  constexpr std::uint32_t kMaxSize = 1 << 16;
  Dim3 extent{parse_count(lexer, "a size", 1, kMaxSize)};
  if (lexer.accept(",")) extent.y = parse_count(lexer, "a size", 1, kMaxSize);
  if (lexer.accept(",")) extent.z = parse_count(lexer, "a size", 1, kMaxSize);
  return extent;
}

class FunctionParser {
 public:
  explicit FunctionParser(Context& context) : context_(context), lexer_(context.lexer), no_unroll_(context.no_unroll) {}

  void parse(Linkage linkage) {
    const Token keyword = lexer_.take();
    function_.ptx_line = keyword.line;
    function_.is_kernel = keyword.text == ".entry";
    if (lexer_.accept(".attribute")) parse_attributes(lexer_);
    if (!function_.is_kernel) function_.results = parameters();
    const Token name = lexer_.expect_name("a function name");
    function_.name = name.text;
    function_.parameters = parameters();
    while (tuning_directive()) {
    }
    function_.is_defined = !lexer_.accept(";");
    if (function_.is_defined) block(Linker::kModuleBlock, 1);
    function_.body.shrink_to_fit();
    context_.linker.add_function(name, std::move(function_), std::move(instruction_blocks_), linkage.is_weak);
  }

 private:
  std::vector<Operand> parameters() {
    std::vector<Operand> list;
    if (!lexer_.accept("(") || lexer_.accept(")")) return list;
    do {
      list.push_back(parameter());
    } while (lexer_.accept(","));
    lexer_.expect(")");
    return list;
  }

  Operand parameter() {
    if (!lexer_.at(".param") && (function_.is_kernel || !lexer_.at(".reg"))) lexer_.expected("a .param");
    const Specifiers specifiers = parse_specifiers(lexer_);
    const Token name = lexer_.expect_name("a parameter name");
    if (!specifiers.is_register)
      return {.kind = Operand::Kind::Variable, .index = variable(name, specifiers, {}).index};
    if (specifiers.width > 1) lexer_.unsupported(name.line, "vector registers are not supported as parameters");
    return {.kind = Operand::Kind::Register, .index = scopes_.declare_register(name, specifiers.type, 1).index};
  }

  bool tuning_directive() {
    const int line = lexer_.peek().line;
    if (lexer_.accept(".maxntid")) {
      function_.max_threads = parse_extent(lexer_);
    } else if (lexer_.accept(".reqntid")) {
      function_.required_threads = parse_extent(lexer_);
    } else if (lexer_.accept(".minnctapersm") || lexer_.accept(".maxnctapersm")) {
      function_.min_blocks_per_sm = parse_count(lexer_, "a number of blocks");
    } else if (lexer_.accept(".maxnreg")) {
      function_.max_registers = parse_count(lexer_, "a number of registers");
    } else if (lexer_.accept(".pragma")) {
      heading_pragma();
    } else if (lexer_.accept(".reqnctapercluster")) {
      if (parse_extent(lexer_).volume() > 1) lexer_.unsupported(line, "thread block clusters are not supported");
    } else if (lexer_.accept(".maxclusterrank") || lexer_.accept(".abi_preserve") ||
               lexer_.accept(".abi_preserve_control")) {
      parse_count(lexer_, "a count");
    } else {
      return lexer_.accept(".noreturn") || lexer_.accept(".explicitcluster") || lexer_.accept(".blocksareclusters");
    }
    return true;
  }

  void heading_pragma() {
    constexpr std::string_view kRegisters = "\"registers ";
    if (const std::string_view text = lexer_.peek().text; text.starts_with(kRegisters))
      std::from_chars(text.data() + kRegisters.size(), text.data() + text.size(), function_.known_registers);
    if (lexer_.peek().text == "\"O0\"") function_.is_optimised = false;
    no_unroll_ |= parse_pragma(lexer_);
  }

  void block(Linker::Block parent, std::size_t depth) {
    const int line = lexer_.peek().line;
    if (depth > kMaxNesting) lexer_.malformed(line, "blocks are nested more than {} deep", kMaxNesting);
    lexer_.expect("{");
    const Linker::Block self = context_.linker.add_block(parent);
    scopes_.open();
    while (!lexer_.accept("}")) {
      if (lexer_.at(Token::Kind::End)) lexer_.malformed(line, "this '{{' in '{}' is never closed", function_.name);
      if (lexer_.at("{")) {
        block(self, depth + 1);
      } else if (lexer_.at(Token::Kind::Directive)) {
        directive();
      } else if (!lexer_.accept(";")) {
        statement(self);
      }
    }
    scopes_.close();
  }

  void directive() {
    if (lexer_.accept(".loc")) {
      lines_.parse_loc(lexer_);
    } else if (lexer_.accept(".pragma")) {
      no_unroll_next_ |= parse_pragma(lexer_);
    } else if (lexer_.accept(".file")) {
      parse_file(lexer_, context_.module);
    } else {
      declaration(parse_linkage(lexer_));
    }
  }

  void declaration(Linkage linkage) {
    if (lexer_.at(".entry") || lexer_.at(".func")) {
      lexer_.malformed(lexer_.peek().line, "a function starts inside '{}'; is a '}}' missing?", function_.name);
    }
    if (!at_declaration(lexer_)) lexer_.expected("an instruction or a declaration");
    const Specifiers specifiers = parse_specifiers(lexer_);
    do {
      const Token name = lexer_.expect_name("a name");
      if (!specifiers.is_register) {
        variable(name, specifiers, linkage);
      } else if (lexer_.accept("<")) {
        scopes_.declare_range(name, specifiers.type, specifiers.width, parse_count(lexer_, "a number of registers"));
        lexer_.expect(">");
      } else {
        scopes_.declare_register(name, specifiers.type, specifiers.width);
      }
    } while (lexer_.accept(","));
    lexer_.expect(";");
  }

  // Global and constant variables outlive a call, so they are the module's even when only this scope sees them.
  Symbol variable(const Token& name, const Specifiers& specifiers, Linkage linkage) {
    const bool is_static = specifiers.space == Space::Global || specifiers.space == Space::Const;
    std::vector<Variable>& variables = is_static ? context_.module.variables : function_.variables;
    const Symbol symbol{is_static ? Operand::Kind::ModuleVariable : Operand::Kind::Variable,
                        static_cast<std::uint32_t>(variables.size())};
    variables.push_back(parse_variable(lexer_, name, specifiers, linkage));
    scopes_.declare(name, symbol);
    return symbol;
  }

  void statement(Linker::Block block) {
    std::optional<Operand> guard;
    if (lexer_.accept("@")) guard = instructions_.predicate();
    const Token word = lexer_.expect(Token::Kind::Word, "an instruction");
    if (!guard && lexer_.accept(":")) {
      context_.linker.add_label(block, word, label(word));
      return;
    }
    Instruction& instruction = function_.body.emplace_back(instructions_.instruction(word));
    instruction.guard = std::move(guard);
    instruction.locations = lines_.current();
    instruction.no_unroll = std::exchange(no_unroll_next_, false) || no_unroll_;
    instruction_blocks_.push_back(block);
  }

  Operand label(const Token& name) {
    if (lexer_.accept(".branchtargets")) return branch_targets();
    if (lexer_.accept(".callprototype") || lexer_.accept(".calltargets")) {
      lexer_.skip_past(";");  // The call itself says all that is needed to run it.
      return {.kind = Operand::Kind::Prototype, .name = std::string(name.text)};
    }
    return {.kind = Operand::Kind::Label, .index = static_cast<std::uint32_t>(function_.body.size())};
  }

  Operand branch_targets() {
    Operand table{.kind = Operand::Kind::List};
    do {
      const Token name = lexer_.expect_name("a label");
      if (!lexer_.accept("<")) {
        table.elements.push_back(unresolved(name.text));
        continue;
      }
      const std::uint32_t count = parse_count(lexer_, "a number of labels", 1);
      lexer_.expect(">");
      // Each copy of a long name counts for more.
      context_.linker.count_branch_targets(count * (1 + name.text.size() / sizeof(Operand)), name.line);
      for (std::uint32_t i = 0; i < count; ++i) table.elements.push_back(unresolved(fmt::format("{}{}", name.text, i)));
    } while (lexer_.accept(","));
    lexer_.expect(";");
    return table;
  }

  Context& context_;
  Lexer& lexer_;
  Function function_;
  Scopes scopes_{lexer_, function_};
  InstructionParser instructions_{context_, scopes_, function_};
  LineTracker lines_;
  std::vector<Linker::Block> instruction_blocks_;
  bool no_unroll_;
  bool no_unroll_next_ = false;
};

}  // namespace

void parse_function(Context& context, Linkage linkage) { FunctionParser(context).parse(linkage); }

bool parse_pragma(Lexer& lexer) {
  bool no_unroll = false;
  do {
    no_unroll |= lexer.expect_string("a pragma in quotes") == "nounroll";
  } while (lexer.accept(","));
  lexer.expect(";");
  return no_unroll;
}

}  // namespace warpglass::simt::ptx
