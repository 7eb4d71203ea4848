#include "simt/instruments/advice/advice_rules.h"

#include <algorithm>

#include "simt/instruments/profile/metrics.h"

namespace warpglass::simt {

Subject::Subject(const KernelProfile& profile, const KernelEvidence& gathered, const DeviceSpec& spec)
    : kernel(profile), evidence(gathered), device(spec), totals(profile.totals.counters), cost(profile.largest, spec) {}

std::vector<SourceLine> worst_lines(const std::map<SourceLine, double>& losses) {
  constexpr std::size_t kMostLines = 5;
  constexpr double kLeastOfWorst = 0.1;
  std::vector<std::pair<SourceLine, double>> ranked(losses.begin(), losses.end());
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& loss) { return loss.second; });
  std::vector<SourceLine> lines;
  for (const auto& [line, loss] : ranked) {
    if (lines.size() < kMostLines && loss >= kLeastOfWorst * ranked.front().second) lines.push_back(line);
  }
  return lines;
}

std::optional<Symptom> Subject::on_lines(
    Flaw flaw, const std::function<double(const SourceLine&, const Counters&)>& cycles_lost) const {
  constexpr double kLeastWaste = 0.04;
  std::map<SourceLine, double> losses;
  double lost = 0;
  for (const auto& [line, counters] : kernel.lines) {
    const double cycles = cycles_lost(line, counters);
    if (cycles > 0) lost += losses[line] = cycles;
  }
  const double waste = std::min(1.0, ratio(lost, cost.total(totals)));
  if (waste < kLeastWaste) return std::nullopt;
  return Symptom{.flaw = flaw, .waste = waste, .lines = worst_lines(losses)};
}

std::vector<Symptom> diagnose(const Subject& subject) {
  std::vector<Symptom> symptoms;
  for (const auto rule : {find_uncoalesced_access, find_bank_conflicts, find_divergence, find_partial_warps,
                          find_spills, find_contended_atomics, find_accidental_float64, find_repeated_loads,
                          find_low_occupancy, find_too_few_blocks, find_tail_wave}) {
    if (std::optional<Symptom> symptom = rule(subject)) symptoms.push_back(std::move(*symptom));
  }
  return symptoms;
}

}  // namespace warpglass::simt
