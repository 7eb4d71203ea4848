#include "simt/cuda/runtime/tool_reporter.h"

#include <unistd.h>

#include "simt/gpu/launch.h"
#include "simt/instruments/profile/limit.h"

namespace warpglass::simt::cuda {
namespace {

std::string limit_sentence(const LaunchRecord& launch, const DeviceSpec& device) {
  if (launch.timing == Timing::None) return "";
  const LimitText limit = describe(limit_of(launch, device));
  return fmt::format("Its limit is {}: {}.", limit.name, limit.meaning);
}

}  // namespace

ToolReporter::ToolReporter(InstrumentedGpu& gpu) : gpu_(gpu) {
  if (const std::optional<LaunchChoice> choice = launches_wanted_by_tool()) filter_.emplace(*choice);
  tell_tool(ProcessStarted{::getpid(), std::filesystem::read_symlink("/proc/self/exe")});
}

void ToolReporter::launch_ended(Launch& launch) {
  const LaunchRecord& record = launch.record;
  const std::string& mangled_name = launch.kernel.function->name;
  const auto tell_of = [&](const Finding& finding) {
    if (flaws_.emplace(finding.kernel, finding.where).second)
      tell_tool(LaunchFlawed{finding.kernel, finding.where, mangled_name, record.caller});
  };
  for (const Finding& finding : launch.findings) tell_of(finding);
  if (launch.error) tell_of(launch.error->finding());
  if (!launch.is_finished || !filter_ || !filter_->chooses(mangled_name, record.label.range)) return;
  tell_tool(LaunchProfiled{::getpid(), record.kernel, mangled_name, record.config, record.stream, record.timing,
                           limit_sentence(record, gpu_.spec()), metrics_of(record, gpu_.spec())});
}

void ToolReporter::call_failed(std::string_view call, const ApiError& error, const SourceLine& caller) {
  if (error.code == cudaErrorNotReady) return;
  tell_tool(CallFailed{std::string(call), error.code,
                       error.library_status != nullptr ? error.library_status : error_name(error.code),
                       error_text(error.code), error.cause, caller, gpu_.run().findings().size()});
}

void ToolReporter::set_profiling(bool is_on) {
  if (filter_) filter_->is_started = is_on;
}

}  // namespace warpglass::simt::cuda
