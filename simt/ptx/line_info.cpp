#include "simt/ptx/line_info.h"

#include <filesystem>

#include "simt/ptx/constant.h"
#include "simt/ptx/limits.h"

namespace warpglass::simt::ptx {
namespace {

std::array<int, 3> parse_position(Lexer& lexer) {
  return {static_cast<int>(parse_count(lexer, "a file number")), static_cast<int>(parse_count(lexer, "a line number")),
          lexer.at(Token::Kind::Number) ? static_cast<int>(parse_count(lexer, "a column")) : 0};
}

}  // namespace

void LineTracker::parse_loc(Lexer& lexer) {
  const Position position = parse_position(lexer);
  current_ = {{position[0], position[1]}};
  while (lexer.accept(",")) {
    if (lexer.accept("function_name")) {
      if (!lexer.accept(".debug_str")) lexer.expect_name("a label");
      parse_offset(lexer);
      continue;
    }
    lexer.expect("inlined_at");
    const Position site = parse_position(lexer);
    const auto& callers = chains_.try_emplace(site, 1, Location{site[0], site[1]}).first->second;
    current_.resize(1);
    current_.insert(current_.end(), callers.begin() + (callers.size() == kMaxLocations ? 1 : 0), callers.end());
  }
  chains_[position] = current_;
}

void parse_file(Lexer& lexer, Module& module) {
  const int line = lexer.peek().line;
  const int number = static_cast<int>(parse_count(lexer, "a file number"));
  std::string path = lexer.expect_string("a file name");
  // LLVM may give the directory and the name apart.
  if (lexer.at(Token::Kind::String)) path = std::filesystem::path(path) / lexer.expect_string("a file name");
  if (path.starts_with("./")) path.erase(0, 2);  // Leaves the name as the user typed it.
  while (lexer.accept(",")) lexer.expect(Token::Kind::Number, "a timestamp or size");
  const std::string& known = module.files.try_emplace(number, path).first->second;
  if (known != path) lexer.malformed(line, "file {} is already declared with another name", number);
}

void drop_locations_without_file(Module& module) {
  for (Function& function : module.functions) {
    for (Instruction& instruction : function.body) {
      std::erase_if(instruction.locations, [&](Location location) { return !module.files.contains(location.file); });
    }
  }
}

}  // namespace warpglass::simt::ptx
