// Runs one build of a submission through one trial, on a device of its own.
#pragma once

#include <functional>
#include <memory>

#include "simt/exec/block.h"
#include "simt/instruments/instrumented_gpu.h"
#include "simt/instruments/options.h"
#include "tensor/device/shape_functions.h"
#include "tools/course/lesson.h"
#include "tools/course/submission.h"
#include "tools/course/work_spread.h"

namespace warpglass::course {

/// What must follow a submission's source for the trials to ask it for grids and blocks.
std::string shape_appendix(const std::vector<Trial>& trials);

struct Execution {
  std::unique_ptr<simt::InstrumentedGpu> gpu;
  std::vector<simt::DeviceAddress> addresses;  ///< By Trial::arrays.
  std::size_t launches = 0;                    ///< Those that finished.
  std::string refusal;                         ///< Why a launch could not start.
  std::optional<simt::Finding> fault;          ///< What ended one early.
  bool met_limit = false;
  std::string printed;

  [[nodiscard]] bool finished() const { return refusal.empty() && !fault; }
  [[nodiscard]] std::span<const std::byte> bytes(const Trial& trial, std::size_t array) const;
  /// Of one kernel, or of all launches together if `kernel` is empty.
  [[nodiscard]] simt::KernelProfile profile(std::string_view kernel) const;
};

/// Hears of each op just before it runs.
using OpListener = std::function<void(const simt::WarpOp& executed, const simt::Op& op)>;

class Build {
 public:
  Build(std::string ptx, Submission source, const Limits& limits);

  /// Counts towards the limits, which hold for all of this build's runs together. Throws if the PTX is malformed or
  /// not supported.
  Execution run(const Trial& trial, simt::SimulationOptions options);
  /// With every check, and no trial run before it: for the debugger.
  Execution run_once(const Trial& trial, const simt::DeviceOptions& device);
  /// The same again, with no checks, to see what went wrong.
  Execution replay(const Trial& trial, simt::DeviceOptions device, const OpListener& listener);
  /// The same again, to see how `kernel`, or all if that is empty, spread the work.
  const SpreadWatcher& spread(const Trial& trial, const Execution& execution, const std::string& kernel);
  /// What a budget holds a finished run of the last trial to.
  double figure(const Budget& budget, const Trial& trial, const Execution& execution);

 private:
  class Meter;
  Execution execute(const Trial& trial, const simt::SimulationOptions& options,
                    std::shared_ptr<simt::Instrument> watcher);
  simt::Dim3 size_of(const Extent& extent);

  std::string ptx_;
  Submission source_;
  Limits limits_;
  std::shared_ptr<Meter> meter_;
  ShapeFunctions shapes_;
  std::map<std::string, std::shared_ptr<SpreadWatcher>> spreads_;  // By kernel.
};

}  // namespace warpglass::course
