#include "simt/instruments/check/findings.h"

#include <algorithm>
#include <array>

#include "simt/base/error.h"
#include "simt/base/positions.h"

namespace warpglass::simt::check {
namespace {

const char* name_of(Kind kind) {
  return std::array{"race", "barrier", "unwritten-read", "unchecked"}[static_cast<std::size_t>(kind)];
}

SourceLine place_of(const Program& program, Pc pc) {
  const SourceLine& place = program.lines[program.ops[pc].line];
  return {place.file, program.ops[pc].access.has_no_line ? 0 : place.line};
}

}  // namespace

std::string Findings::block_name(std::uint64_t block) const { return to_string(position_in(config_.grid, block)); }
std::string Findings::thread_name(unsigned thread) const { return to_string(position_in(config_.block, thread)); }

Finding* Findings::count(Kind kind, Severity severity, Actor actor, Pc other, int rank) {
  const std::uint64_t line = program_.ops[actor.pc].line;
  const std::uint64_t other_line = other == kNoPc ? 0 : program_.ops[other].line + 1;
  const auto [entry, is_new] =
      indices_.try_emplace(line << 36 | other_line << 8 | static_cast<std::uint8_t>(kind), findings_.size());
  if (is_new) {
    findings_.push_back({.count = 0});
    ranks_.push_back(rank);
  }
  Finding& finding = findings_[entry->second];
  ++finding.count;
  if (!is_new && std::pair(severity, rank) <= std::pair(finding.severity, ranks_[entry->second])) return nullptr;
  ranks_[entry->second] = rank;
  finding = {.kind = name_of(kind),
             .severity = severity,
             .kernel = program_.name,
             .where = place_of(program_, actor.pc),
             .block = position_in(config_.grid, actor.block),
             .thread = position_in(config_.block, actor.thread),
             .count = finding.count};
  if (other != kNoPc) finding.other = place_of(program_, other);
  news_.push_back(entry->second);
  return &finding;
}

std::vector<Finding> Findings::take_news() {
  std::vector<Finding> news;
  news.reserve(news_.size());
  for (const std::size_t index : news_) news.push_back(findings_[index]);
  news_.clear();
  return news;
}

std::vector<Finding> Findings::list() const {
  // A read that races ahead of its write finds nothing there, which is the same bug.
  const auto follows_from_race = [&](const Finding& read) {
    return read.kind == name_of(Kind::UnwrittenRead) && std::ranges::any_of(findings_, [&](const Finding& race) {
             return race.kind == name_of(Kind::Race) && race.severity == Severity::Error && race.other == read.where;
           });
  };
  std::vector<Finding> findings = findings_;
  std::erase_if(findings, follows_from_race);
  return findings;
}

}  // namespace warpglass::simt::check
