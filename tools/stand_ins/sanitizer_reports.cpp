// A finding has its details in a sentence, from which these take the few that the layout sets apart. Where the sentence
// has another form, it is shown whole.

#include "tools/stand_ins/sanitizer_reports.h"

#include <fmt/format.h>

#include <regex>

#include "simt/instruments/check/race_sentence.h"
#include "simt/instruments/profile/format.h"

namespace warpglass::stand_ins {
namespace {

namespace cuda = simt::cuda;
using simt::Finding;

/// The whole match and its groups, or none.
cuda::Words groups_in(const Finding& finding, const char* pattern) {
  std::smatch match;
  std::regex_search(finding.message, match, std::regex(pattern));
  return {match.begin(), match.end()};
}

constexpr const char* kUnwritten =
    R"(^(read of|atomic update of|a copy to the host reads) (global|shared) memory, (.*))";

std::string place_text(const simt::SourceLine& place, const ReportStyle& style) {
  const std::string file = style.strips_paths ? std::filesystem::path(place.file).filename().string() : place.file;
  return fmt::format("{}:{}", file, place.line);
}

std::string backtrace(const simt::SourceLine& caller, std::string_view when, const ReportStyle& style) {
  if (caller.line == 0 || (style.backtrace != "yes" && style.backtrace != "host")) return "";
  return fmt::format("    Saved host backtrace up to driver entry point at {}\n        Host Frame: {}\n", when,
                     place_text(caller, style));
}

class Report {
 public:
  Report(const Finding& finding, const cuda::LaunchFlawed& launch, const ReportStyle& style)
      : finding_(finding), launch_(launch), style_(style) {}

  [[nodiscard]] std::string fault() const {
    const cuda::Words access = groups_in(finding_, R"(^(\w+) (read|write|atomic) of (\d+) bytes? )");
    if (access.empty())
      return in_kernel(finding_.kind == "assert" ? "Device-side assertion failed" : "Error: " + finding_.kind,
                       explanation());
    return in_kernel(fmt::format("Invalid __{}__ {} of size {} bytes", access[1], access[2], access[3]), bad_address());
  }

  [[nodiscard]] std::string race() const {
    const auto verbs = simt::check::read_race(finding_.message).value().verb;
    const auto access = [](const std::string& verb) { return verb == "reads" ? "Read" : "Write"; };
    return fmt::format("{}: Race reported between {} access at {}\n    and {} access at {} [{}]\n{}",
                       finding_.severity == simt::Severity::Error ? "Error" : "Warning", access(verbs[0]),
                       code_at(finding_.where), access(verbs[1]), code_at(finding_.other.value_or(finding_.where)),
                       simt::format_counted(finding_.count, "time", "times"), explanation());
  }

  [[nodiscard]] std::string barrier() const {
    const bool is_mask = finding_.message.starts_with("the mask");
    return in_kernel(is_mask ? "Barrier error detected. Invalid arguments."
                             : "Barrier error detected. Divergent thread(s) in block.",
                     explanation());
  }

  [[nodiscard]] std::string unwritten() const {
    if (finding_.kernel.empty())
      return "Host API uninitialized memory access on access by cudaMemcpy source.\n" + explanation() +
             backtrace(finding_.where, "error", style_);
    return in_kernel(fmt::format("Uninitialized __{}__ memory read", groups_in(finding_, kUnwritten)[2]),
                     explanation());
  }

  [[nodiscard]] std::string leak() const {
    return fmt::format("Leaked {} bytes in {}\n{}", leaked_bytes_of(finding_),
                       simt::format_counted(finding_.count, "allocation", "allocations"),
                       backtrace(finding_.where, "allocation time", style_));
  }

 private:
  [[nodiscard]] std::string code_at(const simt::SourceLine& place) const {
    using enum cuda::NameBase;
    const auto base = style_.demangle == "full" ? Demangled : style_.demangle == "simple" ? Function : Mangled;
    const std::string kernel = cuda::name_as(base, launch_.mangled_name);
    return place.line == 0 ? kernel : fmt::format("{} in {}", kernel, place_text(place, style_));
  }

