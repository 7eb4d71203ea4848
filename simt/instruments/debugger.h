// The device's side of `warpglass debug`. The debugger is a library of its own, so nobody else needs what it links.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "simt/compile/as_written.h"
#include "simt/gpu/launch_policy.h"
#include "simt/instruments/check/checker.h"

namespace warpglass::simt {

class Debugger {
 public:
  virtual ~Debugger() = default;

  virtual void add_module(const ptx::Module& module, std::string_view text) = 0;
  /// The kernel is one of a module that was added.
  virtual void add_kernel(const Program& program, lower::Origins origins) = 0;
  /// Runs the launch in place of the device, and gives its counts by Program::lines. `checker` may be null.
  virtual std::vector<Counters> run(exec::Grid& grid, check::Checker* checker) = 0;
};

/// Loads the debugger's library, which stays, and finds a function in it. Throws ErrorKind::Unsupported if it cannot.
void* debugger_function(const std::string& library, const char* name);

/// Has the debugger that started this process run a device's launches. `checker` may be null.
std::unique_ptr<LaunchPolicy> debugger_policy(check::Checker* checker);

}  // namespace warpglass::simt
