// How bad it is that nothing orders two accesses to the same bytes.
#pragma once

#include <optional>

#include "simt/instruments/check/sites.h"

namespace warpglass::simt::check {

enum class Distance : std::uint8_t { Lanes, Warps, Blocks };

struct Conflict {
  const Site& writer;  ///< A store if either is one, or else an atomic.
  const Site& other;
  Distance distance{};
  bool in_shared = false;
  bool same_value = false;  ///< The store changed nothing, in a way that does not look like chance.
  bool under_lock = false;  ///< A lock orders them, but it has no fence.
  bool same_op = false;
  bool read_then_met =
      false;  ///< The other is a read, and a shuffle or vote of the warp came between it and the store.
};

struct Verdict {
  Severity severity{};
  const char* advice = "";
  bool once = false;  ///< It is one habit, however many lines of the kernel show it.
};

/// Whether both threads read, change and write back one value, at the same place in the code.
inline bool is_lost_update(const Conflict& conflict) {
  return conflict.writer.update != kNoPc && conflict.writer.update == conflict.other.update;
}

/// Nothing if it is a proper way for threads to communicate.
std::optional<Verdict> judge(const Conflict& conflict);

}  // namespace warpglass::simt::check
