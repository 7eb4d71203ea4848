#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "simt/exec/functional.h"
#include "simt/gpu/address_set.h"
#include "simt/gpu/loaded_module.h"
#include "simt/gpu/work_records.h"
#include "simt/timing/l2_cache.h"

namespace warpglass::simt {

class Screen;
class UncomputedMemory;

/// Whether a launch goes through the timing model as it executes.
enum class Coverage : std::uint8_t { None, Whole };

/// A launch that is about to run, or just has, as its policy and the instruments see it.
class Launch {
 public:
  [[nodiscard]] bool is_timed() const { return coverage != Coverage::None; }
  /// What a run that only counts and addresses executes.
  [[nodiscard]] const exec::Executable& counting_code() const {
    return has_values ? executable.without_values() : executable.without_stores();
  }

  const LoadedKernel& kernel;
  const exec::Executable& executable;
  const std::span<const std::byte> parameters;
  exec::Environment environment;
  exec::Journal& journal;         ///< Empty. Whoever needs memory as it was puts it in the environment.
  timing::L2Cache* l2 = nullptr;  ///< Null in functional mode.
  Coverage coverage{};            ///< An instrument may ask for more.
  LaunchRecord record;            ///< Its timing, counters and start are filled in once it has run.
  std::uint64_t number = 0;       ///< Within the run, from 0.
  bool is_child = false;          ///< Device code launched it.
  Screen* screen = nullptr;       ///< Is tried in place of the next, which is attached.
  Instrument* screened = nullptr;
  UncomputedMemory* uncomputed = nullptr;
  /// If not, it is part of a forecast: no instrument sees it execute, and nothing that it writes or prints is known.
  bool has_values = true;
  std::vector<AddressRange> left_out;  ///< What it would then have written.

  // Once it has ended.
  bool is_finished = false;
  std::vector<Counters> lines;       ///< By Program::lines, if it finished.
  std::optional<KernelError> error;  ///< What ended it early. The caller gets this, so an instrument may reword it.
  std::vector<Finding> findings;     ///< From the instruments.
};

}  // namespace warpglass::simt
