// The raw events that the simulator counts. All of them add up across lines, launches and kernels;
// simt/instruments/profile/metrics.cpp derives Nsight Compute's metrics from them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace warpglass::simt {

enum class Counter : std::uint8_t {
  // Counted by execution, per line, in every mode.
  Instructions,        ///< Machine instructions, one per warp.
  ThreadInstructions,  ///< The same, once per active lane.
  GuardedOffThreads,   ///< Those of them whose guard was false, branches aside.
  Branches,
  DivergentBranches,
  IntegerOps,  ///< This and the next seven count the lanes that executed one.
  Fp32Ops,     ///< The three below, with comparisons and special functions.
  Fp32Adds,
  Fp32Multiplies,
  Fp32Fmas,
  Fp64Adds,
  Fp64Multiplies,
  Fp64Fmas,
  Fp64Instructions,  ///< This and the next count machine instructions, one per warp.
  TensorInstructions,
  GlobalLoads,
  GlobalLoadSectors,
  GlobalStores,
  GlobalStoreSectors,
  GlobalAtomics,
  GlobalAtomicSectors,
  GlobalIdealSectors,  ///< What the three kinds above would have needed if coalesced.
  LocalLoads,
  LocalLoadSectors,
  LocalStores,
  LocalStoreSectors,
  SharedLoads,
  SharedLoadWavefronts,
  SharedLoadConflicts,
  SharedStores,
  SharedStoreWavefronts,
  SharedStoreConflicts,
  SharedAtomics,
  SharedAtomicWavefronts,
  MatrixLoads,         ///< ldmatrix, which is none of SharedLoads.
  AsynchronousCopies,  ///< cp.async, which is none of SharedStores.
  // Likewise, for advice alone.
  GuardedIdleLanes,   ///< Lanes that a guard turned off in machine instructions which other lanes ran.
  ScatteredSplits,    ///< Guards and branches that split a warp other than at one boundary.
  GlobalAtomicTurns,  ///< The most lanes on one word, summed over atomics. 1 where the assembler combines them.
  GlobalAtomicLanes,
  GlobalAtomicTargetBytes,  ///< The size of the allocation, summed over atomics.

  // Counted by the timing model, per line.
  L1Lookups,  ///< This and the next three count sectors.
  L1Hits,
  L2Lookups,
  L2Hits,
  DramBytesRead,
  DramBytesWritten,
  // Every cycle of every resident warp falls under exactly one stall reason.
  StallSelected,
  StallNotSelected,
  StallWait,
  StallShortScoreboard,
  StallLongScoreboard,
  StallMathPipeThrottle,
  StallMioThrottle,
  StallLgThrottle,
  StallBarrier,
  StallMembar,
  StallBranchResolving,
  StallDrain,
  StallSleeping,

  // Counted by the timing model, per launch.
  ElapsedCycles,          ///< The whole launch, its fixed overhead included.
  SmActiveCycles,         ///< Cycles with a resident warp, summed over SMs.
  SchedulerActiveCycles,  ///< Likewise, summed over warp schedulers.
  FmaBusyCycles,          ///< This and the next four are summed over warp schedulers.
  AluBusyCycles,
  Fp64BusyCycles,
  SfuBusyCycles,
  TensorBusyCycles,
  L1BusyCycles,  ///< The data path that L1 and shared memory share, summed over SMs.

  Count
};

inline constexpr Counter kFirstAdviceCounter = Counter::GuardedIdleLanes;
inline constexpr Counter kFirstTimedCounter = Counter::L1Lookups;
inline constexpr Counter kFirstStall = Counter::StallSelected;
inline constexpr Counter kFirstLaunchCounter = Counter::ElapsedCycles;

/// What a counter grows with, and so how an estimate scales it.
enum class CounterKind : std::uint8_t {
  Executed,  ///< Never scaled, since every block executes.
  Memory,    ///< With the sectors of its line.
  Issue,     ///< With the instructions of its line, or of the launch.
  Duration,  ///< With the launch's time.
};

constexpr CounterKind kind_of(Counter counter) {
  using enum Counter;
  switch (counter) {
    case L1Lookups:
    case L1Hits:
    case L2Lookups:
    case L2Hits:
    case DramBytesRead:
    case DramBytesWritten: return CounterKind::Memory;
    case StallSelected:
    case StallNotSelected:
    case StallWait:
    case StallShortScoreboard:
    case StallLongScoreboard:
    case StallMathPipeThrottle:
    case StallMioThrottle:
    case StallLgThrottle:
    case StallBarrier:
    case StallMembar:
    case StallBranchResolving:
    case StallDrain:
    case StallSleeping:
    case FmaBusyCycles:
    case AluBusyCycles:
    case Fp64BusyCycles:
    case SfuBusyCycles:
    case TensorBusyCycles:
    case L1BusyCycles: return CounterKind::Issue;
    case ElapsedCycles:
    case SmActiveCycles:
    case SchedulerActiveCycles: return CounterKind::Duration;
    default: return CounterKind::Executed;
  }
}

struct Counters {
  std::array<std::uint64_t, static_cast<std::size_t>(Counter::Count)> values{};

  std::uint64_t& operator[](Counter counter) { return values[static_cast<std::size_t>(counter)]; }
  std::uint64_t operator[](Counter counter) const { return values[static_cast<std::size_t>(counter)]; }

  Counters& operator+=(const Counters& other) {
    for (std::size_t i = 0; i < values.size(); ++i) values[i] += other.values[i];
    return *this;
  }
  bool operator==(const Counters&) const = default;
};

}  // namespace warpglass::simt
