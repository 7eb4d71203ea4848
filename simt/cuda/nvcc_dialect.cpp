#include "simt/cuda/nvcc_dialect.h"

#include <algorithm>
#include <cctype>
#include <sstream>

#include "simt/core/error.h"
#include "simt/core/text.h"

namespace warpglass::simt::cuda {
namespace {

constexpr std::string_view kSharedError = "error: initialization is not supported for __shared__";

/// One past three of `bracket` that start at `at` with only blanks between them, or 0.
std::size_t end_of_triple(const std::string& source, std::size_t at, char bracket) {
  for (int i = 0; i < 3; ++i, ++at) {
    if (i > 0) at = source.find_first_not_of(" \t", at);
    if (at >= source.size() || source[at] != bracket) return 0;
  }
  return at;
}

void close_up_launch_brackets(std::string& source) {
  for (std::size_t open = source.find('<'); open != std::string::npos; open = source.find('<', open + 1)) {
    const std::size_t opened = end_of_triple(source, open, '<');
    if (opened == 0) continue;
    for (std::size_t close = opened; close < source.size() && source[close] != ';' && source[close] != '"'; ++close) {
      const std::size_t closed = end_of_triple(source, close, '>');
      const std::size_t next = source.find_first_not_of(" \t\r\n\\", closed);
      if (closed == 0 || next == std::string::npos || source[next] != '(') continue;
      source.replace(open, opened - open, fmt::format("{:{}}", "<<<", opened - open));
      source.replace(close, closed - close, fmt::format("{:{}}", ">>>", closed - close));
      open = closed;
      break;
    }
  }
}

/// `%0` and `%r0` are operands, and `%%laneid` is already right.
std::string with_doubled_percent_signs(std::string_view text) {
  const auto is_letter = [&](std::size_t at) {
    return at < text.size() && std::isalpha(static_cast<unsigned char>(text[at])) != 0;
  };
  std::string doubled;
  for (std::size_t i = 0; i < text.size(); ++i) {
    doubled += text[i];
    if (text.substr(i, 2) == "%%") {
      doubled += text[++i];
    } else if (text[i] == '%' && is_letter(i + 1) && is_letter(i + 2)) {
      doubled += '%';
    }
  }
  return doubled;
}

void escape_special_registers(std::string& source) {
  for (std::size_t at = source.find("asm"); at != std::string::npos; at = source.find("asm", at + 1)) {
    const std::size_t open = source.find_first_not_of("_ \tvolatile", at + 3);
    if (open == std::string::npos || source[open] != '(') continue;
    std::size_t end = open + 1;
    for (bool is_quoted = false; end < source.size() && (is_quoted || (source[end] != ':' && source[end] != ';'));
         ++end) {
      if (source[end] == '"') is_quoted = !is_quoted;
    }
    // Without operands, the text is taken as it is.
    if (end < source.size() && source[end] == ':')
      source.replace(open, end - open, with_doubled_percent_signs(source.substr(open, end - open)));
  }
}

/// `name_at` is where the first name of a declaration like `__shared__ Vec a[4], b;` starts.
void give_plain_bytes(std::string& line, std::size_t name_at) {
  constexpr std::string_view kShared = "__shared__";
  const std::size_t start = line.rfind(kShared, name_at);
  const std::size_t end = line.find_first_of(";={", name_at);
  if (start == std::string::npos || end == std::string::npos || line[end] != ';') return;
  const std::string type = line.substr(start + kShared.size(), name_at - start - kShared.size());
  std::istringstream declarators(line.substr(name_at, end - name_at));
  std::string respelled;
  for (std::string declarator; std::getline(declarators, declarator, ',');) {
    const std::size_t sizes = std::min(declarator.find('['), declarator.size());
    respelled += fmt::format("__shared__ __wg::Unconstructed<{0}{1}> {2}_bytes; auto& {2} = {2}_bytes.get(); ", type,
                             declarator.substr(sizes), trim(std::string_view(declarator).substr(0, sizes)));
  }
  line.replace(start, end + 1 - start, respelled);
}

}  // namespace

std::string without_shared_constructors(const std::string& source, const std::string& file, const std::string& errors) {
  if (errors.find(kSharedError) == std::string::npos) return source;
  std::istringstream lines(source);
  std::string respelled;
  int number = 0;
  for (std::string line; std::getline(lines, line); respelled += line + '\n') {
    const std::string place = fmt::format("{}:{}:", file, ++number);
    const std::size_t at = errors.find(place);
    if (at == std::string::npos || errors.find(kSharedError, at) > errors.find('\n', at)) continue;
    give_plain_bytes(line, std::stoul(errors.substr(at + place.size())) - 1);
  }
  return respelled;
}

std::string respell_for_clang(std::string source) {
  close_up_launch_brackets(source);
  escape_special_registers(source);
  return source;
}

}  // namespace warpglass::simt::cuda
