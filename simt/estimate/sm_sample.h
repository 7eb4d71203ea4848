#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "simt/estimate/block_choice.h"
#include "simt/estimate/memory_share.h"
#include "simt/estimate/rerun.h"

namespace warpglass::simt::estimate {

/// Tells what limits a launch with these counters, as a number.
using Verdict = int (*)(const LaunchRecord& launch, const DeviceSpec& device);

/// The bytes that DRAM could have moved in the measured time.
double dram_could_move(const exec::Measurement& sm, const DeviceSpec& device);
/// So many sectors more or less to or from DRAM would not change the measured time.
inline double negligible_sectors(const exec::Measurement& measured, const DeviceSpec& device) {
  constexpr double kNegligibleLoad = 0.05;
  return kNegligibleLoad * dram_could_move(measured, device) / kSectorBytes;
}
/// What DRAM moves is known from the footprint. The timing only shows which lines cause it.
void take_traffic(exec::Measurement& measured, const timing::L2Cache::Moved& moved);

/// What is worth timing the whole GPU for.
enum class Haste : std::uint8_t {
  None,     ///< Any doubt.
  Hurry,    ///< Doubt about the time, but not about DRAM's bytes or the name of the limit.
  Extreme,  ///< Nothing, since it would take minutes.
};

/// A launch's time, from two of its SMs: a typical one that has good luck in memory, and the slowest with bad luck.
/// The launch lies between the two, so they stand for it only if they agree, in time and in what limits it.
class SmSample {
 public:
  /// Fills in the timing of `executed`. Gives nothing, and leaves that as it is, if the whole GPU must be timed.
  static std::optional<SmSample> take(const Launch& launch, const Survey& survey, const L2Traffic& traffic,
                                      Verdict verdict, Haste haste, exec::Measurement& executed);

  /// By what factor a change multiplies the launch's time, fixed overhead aside.
  [[nodiscard]] std::optional<double> effect_of(const Launch& launch, const Variation& variation) const;

  std::vector<BlockSpan> spans;  ///< Of the typical SM.

 private:
  const L2Traffic* traffic_ = nullptr;
  std::vector<std::uint64_t> blocks_;  // These three are of the typical SM.
  Assumptions assumed_{.luck = Luck::Good};
  std::uint64_t cycles_ = 0;
};

}  // namespace warpglass::simt::estimate
