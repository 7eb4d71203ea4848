#include "simt/cuda/runtime/host_findings.h"

#include "simt/cuda/handover.h"
#include "simt/cuda/runtime/call_results.h"
#include "simt/cuda/runtime/labels/torch_kernels.h"
#include "simt/exec/device_heap.h"

namespace warpglass::simt::cuda {
namespace {

void add_failed_calls(Runtime& runtime) {
  for (const FailedCall& failed : runtime.failed_calls) {
    const SourceLine& direct = source_line_of(failed.call.site);
    const SourceLine& place = direct.line != 0 ? direct : failed.python_line;
    const char* status = failed.error.library_status ? failed.error.library_status : error_name(failed.error.code);
    const std::string what = fmt::format("{} failed with {}", failed.call.name, status);
    if (failed.acknowledged || uses_result(failed.frames)) {
      tell(fmt::format("{}: note: {}: {}\n",
                       place.line == 0 ? "warpglass" : fmt::format("{}:{}", place.file, place.line), what,
                       failed.error.cause));
      continue;
    }
    runtime.gpu.run().add({.kind = "api-error",
                           .severity = Severity::Warning,
                           .where = place,
                           .message = fmt::format("{}, which the program never checks: {}", what, failed.error.cause),
                           .count = failed.count});
  }
}

void add_unwritten_copies(Runtime& runtime) {
  for (auto& [place, finding] : runtime.unwritten_copies) {
    finding.where = place;
    runtime.gpu.run().add(finding);
  }
}

void add_leaks(Runtime& runtime) {
  struct Leak {
    std::string_view function;
    std::uint64_t bytes = 0;
    std::uint64_t allocations = 0;
  };
  std::map<SourceLine, Leak> leaks;
  for (const auto& [address, call] : runtime.allocators) {
    if (call.is_driver) continue;       // Its context frees it, and bindings such as Numba leave it to that.
    if (is_by_pytorch(call)) continue;  // Its pools last as long as the process.
    Leak& leak = leaks.try_emplace(source_line_of(call.site), call.name).first->second;
    leak.bytes += runtime.gpu.memory().allocations().at(address).bytes;
    ++leak.allocations;
  }
  for (const auto& [place, leak] : leaks) {
    runtime.gpu.run().add({.kind = "leak",
                           .severity = Severity::Warning,
                           .where = place,
                           .message = fmt::format("{} bytes from {} were never freed", leak.bytes, leak.function),
                           .count = leak.allocations});
  }
  for (const Finding& leak : runtime.gpu.memory().heap().leaks()) runtime.gpu.run().add(leak);
}

}  // namespace

void add_host_findings(Runtime& runtime, bool ran_to_its_end) {
  const bool leaks_count = ran_to_its_end && runtime.fault == cudaSuccess;  // After a fault, cudaFree fails.
  if (!runtime.tool) add_failed_calls(runtime);                             // A tool has heard of each.
  add_unwritten_copies(runtime);
  if (leaks_count) add_leaks(runtime);
}

}  // namespace warpglass::simt::cuda
