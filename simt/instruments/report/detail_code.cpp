#include "simt/instruments/report/detail_code.h"

#include <algorithm>
#include <filesystem>
#include <set>

#include "simt/base/error.h"
#include "simt/base/files.h"
#include "simt/base/text.h"
#include "simt/compile/translate/line_table.h"
#include "simt/instruments/profile/format.h"

namespace warpglass::simt {
namespace {

constexpr std::size_t kMostCodeLines = 4000;
constexpr std::size_t kLongestCodeLine = 300;

std::string shortened_code(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(" \t\r") + 1);
  if (text.size() <= kLongestCodeLine) return std::string(text);
  std::size_t end = kLongestCodeLine;
  while (end > 0 && (text[end] & 0xC0) == 0x80) --end;  // Not within a character.
  return std::string(text.substr(0, end)) + "…";
}

/// The used lines, with the text around them up to the nearest blank line, and short gaps filled.
std::set<int> lines_to_show(const std::set<int>& used, const std::vector<std::string_view>& text) {
  constexpr int kMostContext = 6;
  constexpr int kLongestGap = 4;
  const int count = static_cast<int>(text.size());
  std::set<int> shown;
  for (const int line : used) {
    for (const int step : {-1, 1}) {
      for (int near = line; near >= 1 && near <= count && std::abs(near - line) <= kMostContext; near += step) {
        if (near != line && trim(text[near - 1]).empty()) break;
        shown.insert(near);
      }
    }
  }
  for (const int line : std::set(shown)) {
    const auto next = shown.upper_bound(line);
    const int resumes = next == shown.end() ? line : *next;
    for (int gap = line + 1; gap < resumes && resumes - line <= kLongestGap; ++gap) shown.insert(gap);
  }
  return shown;
}

std::vector<CodeLine> source_of(const LoadedKernel& kernel, std::vector<std::string>& left_out) {
  std::map<std::string, std::set<int>> used;
  for (const auto& [file, line] : kernel.program().lines) used[file].insert(line);
  std::vector<CodeLine> source;
  for (const auto& [file, lines] : used) {
    LoadedModule& module = *kernel.module;
    const bool is_ptx = !module.sources.contains(file) && file == module.parsed().name && module.parsed().files.empty();
    std::string whole = is_ptx ? "" : source_text(module, file);
    if (whole.starts_with("\xEF\xBB\xBF")) whole.erase(0, 3);
    if (!is_ptx && whole.empty()) {
      left_out.push_back(fmt::format("the text of {}, which could not be read", file));
      continue;
    }
    const std::vector<std::string_view> own_lines = split(whole, '\n');
    const std::vector<std::string_view>& text = is_ptx ? module.ptx_lines() : own_lines;
    for (const int line : lines_to_show(lines, text)) source.push_back({{file, line}, shortened_code(text[line - 1])});
  }
  return source;
}

/// The statement that starts on a line, with single spaces. A call goes on over several lines.
std::string statement_text(std::string_view ptx, std::string_view line, std::string_view function) {
  std::string_view rest = ptx.substr(line.data() - ptx.data(), 4 * kLongestCodeLine);
  rest =
      rest.substr(0, std::max(line.substr(0, line.find("//")).size(), std::min(rest.find(';'), rest.size() - 1) + 1));
  std::string text;
  for (const char next : trim(rest)) {
    const bool is_space = next == ' ' || next == '\t' || next == '\n' || next == '\r';
    if (!is_space || !text.ends_with(' ')) text += is_space ? ' ' : next;
  }
  // Parameters are named after their function, whose mangled name can fill several lines.
  constexpr std::size_t kLongestName = 24;
  if (const std::size_t name = text.find(fmt::format("{}_", function));
      function.size() > kLongestName && name != std::string::npos)
    text.replace(name, function.size(), "…");
  return shortened_code(text);
}

std::vector<CodeLine> ptx_of(const LoadedKernel& kernel) {
  const ptx::Module& module = kernel.module->parsed();
  const std::vector<std::string_view>& text = kernel.module->ptx_lines();
  std::vector<SourceLine> places;
  lower::LineTable table(module, places);
  std::vector<CodeLine> code;
  std::vector<const ptx::Function*> functions{kernel.function};
  for (std::size_t next = 0; next < functions.size(); ++next) {
    const ptx::Function& function = *functions[next];
    std::uint32_t place = table.first_line_of(function);
    int shown = 0;
    for (const ptx::Instruction& instruction : function.body) {
      place = table.line_of(instruction).value_or(place);
      if (std::exchange(shown, instruction.ptx_line) != instruction.ptx_line)
        code.push_back(
            {places[place], statement_text(kernel.module->ptx_text, text.at(instruction.ptx_line - 1), function.name)});
      for (const ptx::Operand& operand : instruction.operands) {
        if (operand.kind != ptx::Operand::Kind::Function) continue;
        const ptx::Function* called = &module.functions[operand.index];
        if (called->is_defined && std::ranges::find(functions, called) == functions.end()) functions.push_back(called);
      }
    }
  }
  return code;
}

}  // namespace

std::string source_text(const LoadedModule& module, const std::string& file) {
  if (const auto given = module.sources.find(file); given != module.sources.end()) return given->second;
  // The name comes from the PTX, and could be that of a pipe or of something huge.
  constexpr std::size_t kLargestSource = std::size_t{1} << 24;
  std::error_code absent;
  if (!std::filesystem::is_regular_file(file, absent)) return "";
  try {
    return read_file(file, kLargestSource);
  } catch (const Error&) {
    return "";
  }
}

KernelCode code_of(const LoadedKernel& kernel, std::vector<std::string>& left_out) {
  const Program& program = kernel.program();
  KernelCode code{.source = source_of(kernel, left_out), .ptx = ptx_of(kernel)};
  for (const Op& op : program.ops) code.lowered.push_back({program.lines[op.line], to_string(program, op)});
  for (const auto& [lines, name] : {std::pair(&code.source, "lines of source"), std::pair(&code.ptx, "lines of PTX"),
                                    std::pair(&code.lowered, "lowered instructions")}) {
    if (lines->size() <= kMostCodeLines) continue;
    left_out.push_back(fmt::format("the last {} {}", format_count(lines->size() - kMostCodeLines), name));
    lines->resize(kMostCodeLines);
  }
  return code;
}

}  // namespace warpglass::simt
