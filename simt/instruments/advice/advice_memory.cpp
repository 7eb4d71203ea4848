// Flaws in how warps reach memory.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "simt/instruments/advice/advice_rules.h"
#include "simt/instruments/profile/format.h"
#include "simt/instruments/profile/metrics.h"

namespace warpglass::simt {
namespace {

using enum Counter;

double count_of(const Counters& counters, auto... events) { return static_cast<double>((counters[events] + ...)); }

double per(const Counters& counters, Counter part, Counter whole) {
  return ratio(count_of(counters, part), count_of(counters, whole));
}

double global_sectors(const Counters& line) {
  return count_of(line, GlobalLoadSectors, GlobalStoreSectors, GlobalAtomicSectors);
}

double sector_excess(const Counters& line) { return ratio(global_sectors(line), count_of(line, GlobalIdealSectors)); }

/// The N of an N-way conflict: passes over the fewest that accesses of their width need.
double conflict_ways(const Counters& line, Counter wavefronts, Counter conflicts) {
  return ratio(count_of(line, wavefronts), count_of(line, wavefronts) - count_of(line, conflicts));
}

/// The updates that one word of the target gets in a launch, if they are spread evenly. The hottest gets more.
double updates_per_word(const Subject& subject, const Counters& line) {
  const double words = std::max(1.0, atomic_target_bytes(line) / kWordBytes);
  return count_of(line, GlobalAtomicLanes) / static_cast<double>(subject.kernel.totals.launches) / words;
}

std::string sector_bytes_text(double sectors) {
  return format_bytes(static_cast<std::uint64_t>(sectors) * kSectorBytes);
}

}  // namespace

std::optional<Symptom> find_uncoalesced_access(const Subject& subject) {
  constexpr double kLeastExcess = 1.4;  // A consecutive access that is only misaligned takes 5 sectors for 4.
  constexpr double kClearExcess = 2;
  auto symptom = subject.on_lines(Flaw::UncoalescedAccess, [&](const auto&, const Counters& line) {
    // Where atomics go is nearly always up to the data.
    if (sector_excess(line) < kLeastExcess || 2 * count_of(line, GlobalAtomicSectors) > global_sectors(line))
      return 0.0;
    return subject.cost.sectors(global_sectors(line) - count_of(line, GlobalIdealSectors));
  });
  if (!symptom) return symptom;
  const Counters& line = subject.worst_line(*symptom);
  const double per_load = per(line, GlobalLoadSectors, GlobalLoads);
  const double per_store = per(line, GlobalStoreSectors, GlobalStores);
  if (sector_excess(line) >= kClearExcess) symptom->confidence = Confidence::Certain;
  symptom->message = fmt::format(
      "A warp's global {} here touches {:.1f} sectors on average. The line moves {}, {:.1f} times the {} that "
      "coalesced accesses would.",
      per_store > per_load ? "store" : "load", std::max(per_load, per_store), sector_bytes_text(global_sectors(line)),
      sector_excess(line), sector_bytes_text(count_of(line, GlobalIdealSectors)));
  symptom->cure =
      "Let neighbouring threads use neighbouring addresses: put threadIdx.x in the innermost index, keep a struct of "
      "arrays, or reorder the data through a tile of shared memory.";
  return symptom;
}

std::optional<Symptom> find_bank_conflicts(const Subject& subject) {
  constexpr double kLeastWays = 1.3;
  constexpr double kClearWays = 2;
  auto symptom = subject.on_lines(Flaw::BankConflicts, [&](const auto&, const Counters& line) {
    const auto lost = [&](Counter wavefronts, Counter conflicts) {
      return conflict_ways(line, wavefronts, conflicts) < kLeastWays ? 0 : count_of(line, conflicts);
    };
    return subject.cost.passes(lost(SharedLoadWavefronts, SharedLoadConflicts) +
                               lost(SharedStoreWavefronts, SharedStoreConflicts));
  });
  if (!symptom) return symptom;
  const Counters& line = subject.worst_line(*symptom);
  const bool loads = line[SharedLoadConflicts] >= line[SharedStoreConflicts];
  const Counter wavefronts = loads ? SharedLoadWavefronts : SharedStoreWavefronts;
  const Counter conflicts = loads ? SharedLoadConflicts : SharedStoreConflicts;
  const double ways = conflict_ways(line, wavefronts, conflicts);
  if (ways > kClearWays) symptom->confidence = Confidence::Certain;
  symptom->message = fmt::format(
      "Shared {} here have a {:.3g}-way bank conflict on average: {} passes through the banks where {} would do.",
      loads ? "loads" : "stores", std::round(ways * 10) / 10, format_large(line[wavefronts]),
      format_large(line[wavefronts] - line[conflicts]));
  symptom->cure =
      "Let neighbouring threads use neighbouring words of shared memory. To walk down a tile's column, pad its rows "
      "to an odd number of words, as in tile[32][33].";
  return symptom;
}

std::optional<Symptom> find_spills(const Subject& subject) {
  const Counters& totals = subject.totals;
  if (totals[LocalLoads] == 0) return std::nullopt;  // Stores alone are the arguments of printf.
  auto symptom = subject.on_lines(Flaw::Spills, [&](const auto&, const Counters& line) {
    return subject.cost.sectors(count_of(line, LocalLoadSectors, LocalStoreSectors));
  });
  if (!symptom) return symptom;
  const std::uint64_t accesses = totals[LocalLoads] + totals[LocalStores];
  const bool spilled = subject.evidence.code.spills;
  const std::string cause =
      spilled ? fmt::format("The kernel's values do not fit in {} registers, and spill to local memory",
                            subject.kernel.largest.registers_per_thread)
              : "An array or a call's frame is in local memory, not in registers";
  symptom->message = fmt::format("{}: {} loads and {} stores, {} of the kernel's instructions, move {}.", cause,
                                 format_large(totals[LocalLoads]), format_large(totals[LocalStores]),
                                 format_percent(percent(static_cast<double>(accesses), count_of(totals, Instructions))),
                                 sector_bytes_text(count_of(totals, LocalLoadSectors, LocalStoreSectors)));
  symptom->cure = spilled ? "Keep fewer values alive at once, with a smaller tile for each thread or less unrolling, "
                            "or allow more registers in __launch_bounds__ or -maxrregcount."
                          : "An array stays in registers only if every index is a constant: unroll its loops with "
                            "#pragma unroll and fixed bounds, or move it to shared memory.";
  return symptom;
}

std::optional<Symptom> find_contended_atomics(const Subject& subject) {
  constexpr double kLeastSharedPasses = 5;  // 32 lanes at random banks take about 3.5.
  constexpr double kLeastTurns = 4;
  constexpr double kLeastUpdatesPerWord = 64;
  const auto shared_loss = [&](const Counters& line) {
    if (per(line, SharedAtomicWavefronts, SharedAtomics) < kLeastSharedPasses) return 0.0;
    return subject.cost.passes(count_of(line, SharedAtomicWavefronts) - count_of(line, SharedAtomics));
  };
  const auto global_loss = [&](const Counters& line) {
    const bool contended = per(line, GlobalAtomicTurns, GlobalAtomics) >= kLeastTurns ||
                           updates_per_word(subject, line) >= kLeastUpdatesPerWord;
    return contended ? subject.cost.global_atomics(line) : 0;
  };
  auto symptom = subject.on_lines(
      Flaw::ContendedAtomics, [&](const auto&, const Counters& line) { return shared_loss(line) + global_loss(line); });
  if (!symptom) return symptom;
  const Counters& line = subject.worst_line(*symptom);
  if (shared_loss(line) > global_loss(line)) {
    symptom->message =
        fmt::format("The lanes of a shared atomic here meet on one word or bank, and take {:.1f} turns on average.",
                    per(line, SharedAtomicWavefronts, SharedAtomics));
    symptom->cure = "Combine a warp's values with __shfl_down_sync and let one lane update, or keep several copies.";
    return symptom;
  }
  symptom->message = fmt::format("{} atomic updates here go to a buffer of {}, and those of one word take turns",
                                 format_large(line[GlobalAtomicLanes]),
                                 format_bytes(static_cast<std::uint64_t>(atomic_target_bytes(line))));
  const double turns = per(line, GlobalAtomicTurns, GlobalAtomics);
  symptom->message += turns >= kLeastTurns
                          ? fmt::format(": {:.1f} lanes of a warp meet on the same word on average.", turns)
                          : fmt::format(": a word gets {} in a launch on average.",
                                        format_large(static_cast<std::uint64_t>(updates_per_word(subject, line))));
  symptom->cure =
      "Combine values first, in registers, with warp shuffles or in shared memory, so that a block updates each word "
      "once. If it already does, give each block more of the data.";
  // One update for each warp or block is the textbook's cure, and only a rerun can say that it still hurts.
  if (per(line, GlobalAtomicLanes, GlobalAtomics) < 2) symptom->confidence = Confidence::Possible;
  return symptom;
}

std::optional<Symptom> find_repeated_loads(const Subject& subject) {
  constexpr double kLeastRereads = 16;
  constexpr double kLeastLoadsPerInstruction = 0.12;
  constexpr double kShareSaved = 0.4;  // Loads from shared memory take their place.
  const Counters& launch = subject.kernel.largest.counters;
  const double least_sectors =
      count_of(launch, GlobalIdealSectors) - count_of(launch, GlobalStoreSectors, GlobalAtomicSectors);
  const auto buffer_bytes = static_cast<double>(subject.evidence.buffer_bytes);
  const double rereads = ratio(least_sectors * kSectorBytes, buffer_bytes);
  if (rereads < kLeastRereads || per(launch, GlobalLoads, Instructions) < kLeastLoadsPerInstruction)
    return std::nullopt;
  auto symptom = subject.on_lines(Flaw::RepeatedLoads, [&](const auto&, const Counters& line) {
    return kShareSaved *
           subject.cost.sectors(std::min(count_of(line, GlobalLoadSectors), count_of(line, GlobalIdealSectors)));
  });
  if (!symptom) return symptom;
  symptom->message = fmt::format(
      "Global loads are {} of the kernel's instructions, and a launch asks for {} from buffers that hold {}: the "
      "same data again and again.",
      format_percent(100 * per(launch, GlobalLoads, Instructions)),
      sector_bytes_text(count_of(launch, GlobalLoadSectors)), format_bytes(subject.evidence.buffer_bytes));
  symptom->cure =
      "Load a tile into shared memory once for the whole block, and let each thread compute several results from the "
      "values that it holds in registers.";
  return symptom;
}

}  // namespace warpglass::simt
