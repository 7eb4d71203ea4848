#include "tools/debug/code_map.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "simt/compile/translate/line_table.h"
#include "simt/ptx/names.h"

namespace warpglass::debug {
namespace {

using Site = simt::lower::Origins::Site;
using Call = std::pair<std::uint32_t, const Scope*>;

Call call_of(const CodeFrame& frame) { return {frame.copy, frame.scopes.empty() ? nullptr : frame.scopes.back()}; }

/// Outermost first.
std::vector<const Scope*> scopes_around(const Scope& function, std::uint32_t instruction) {
  std::vector<const Scope*> scopes{&function};
  const auto holds = [&](const Scope& scope) { return scope.first <= instruction && instruction < scope.end; };
  for (;;) {
    const auto inner = std::ranges::find_if(scopes.back()->children, holds);
    if (inner == scopes.back()->children.end()) return scopes;
    scopes.push_back(&*inner);
  }
}

/// The ops that control can reach other than from the op before.
std::vector<bool> landings(const simt::Program& program) {
  std::vector<bool> lands(program.ops.size());
  for (const simt::Op& op : program.ops) {
    if (op.target != simt::kNoPc) lands[op.target] = true;
  }
  for (const auto& [address, entry] : program.functions) lands[entry] = true;
  return lands;
}

}  // namespace

CodeMap::CodeMap(std::shared_ptr<const Unit> source, const simt::Program& code, simt::lower::Origins lowered_from)
    : unit(std::move(source)), program(code), origins(std::move(lowered_from)) {
  lend_lines_backwards();
  std::vector<bool> is_own;
  for (const Site& site : origins.sites) {
    auto [frames, own] = frames_of(site);
    frames_.push_back(std::move(frames));
    is_own.push_back(own && site.own_line);
  }

  const std::vector<bool> lands = landings(program);
  std::map<Call, std::uint32_t> calls;
  std::optional<std::pair<std::uint32_t, std::uint32_t>> last_line;
  for (Pc pc = 0; pc < program.ops.size(); ++pc) {
    Spot& spot = spots_.emplace_back(
        Spot{.depth = static_cast<std::uint32_t>(frames(pc).size()), .line = lines_[origins.site_of_op[pc]]});
    if (spot.depth != 0) spot.call = calls.try_emplace(call_of(frames(pc).front()), calls.size()).first->second;
    if (lands[pc]) last_line.reset();
    if (is_own[origins.site_of_op[pc]]) {
      spot.starts_line = last_line != std::pair(spot.call, spot.line);
      last_line = {spot.call, spot.line};
    }
    spot.is_target = lands[pc];
    if (spot.starts_line) line_starts_.push_back(pc);
  }
  std::ranges::stable_sort(line_starts_, {}, [&](Pc pc) { return origins.site_of_op[pc]; });
}

/// Clang gives no line to the constants that it loads for a statement. Lowering takes the line before for them.
void CodeMap::lend_lines_backwards() {
  lines_.resize(origins.sites.size());
  for (std::size_t index = lines_.size(); index-- > 0;) {
    const Site& site = origins.sites[index];
    lines_[index] = site.line;
    if (site.own_line || index + 1 == lines_.size() || origins.sites[index + 1].copy != site.copy) continue;
    const auto& locations = origins.copies[site.copy].function->body[site.instruction].locations;
    if (!locations.empty() && locations.front().line == 0) lines_[index] = lines_[index + 1];
  }
}

const Description::Function* CodeMap::described(std::uint32_t copy) const {
  const auto& functions = unit->description.functions;
  const auto found = functions.find(origins.copies[copy].function - origins.module->functions.data());
  return found == functions.end() ? nullptr : &found->second;
}

std::pair<std::vector<CodeFrame>, bool> CodeMap::frames_of(const Site& site) const {
  const simt::lower::Origins::Copy& copy = origins.copies[site.copy];
  const Description::Function* function = described(site.copy);
  const simt::SourceLine& line = program.lines[lines_[&site - origins.sites.data()]];
  std::vector<CodeFrame> frames;
  bool own = false;
  if (function == nullptr || copy.function->body.empty()) {
    own = copy.function->is_kernel || unit->description.functions.empty();
    if (own) frames.push_back({simt::ptx::source_name(copy.function->name), line, site.copy});
  } else {
    const auto& locations = copy.function->body[site.instruction].locations;
    std::optional<simt::ptx::Location> place;  // Unset for the innermost, which has the site's line.
    const std::vector<const Scope*> scopes = scopes_around(function->scope, site.instruction);
    std::vector<const Scope*> within;
    for (const Scope* scope : std::views::reverse(scopes)) {
      within.push_back(scope);
      if (scope->function.empty()) continue;
      const auto file = origins.module->files.find(place ? place->file : locations.empty() ? 0 : locations[0].file);
      const bool is_users = file != origins.module->files.end() && !simt::lower::is_library_header(file->second);
      if (is_users || (copy.function->is_kernel && scope == &function->scope)) {
        const simt::SourceLine where = place && is_users ? simt::SourceLine{file->second, place->line} : line;
        frames.push_back({scope->function, where, site.copy, within});
        own |= !place && site.instruction >= function->prologue_end;
      }
      within.clear();
      place = scope->call;
    }
  }
  if (copy.caller) frames.insert(frames.end(), frames_[*copy.caller].begin(), frames_[*copy.caller].end());
  return {std::move(frames), own};
}

const simt::ptx::Instruction* CodeMap::instruction(Pc pc) const {
  const Site& site = origins.sites[origins.site_of_op[pc]];
  const std::vector<simt::ptx::Instruction>& body = origins.copies[site.copy].function->body;
  return body.empty() ? nullptr : &body[site.instruction];
}

bool CodeMap::starts_instruction(Pc pc) const {
  return pc == 0 || origins.site_of_op[pc] != origins.site_of_op[pc - 1];
}

bool CodeMap::is_kernel_start(const Location& location) const {
  return location.line == 0 && location.ptx_line == 0 &&
         (location.function.empty() || names_function(location.function, program.name));
}

std::vector<Pc> CodeMap::find(const Location& location) const {
  if (is_kernel_start(location)) return {line_starts_.empty() ? 0 : line_starts_.front()};
  if (!location.function.empty()) return find_function(location.function);
  if (location.line != 0) return find_line({.file = location.file, .line = location.line});
  std::vector<Pc> found;
  for (Pc pc = 0; pc < program.ops.size(); ++pc) {
    const simt::ptx::Instruction* written = instruction(pc);
    if (written != nullptr && written->ptx_line == location.ptx_line && starts_instruction(pc)) found.push_back(pc);
  }
  return found;
}

/// Unoptimised code enters a line at its first instruction. An optimiser may have copied the line, or taken it apart.
std::vector<Pc> CodeMap::find_line(const simt::SourceLine& typed) const {
  const std::optional<simt::SourceLine> line = unit->line_with_code(typed);
  std::vector<Pc> found;
  std::map<std::uint32_t, std::uint32_t> first_sites;
  std::set<Pc> stretches;
  for (const Pc pc : line_starts_) {
    if (program.lines[spots_[pc].line] != line) continue;
    if (is_described()) {
      const std::uint32_t site = origins.site_of_op[pc];
      if (first_sites.try_emplace(spots_[pc].call, site).first->second == site) found.push_back(pc);
      continue;
    }
    Pc end = pc;
    const auto branches_elsewhere = [&] {
      return program.ops[end].target != simt::kNoPc && spots_[end].line != spots_[pc].line;
    };
    while (end + 1 < spots_.size() && !spots_[end + 1].is_target && !branches_elsewhere()) ++end;
    if (stretches.insert(end).second) found.push_back(pc);
  }
  return found;
}

std::vector<Pc> CodeMap::find_function(const std::string& typed) const {
  std::vector<Pc> found;
  std::set<Call> seen;
  for (const Pc pc : line_starts_) {
    for (const CodeFrame& frame : frames(pc)) {
      if (seen.insert(call_of(frame)).second && names_function(typed, frame.function)) found.push_back(pc);
    }
  }
  return found;
}

}  // namespace warpglass::debug
