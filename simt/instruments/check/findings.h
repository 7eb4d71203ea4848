#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "simt/compile/program.h"

namespace warpglass::simt::check {

enum class Kind : std::uint8_t { Race, Barrier, UnwrittenRead, Unchecked };

/// One thread at one instruction.
struct Actor {
  std::uint64_t block = 0;
  unsigned thread = 0;
  Pc pc = kNoPc;
};

/// The findings of one launch. Those of one kind at the same lines fold into the first of the highest severity,
/// and of those the first of the highest rank.
class Findings {
 public:
  Findings(const Program& program, const LaunchConfig& config) : program_(program), config_(config) {}

  /// `describe` gives the message, and is called only if that is needed.
  template <class Describe>
  void add(Kind kind, Severity severity, Actor actor, Pc other, Describe describe, int rank = 0) {
    if (Finding* finding = count(kind, severity, actor, other, rank)) finding->message = describe();
  }

  /// In the order in which they were first seen.
  [[nodiscard]] std::vector<Finding> list() const;
  /// Those that were first seen, or became graver, since the last call.
  std::vector<Finding> take_news();
  [[nodiscard]] const LaunchConfig& config() const { return config_; }

  // "(3, 1, 0)"
  [[nodiscard]] std::string block_name(std::uint64_t block) const;
  [[nodiscard]] std::string thread_name(unsigned thread) const;

 private:
  /// Returns the finding if it lacks a message.
  Finding* count(Kind kind, Severity severity, Actor actor, Pc other, int rank);

  const Program& program_;
  LaunchConfig config_;
  std::vector<Finding> findings_;
  std::vector<int> ranks_;
  std::unordered_map<std::uint64_t, std::size_t> indices_;
  std::vector<std::size_t> news_;
};

}  // namespace warpglass::simt::check
