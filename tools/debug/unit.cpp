#include "tools/debug/unit.h"

#include <algorithm>
#include <filesystem>

#include "simt/base/text.h"
#include "simt/compile/translate/line_table.h"
#include "simt/ptx/names.h"

namespace warpglass::debug {
namespace {

/// As lowering has it: the innermost line that is not a library's or, without line information, that of the PTX.
std::optional<simt::SourceLine> users_line(const simt::ptx::Module& module, const simt::ptx::Instruction& instruction) {
  std::vector<simt::SourceLine> lines;
  if (!simt::lower::LineTable(module, lines).line_of(instruction)) return std::nullopt;
  return lines.front();
}

bool ends_with_whole(std::string_view text, std::string_view ending, std::string_view separator) {
  return text == ending || (text.ends_with(ending) && text.substr(0, text.size() - ending.size()).ends_with(separator));
}

}  // namespace

bool names_file(std::string_view typed, std::string_view file) {
  if (typed.empty() || ends_with_whole(file, typed, "/")) return true;
  std::error_code missing;
  return std::filesystem::equivalent(typed, file, missing);
}

bool names_function(std::string_view typed, std::string_view function) {
  const auto without_spaces = [](std::string_view text) {
    std::string dense(text);
    std::erase(dense, ' ');
    return dense;
  };
  std::string bare;
  int depth = 0;
  for (const char letter : function) {
    depth += letter == '<' ? 1 : 0;
    if (depth == 0) bare += letter;
    depth -= letter == '>' ? 1 : 0;
  }
  return ends_with_whole(without_spaces(function), without_spaces(typed), "::") || ends_with_whole(bare, typed, "::");
}

std::vector<std::string> lines_of(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::vector<std::string> lines;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    lines.emplace_back(line.substr(0, line.find_last_not_of('\r') + 1));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
  }
  return lines;
}

Unit::Unit(const simt::ptx::Module& module, std::string_view ptx)
    : name(module.name), ptx_lines(lines_of(ptx)), description(describe(module, ptx)) {
  for (std::uint32_t index = 0; index < module.functions.size(); ++index) add_function(module, index);
}

void Unit::add_function(const simt::ptx::Module& module, std::uint32_t index) {
  const simt::ptx::Function& function = module.functions[index];
  const auto described = description.functions.find(index);
  const std::uint32_t prologue_end = described != description.functions.end() ? described->second.prologue_end : 0;
  std::map<std::string, std::pair<int, int>> extents;
  if (module.files.empty() && function.is_defined) extents[name] = {function.ptx_line, function.ptx_line};
  for (std::uint32_t at = 0; at < function.body.size(); ++at) {
    instruction_lines.insert(function.body[at].ptx_line);
    const std::optional<simt::SourceLine> place = users_line(module, function.body[at]);
    if (!place) continue;
    auto& [first, last] = extents.try_emplace(place->file, place->line, place->line).first->second;
    first = std::min(first, place->line);
    last = std::max(last, place->line);
    if (at < prologue_end) continue;
    files_[place->file].lines.insert(place->line);
    functions_.try_emplace(simt::ptx::source_name(function.name), *place);
    if (function.is_kernel && !first_line_) first_line_ = place;
  }
  for (const auto& [file, extent] : extents) files_[file].functions.push_back(extent);
  if (described != description.functions.end()) add_inlined(module, function, described->second.scope);
}

void Unit::add_inlined(const simt::ptx::Module& module, const simt::ptx::Function& function, const Scope& scope) {
  for (const Scope& child : scope.children) {
    if (child.first >= std::min<std::size_t>(child.end, function.body.size())) continue;
    const std::optional<simt::SourceLine> place = users_line(module, function.body[child.first]);
    if (place && !child.function.empty()) functions_.try_emplace(child.function, *place);
    add_inlined(module, function, child);
  }
}

std::optional<simt::SourceLine> Unit::line_with_code(const simt::SourceLine& typed) const {
  for (const auto& [path, file] : files_) {
    const auto holds = [&](std::pair<int, int> extent) {
      return extent.first <= typed.line && typed.line <= extent.second;
    };
    const auto next = file.lines.lower_bound(typed.line);
    if (next != file.lines.end() && std::ranges::any_of(file.functions, holds) && names_file(typed.file, path)) {
      return simt::SourceLine{.file = path, .line = *next};
    }
  }
  return std::nullopt;
}

bool Unit::has_file(std::string_view typed) const {
  return std::ranges::any_of(files_, [&](const auto& file) { return names_file(typed, file.first); });
}

std::optional<simt::SourceLine> Unit::find_function(std::string_view typed) const {
  const auto found =
      std::ranges::find_if(functions_, [&](const auto& entry) { return names_function(typed, entry.first); });
  return found == functions_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<std::string_view> Unit::function_names() const {
  std::vector<std::string_view> names;
  names.reserve(functions_.size());
  for (const auto& [function, place] : functions_)
    names.push_back(std::string_view(function).substr(0, function.find('<')));
  return names;
}

}  // namespace warpglass::debug