  [[nodiscard]] std::string explanation() const { return simt::wrapped(finding_.message, 4); }

  [[nodiscard]] std::string in_kernel(std::string_view heading, std::string_view details) const {
    const simt::Dim3 thread = finding_.thread;
    const simt::Dim3 block = finding_.block;
    return fmt::format("{}\n    at {}\n    by thread ({},{},{}) in block ({},{},{}){}\n{}{}", heading,
                       code_at(finding_.where), thread.x, thread.y, thread.z, block.x, block.y, block.z,
                       finding_.count > 1 ? fmt::format(", and {} times more", finding_.count - 1) : "", details,
                       backtrace(launch_.caller, "kernel launch time", style_));
  }

  [[nodiscard]] std::string bad_address() const {
    const cuda::Words address = groups_in(finding_, " at (0x[0-9a-f]+), which is ");
    if (address.empty()) return explanation();
    const std::string first = fmt::format("    Address {} is {}\n", address[1],
                                          finding_.kind == "misaligned" ? "misaligned" : "out of bounds");
    const cuda::Words near = groups_in(
        finding_,
        R"(which is (\d+) bytes (past the end of|before|into) a (\d+)-byte allocation at (0x[0-9a-f]+)(;|$))");
    if (near.empty()) return first + explanation();
    // NVIDIA counts from the allocation's last byte, so the first one past its end is 1 after it.
    const std::string relation = near[2] == "into"     ? "inside"
                                 : near[2] == "before" ? near[1] + " bytes before"
                                                       : fmt::format("{} bytes after", std::stoull(near[1]) + 1);
    return fmt::format("{}    and is {} the nearest allocation at {} of size {} bytes\n", first, relation, near[4],
                       near[3]);
  }

  const Finding& finding_;
  const cuda::LaunchFlawed& launch_;
  const ReportStyle& style_;
};

}  // namespace

Hazard hazard_of(const Finding& finding) {
  if (finding.kind == "leak") return Hazard::Leak;
  if (finding.kind == "barrier") return Hazard::Barrier;
  if (finding.kind == "race") {
    const auto race = simt::check::read_race(finding.message);
    return race && race->where.starts_with("shared memory") ? Hazard::SharedRace : Hazard::Other;
  }
  if (finding.kind == "unwritten-read") {
    const cuda::Words read = groups_in(finding, kUnwritten);
    return read.empty() ? Hazard::Other : read[2] == "global" ? Hazard::UnwrittenGlobal : Hazard::UnwrittenShared;
  }
  return finding.severity == simt::Severity::Error ? Hazard::Fault : Hazard::Other;
}

std::uint64_t leaked_bytes_of(const Finding& leak) { return std::stoull(leak.message); }

std::string finding_report(const Finding& finding, const cuda::LaunchFlawed& launch, const ReportStyle& style) {
  const Report report(finding, launch, style);
  switch (hazard_of(finding)) {
    case Hazard::Leak: return report.leak();
    case Hazard::SharedRace: return report.race();
    case Hazard::Barrier: return report.barrier();
    case Hazard::UnwrittenGlobal:
    case Hazard::UnwrittenShared: return report.unwritten();
    default: return report.fault();
  }
}

std::string call_report(const cuda::CallFailed& call, const ReportStyle& style) {
  const std::string name = call.call == "a kernel launch" ? "cudaLaunchKernel" : call.call;  // For <<< >>>.
  return fmt::format("Program hit {} (error {}) due to \"{}\" on CUDA API call to {}.\n{}{}", call.code_name, call.code,
                     call.code_text, name, simt::wrapped(call.cause, 4), backtrace(call.caller, "error", style));
}

}  // namespace warpglass::stand_ins
