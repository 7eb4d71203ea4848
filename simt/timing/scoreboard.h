#pragma once

#include <algorithm>
#include <span>

#include "simt/timing/machine_code.h"

namespace warpglass::simt::timing {

/// Says, for each register of one warp, when its value will be there. An instruction issues only once all of its are.
class Scoreboard {
 public:
  /// The cycle at which something is ready, and the name of the stall until then. One number holds both, so that the
  /// latest of several is their maximum.
  class Entry {
   public:
    Entry() = default;
    Entry(Cycles ready, Counter stall) : bits_(ready << kStallBits | static_cast<std::uint8_t>(stall)) {}

    [[nodiscard]] Cycles ready() const { return bits_ >> kStallBits; }
    [[nodiscard]] Counter stall() const { return static_cast<Counter>(bits_); }
    friend Entry later(Entry a, Entry b) { return a.bits_ < b.bits_ ? b : a; }

   private:
    static constexpr unsigned kStallBits = 8;
    std::uint64_t bits_ = 0;
  };

  Scoreboard() = default;
  /// The entries are the SM's, so that those of all its warps lie side by side in the host's cache.
  explicit Scoreboard(Entry* entries) : entries_(entries) {}

  void clear(std::size_t registers) { std::fill_n(entries_, registers, Entry{}); }

  /// The instruction's results will be there at `ready`, which is kNever for a load that L2 has yet to answer.
  void reserve(const MachineInstruction& instruction, Cycles ready, Counter stall) {
    for (const std::uint16_t result : instruction.results()) entries_[result] = {ready, stall};
  }

  /// When the instruction may read and write its registers. Short lists are padded, so most need no loop of their own.
  [[nodiscard]] Entry wait_of(const MachineInstruction& instruction) const {
    Entry latest;
    for (unsigned index = 0; index < MachineInstruction::kUsuallyAwaited; ++index)
      latest = later(latest, entries_[instruction.awaited[index]]);
    for (unsigned index = MachineInstruction::kUsuallyAwaited; index < instruction.awaited_count; ++index)
      latest = later(latest, entries_[instruction.awaited[index]]);
    return latest;
  }

  [[nodiscard]] Cycles all_ready(std::size_t registers) const {
    return std::ranges::max(std::span(entries_, registers), {}, &Entry::ready).ready();
  }

  [[nodiscard]] const Entry* data() const { return entries_; }

 private:
  Entry* entries_ = nullptr;
};

}  // namespace warpglass::simt::timing
