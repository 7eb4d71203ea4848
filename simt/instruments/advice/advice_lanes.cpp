// Flaws in what a warp's lanes compute.
#include <fmt/core.h>

#include <algorithm>

#include "simt/instruments/advice/advice_rules.h"
#include "simt/instruments/profile/format.h"
#include "simt/instruments/profile/metrics.h"

namespace warpglass::simt {
namespace {

/// A launch that loses fewer warp instructions than this is too small to be worth a word.
constexpr double kLeastIdleInstructions = 200;

double threads_per_warp(const LaunchConfig& config) {
  const std::uint64_t threads = config.block.volume();
  return static_cast<double>(threads) / static_cast<double>(ceil_div<std::uint64_t>(threads, kWarpSize));
}

const Counters& counters_of(const Subject& subject, const SourceLine& line) {
  static const Counters none;
  const auto found = subject.kernel.lines.find(line);
  return found == subject.kernel.lines.end() ? none : found->second;
}

/// Of the branches that decide whether a line runs, the one that split the most warps; else the first early return.
const SourceLine* splitting_branch(const Subject& subject, const SourceLine& line) {
  const CodeFacts& code = subject.evidence.code;
  const auto op = code.middle_op.find(line);
  if (op == code.middle_op.end()) return nullptr;
  const SourceLine* condition = nullptr;
  std::uint64_t most = 1;
  for (const CodeFacts::Region& region : code.regions) {
    if (op->second < region.first || op->second >= region.end) continue;
    const std::uint64_t splits = counters_of(subject, region.condition)[Counter::DivergentBranches];
    if (splits >= most || (region.follows_return && condition == nullptr)) condition = &region.condition;
    most = std::max(most, splits);
  }
  return condition;
}

/// What one condition costs on the lines that it controls.
struct IdleLanes {
  double lanes = 0;
  bool scattered = false;
};

std::map<SourceLine, IdleLanes> idle_lanes_by_condition(const Subject& subject) {
  using enum Counter;
  const auto& guards = subject.evidence.code.guard_condition;
  const double full = threads_per_warp(subject.kernel.largest.config);
  std::map<SourceLine, IdleLanes> conditions;
  for (const auto& [line, counters] : subject.kernel.lines) {
    const double elsewhere =
        full * static_cast<double>(counters[Instructions]) - static_cast<double>(counters[ThreadInstructions]);
    if (const SourceLine* branch = elsewhere >= 1 ? splitting_branch(subject, line) : nullptr) {
      conditions[*branch].lanes += elsewhere;
      conditions[*branch].scattered |= counters_of(subject, *branch)[ScatteredSplits] != 0;
    }
    if (counters[GuardedIdleLanes] != 0) {
      IdleLanes& idle = conditions[guards.contains(line) ? guards.at(line) : line];
      idle.lanes += static_cast<double>(counters[GuardedIdleLanes]);
      idle.scattered |= counters[ScatteredSplits] != 0;
    }
  }
  return conditions;
}

}  // namespace

std::optional<Symptom> find_divergence(const Subject& subject) {
  // Lanes that are cut off at one boundary, as by `i < n` or `lane == 0`, cannot be packed any better, so those must
  // reach Nsight Compute's mark of 24 lanes in 32. Scattered ones could fill fewer warps.
  constexpr double kLeastIdle = 0.25;
  constexpr double kLeastScattered = 0.05;
  const double slots = static_cast<double>(subject.totals[Counter::Instructions]) * kWarpSize;
  const auto conditions = idle_lanes_by_condition(subject);
  double idle = 0;
  double scattered = 0;
  for (const auto& [line, lanes] : conditions) {
    idle += lanes.lanes;
    if (lanes.scattered) scattered += lanes.lanes;
  }
  const bool any_shape = idle >= kLeastIdle * slots;
  const double lost = any_shape ? idle : scattered;
  if (lost < kLeastScattered * slots ||
      lost < kLeastIdleInstructions * kWarpSize * static_cast<double>(subject.kernel.totals.launches)) {
    return std::nullopt;
  }
  std::map<SourceLine, double> losses;
  for (const auto& [line, lanes] : conditions) {
    if (any_shape || lanes.scattered) losses[line] = lanes.lanes;
  }
  Symptom symptom{.flaw = Flaw::Divergence, .waste = lost / slots, .lines = worst_lines(losses)};
  symptom.message = fmt::format(
      "The lanes of a warp disagree on this condition, and some sit idle while the others run. That costs {} of the "
      "kernel's lanes, or {} warp instructions' worth.",
      format_percent(percent(losses[symptom.lines[0]], slots)),
      format_large(static_cast<std::uint64_t>(losses[symptom.lines[0]] / kWarpSize)));
  symptom.cure = conditions.at(symptom.lines[0]).scattered
                     ? "Give the same path to neighbouring threads: let the first threads do the work rather than "
                       "every other one, or sort the data by the path that it takes."
                     : "Spread the work evenly over the lanes of a warp, or let whole warps take each path.";
  return symptom;
}

std::optional<Symptom> find_partial_warps(const Subject& subject) {
  constexpr double kLeastUnused = 0.15;
  const LaunchRecord& launch = subject.kernel.largest;
  const double unused = 1 - threads_per_warp(launch.config) / kWarpSize;
  if (unused < kLeastUnused ||
      unused * static_cast<double>(launch.counters[Counter::Instructions]) < kLeastIdleInstructions) {
    return std::nullopt;
  }
  const std::uint64_t threads = launch.config.block.volume();
  return Symptom{.flaw = Flaw::PartialWarps,
                 .waste = unused,
                 .lines = {subject.evidence.code.entry},
                 .message = fmt::format("A block of {} takes {} of 32 lanes, so {} of the lanes never work.",
                                        format_counted(threads, "thread", "threads"),
                                        format_counted(ceil_div<std::uint64_t>(threads, kWarpSize), "warp", "warps"),
                                        format_percent(100 * unused)),
                 .cure = "Launch blocks of a multiple of 32 threads; 128 or 256 suit most kernels."};
}

std::optional<Symptom> find_accidental_float64(const Subject& subject) {
  constexpr double kConversionsEach = 2;
  const DeviceSpec& device = subject.device;
  auto symptom = subject.on_lines(Flaw::AccidentalFloat64, [&](const SourceLine& line, const Counters& counters) {
    if (!subject.evidence.code.accidental_float64.contains(line)) return 0.0;
    const double conversions = kConversionsEach * static_cast<double>(counters[Counter::Fp64Instructions]);
    return subject.cost.float64(counters) + subject.cost.passes(conversions * kWarpSize / device.sfu_lanes);
  });
  if (!symptom) return symptom;
  symptom->confidence = Confidence::Certain;
  symptom->message = fmt::format(
      "This line computes in float64 on the way from or to float32: {} warp instructions, besides the conversions. An "
      "SM of this device does {} such operations a cycle, and {} in float32.",
      format_large(subject.worst_line(*symptom)[Counter::Fp64Instructions]), device.fp64_lanes, device.fp32_lanes);
  symptom->cure = "A literal such as 0.5 or M_PI is a double. Write 0.5f, and call sqrtf, expf or powf.";
  return symptom;
}

}  // namespace warpglass::simt
