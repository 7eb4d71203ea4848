// What the report shows beyond metrics. It comes from one launch of each kernel, and is bounded.
// simt/instruments/report/detail_recorder.h records it.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "simt/arch/occupancy.h"
#include "simt/arch/scalar_type.h"
#include "simt/base/units.h"
#include "simt/timing/issue.h"
#include "warpglass/simt_types.h"

namespace warpglass::simt {

struct CodeLine {
  SourceLine where;
  std::string text;
};

struct KernelCode {
  std::vector<CodeLine> source;   ///< The kernel's lines and those around them, by file and line; empty if not found.
  std::vector<CodeLine> ptx;      ///< Of the kernel and the functions that it calls.
  std::vector<CodeLine> lowered;  ///< By pc.
};

/// One load, store or atomic, as one warp made it.
struct WarpAccess {
  enum class Kind : std::uint8_t { Load, Store, Atomic };

  SourceLine where;
  std::uint32_t pc = 0;
  Space space{};  ///< Global, shared or local.
  Kind kind{};
  Dim3 block;
  std::uint32_t warp = 0;
  LaneMask lanes = 0;
  std::uint32_t bytes = 0;  ///< Of each lane.
  /// Shared ones are offsets in the block's memory. Local ones are those of the first word, interleaved by lane.
  std::array<DeviceAddress, kWarpSize> addresses{};
  std::uint32_t cost = 0;   ///< Sectors, or for shared memory passes through the banks.
  std::uint32_t ideal = 0;  ///< The least that so many lanes of this width could cost.
};

/// For a shared access, the pass that serves each lane, counted from 0.
std::array<std::uint32_t, kWarpSize> passes_of_lanes(const WarpAccess& access);

/// A line's branches, with the most even of the splits that they made.
struct BranchSplit {
  SourceLine where;
  std::uint32_t pc = 0;
  Dim3 block;
  std::uint32_t warp = 0;
  LaneMask lanes = 0;
  LaneMask taken = 0;
  std::uint64_t executed = 0;
  std::uint64_t diverged = 0;
};

/// The lanes that one warp had active, from its start on.
struct WarpPath {
  /// Consecutive instructions that the same lanes executed, whether a branch or a predicate chose them.
  struct Step {
    LaneMask lanes = 0;
    std::uint64_t instructions = 0;
    std::vector<SourceLine> lines;  ///< In the order first met.
  };

  Dim3 block;
  std::uint32_t warp = 0;
  std::vector<Step> steps;
  bool cut = false;  ///< The warp went on beyond these.
};

/// The first SM, from the start of the launch.
struct SmCycles {
  std::vector<timing::Issue> issues;  ///< Those before `end`, and the one that each warp was then waiting to make.
  Cycles end = 0;
  bool cut = false;  ///< The SM went on beyond `end`.
};

struct KernelDetail {
  std::uint64_t launch = 0;  ///< Its place among the launches of the run, from 0.
  LaunchConfig config;
  BlockResources resources;
  std::uint64_t instructions = 0;
  bool finished = false;  ///< If not, there is only the code.

  KernelCode code;
  /// For each line, space and kind, the access that cost most beyond its ideal, in any block.
  std::vector<WarpAccess> accesses;
  std::vector<BranchSplit> branches;  ///< Lines whose branches split a warp, in any block.
  /// Warps of a few blocks, which between them show the lines with idle lanes; the most idle first.
  std::vector<WarpPath> paths;
  std::optional<SmCycles> sm;         ///< None in functional mode.
  std::vector<std::string> left_out;  ///< What did not fit, each as a phrase.
};

/// One block's run, step by step; simt/instruments/recording/ makes it.
struct BlockRecording {
  std::uint64_t launch = 0;
  bool was_asked_for = false;
  std::vector<Finding> findings;  ///< One for each of its `moments`.
  std::string json;               ///< An entry of `recordings`, but for the numbers of the launch and those findings.
};

struct Detail {
  /// Beyond so many kernels, a new one takes the place of the one whose launch was lightest.
  static constexpr std::size_t kMostKernels = 128;

  /// What decides whether a launch is recorded.
  struct History {
    std::set<LaunchConfig> shapes;  ///< Those already recorded.
    std::uint64_t most_threads = 0;
    std::uint32_t retries = 0;
    bool has_met_recorder = false;
    std::uint64_t logged_bytes = 0;  ///< In case a finding named a block.
  };

  std::map<std::string, KernelDetail> kernels;  ///< By name.
  std::map<std::string, History> histories;
  std::vector<BlockRecording> recordings;
  std::vector<std::string> recordings_left_out;                ///< Each as a phrase.
  std::set<std::pair<std::size_t, Severity>> findings_sought;  ///< In the logs of blocks, by their index in the run.
};

}  // namespace warpglass::simt
