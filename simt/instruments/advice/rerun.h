#pragma once

#include <optional>

#include "simt/exec/journal.h"
#include "simt/gpu/launch.h"
#include "simt/instruments/advice/what_if_records.h"

namespace warpglass::simt {

/// How a rerun differs from the launch.
struct Variation {
  Ideal ideal;
  std::optional<Occupancy> occupancy;
  std::uint64_t most_blocks = ~std::uint64_t{0};  ///< Only the first so many run.
  const Program* timed_as = nullptr;              ///< The same ops, with other costs.
};

/// What a timed launch started from, so that it can be timed again with something changed.
class SavedInputs {
 public:
  /// Before the launch runs: keeps L2, and each allocation that it writes while those fit in `most_bytes`.
  SavedInputs(Launch& launch, std::uint64_t most_bytes);

  [[nodiscard]] bool is_complete() const { return journal_.complete(); }
  /// Leaves memory and caches as they are. Nothing is printed or recorded, and the fixed overhead is left out.
  [[nodiscard]] Counters rerun(const Launch& launch, const Variation& variation) const;

 private:
  exec::Journal journal_;
  timing::L2Cache l2_;
};

}  // namespace warpglass::simt
