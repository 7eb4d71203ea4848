// The rules that find a kernel's flaws in its counters.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "simt/instruments/advice/advice_cost.h"
#include "simt/instruments/advice/advice_evidence.h"

namespace warpglass::simt {

/// What a rerun decides about a symptom.
enum class Confidence : std::uint8_t {
  Possible,  ///< Told only if a rerun shows a gain.
  Likely,    ///< Told unless a rerun shows none.
  Certain,   ///< Told even if something else hides its cost for now.
};

struct Symptom {
  Flaw flaw{};
  Confidence confidence = Confidence::Likely;
  double waste = 0;               ///< Roughly the share of the kernel's work that the flaw causes.
  std::vector<SourceLine> lines;  ///< The worst first.
  std::string message;
  std::string cure;
};

/// A kernel, as the rules see it.
struct Subject {
  Subject(const KernelProfile& profile, const KernelEvidence& gathered, const DeviceSpec& spec);

  /// A symptom on the lines to which `cycles_lost` gives rough cycles, unless together they hardly matter.
  [[nodiscard]] std::optional<Symptom> on_lines(
      Flaw flaw, const std::function<double(const SourceLine&, const Counters&)>& cycles_lost) const;
  [[nodiscard]] const Counters& worst_line(const Symptom& symptom) const { return kernel.lines.at(symptom.lines[0]); }

  const KernelProfile& kernel;
  const KernelEvidence& evidence;
  const DeviceSpec& device;
  const Counters& totals;
  RoughCost cost;
};

/// The lines of `losses` that matter, the worst first.
std::vector<SourceLine> worst_lines(const std::map<SourceLine, double>& losses);

// advice_memory.cpp
std::optional<Symptom> find_uncoalesced_access(const Subject& subject);
std::optional<Symptom> find_bank_conflicts(const Subject& subject);
std::optional<Symptom> find_spills(const Subject& subject);
std::optional<Symptom> find_contended_atomics(const Subject& subject);
std::optional<Symptom> find_repeated_loads(const Subject& subject);
// advice_lanes.cpp
std::optional<Symptom> find_divergence(const Subject& subject);
std::optional<Symptom> find_partial_warps(const Subject& subject);
std::optional<Symptom> find_accidental_float64(const Subject& subject);
// advice_grid.cpp
std::optional<Symptom> find_low_occupancy(const Subject& subject);
std::optional<Symptom> find_too_few_blocks(const Subject& subject);
std::optional<Symptom> find_tail_wave(const Subject& subject);

/// Applies them all.
std::vector<Symptom> diagnose(const Subject& subject);

/// The blocks that start before a launch's last, partial round; 0 if it has no tail.
std::uint64_t blocks_before_tail(const LaunchRecord& launch, const DeviceSpec& device);

}  // namespace warpglass::simt
