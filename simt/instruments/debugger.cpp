#include "simt/instruments/debugger.h"

#include <dlfcn.h>

#include "simt/base/error.h"
#include "simt/instruments/debug_session.h"

namespace warpglass::simt {
namespace {

class DebuggerPolicy final : public LaunchPolicy {
 public:
  DebuggerPolicy(Debugger& debugger, check::Checker* checker) : debugger_(debugger), checker_(checker) {}

  void module_parsed(const ptx::Module& module, std::string_view text) override { debugger_.add_module(module, text); }

  Program lower(const ptx::Module& module, const ptx::Function& kernel, std::span<const DeviceAddress> addresses,
                const DeviceSpec& /*device*/, const lower::Passes& /*passes*/) override {
    return lower::lower_as_written(module, kernel, addresses, never_launched_[&kernel]);
  }

  exec::Measurement run(const Launch& launch, exec::Grid& grid) override {
    if (auto origins = never_launched_.extract(launch.kernel.function))
      debugger_.add_kernel(grid.program, std::move(origins.mapped()));
    exec::Measurement counted{.lines = debugger_.run(grid, checker_)};
    counted.add_up_lines();
    return counted;
  }

 private:
  Debugger& debugger_;
  check::Checker* checker_;
  std::map<const ptx::Function*, lower::Origins> never_launched_;
};

}  // namespace

void* debugger_function(const std::string& library, const char* name) {
  void* handle = ::dlopen(library.c_str(), RTLD_NOW);
  void* function = handle != nullptr ? ::dlsym(handle, name) : nullptr;
  if (function == nullptr) fail(ErrorKind::Unsupported, "the debugger cannot be loaded: {}", ::dlerror());
  return function;
}

std::unique_ptr<LaunchPolicy> debugger_policy(check::Checker* checker) {
  const char* library = std::getenv(kDebuggerVariable);
  const auto attach = reinterpret_cast<Debugger* (*)()>(debugger_function(library, "warpglass_attach_debugger"));
  return std::make_unique<DebuggerPolicy>(*attach(), checker);
}

}  // namespace warpglass::simt
