// compute-sanitizer: its options, and which of the checkers' findings each of its tools reports.

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "simt/base/error.h"
#include "simt/base/terminal.h"
#include "simt/base/text.h"
#include "simt/cuda/toolkit.h"
#include "simt/instruments/profile/format.h"
#include "tools/stand_ins/sanitizer_reports.h"
#include "tools/stand_ins/tool_flags.h"
#include "tools/stand_ins/watched_program.h"

namespace warpglass::stand_ins {
namespace {

namespace cuda = simt::cuda;
using simt::Finding;

struct SanitizerOptions {
  std::string tool = "memcheck";
  std::string leak_check = "no";
  std::string api_errors = "explicit";
  std::string address_space = "global";
  std::string print_level = "warn";
  std::string prefix = "=========";
  std::string log_file;
  std::uint64_t error_status = 0;
  std::uint64_t print_limit = 100;
  bool checks_status = true;
  bool is_quiet = false;
  bool shows_version = false;
  std::vector<cuda::LaunchChoice> included, excluded;
  ReportStyle style;
};

/// "kns=scale,kne=_Z3sumPf". As in the real tool, these go by mangled names.
void add_kernel_filters(std::vector<cuda::LaunchChoice>& filters, const std::string& list) {
  constexpr auto kKeys = std::to_array<std::string_view>({"kne", "kernel_name", "kns", "kernel_substring", "regex"});
  for (const std::string& item : comma_separated(list)) {
    const auto [key, value] = simt::parse_assignment("--kernel-name", item);
    const bool is_whole = parse_choice("the key in --kernel-name", key, kKeys) < 2;
    filters.push_back({.kernel = is_whole ? value : "regex:" + value, .name_base = cuda::NameBase::Mangled});
    cuda::name_matcher(filters.back().kernel);  // Refuses a bad expression before the program runs.
  }
}

void declare_flags(ToolFlags& flags, SanitizerOptions& options) {
  flags.choice("--tool", {"memcheck", "racecheck", "initcheck", "synccheck"}, "what to look for", options.tool);
  flags.choice("--leak-check", {"no", "full"}, "memcheck: also report memory that is never freed", options.leak_check);
  flags.choice("--report-api-errors", {"explicit", "all", "no"}, "memcheck: report calls that fail",
               options.api_errors);
  flags.choice("--initcheck-address-space", {"global", "shared", "all"}, "initcheck: where to look",
               options.address_space);
  flags.option("--kernel-name", "kns=TEXT|kne=NAME|regex=PATTERN", "report only these kernels, by mangled name",
               [&](const std::string& list) { add_kernel_filters(options.included, list); });
  flags.option("--kernel-name-exclude", "...", "report all but these",
               [&](const std::string& list) { add_kernel_filters(options.excluded, list); });
  flags.count("--error-exitcode", "the exit status if the program succeeds but has errors", options.error_status);
  flags.yes_or_no("--check-exit-code", "say if the program fails", options.checks_status);
  flags.count("--print-limit", "show so many reports; 0 for all", options.print_limit);
  flags.choice("--print-level", {"info", "warn", "error", "fatal"}, "'error' leaves warnings out", options.print_level);
  flags.choice("--show-backtrace", {"yes", "host", "device", "no"}, "name the host's line", options.style.backtrace);
  flags.choice("--demangle", {"full", "simple", "no"}, "how kernels are named", options.style.demangle);
  flags.yes_or_no("--strip-paths", "name files without their folders", options.style.strips_paths);
  flags.text("--prefix", "TEXT", "what starts each line", options.prefix);
  flags.text("--log-file", "FILE", "write there, and not to standard output", options.log_file);
  flags.flag("-q --quiet", "print only the reports", options.is_quiet);
  flags.flag("-v --version", "the version of CUDA", options.shows_version);

  // Allocations lie far apart, a race's report names its threads, and there is no connection to wait for.
  flags.always(
      "--padding --launch-timeout --num-callers-host --num-callers-device --num-cuda-barriers --port "
      "--max-connections --force-synchronization-limit --racecheck-num-workers --racecheck-report "
      "--require-cuda-init --nvtx",
      {"*"});
  flags.always("--target-processes", {"all"});
  flags.always("--check-device-heap --check-api-memory-access --racecheck-memcpy-async", {"yes"});
  flags.always("--destroy-on-device-error", {"context"});
  flags.always("--language", {"c"});
  flags.always("--force-blocking-launches");
  flags.lacks(
      "-c --launch-count -s --launch-skip --save --read --xml --suppressions --generate-coredump --coredump-name "
      "--track-unused-memory --track-stream-ordered-races --racecheck-detect-level --dump-kernel-launches "
      "--print-session-details --target-processes-filter --mode --check-cache-control");
}

/// Puts the reports in the order in which things happened, and counts them.
class Sanitizer {
 public:
  Sanitizer(const SanitizerOptions& options, ToolLog& log) : options_(options), log_(log) {}

  void print(std::string_view lines) {
    for (const std::string_view line : split(lines.substr(0, lines.size() - 1), '\n'))
      log_.write(fmt::format("{}{}{}\n", options_.prefix, line.empty() ? "" : " ", simt::printable(line)));
  }

  void report(const WatchedProgram& program) {
    for (const cuda::ToolEvent& event : program.events) {
      if (const auto* launch = std::get_if<cuda::LaunchFlawed>(&event))
        launches_.try_emplace({launch->kernel, launch->where}, *launch);
    }
    const std::vector<Finding>& findings = program.run.findings();
    std::size_t next = 0;
    for (const cuda::ToolEvent& event : program.events) {
      const auto* call = std::get_if<cuda::CallFailed>(&event);
      if (call == nullptr) continue;
      while (next < std::min(call->findings_before, findings.size())) report(findings[next++]);
      if (options_.tool == "memcheck" && options_.api_errors != "no") add(call_report(*call, options_.style), true);
    }
    while (next < findings.size()) report(findings[next++]);
  }

  void print_summary() {
    const std::uint64_t all = errors_ + warnings_;
    if (options_.print_limit != 0 && all > options_.print_limit)
      print(fmt::format("{} more were not printed. Use --print-limit to see them\n", all - options_.print_limit));
    for (const auto& [command, count] : others_) {
      print(fmt::format("Note: {} that {} does not look for; '{}' shows {}\n",
                        simt::format_counted(count, "problem", "problems"), options_.tool, command,
                        count == 1 ? "it" : "them"));
    }
    if (options_.tool == "memcheck" && options_.leak_check == "full")
      print(fmt::format("LEAK SUMMARY: {} bytes leaked in {} allocations\n", leaked_bytes_, leaked_allocations_));
    const auto counted = [](std::uint64_t count, const char* noun) {
      return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
    };
    print(options_.tool != "racecheck"
              ? fmt::format("ERROR SUMMARY: {}\n", counted(errors_, "error"))
              : fmt::format("RACECHECK SUMMARY: {} displayed ({}, {})\n", counted(printed_, "hazard"),
                            counted(errors_, "error"), counted(warnings_, "warning")));
  }

  [[nodiscard]] bool has_reports() const { return errors_ + warnings_ != 0; }

 private:
  void add(const std::string& lines, bool is_error) {
    if (options_.print_level == "fatal" || (!is_error && options_.print_level == "error")) {
      errors_ += is_error ? 1 : 0;
      return;
    }
    ++(is_error ? errors_ : warnings_);
    if (options_.print_limit != 0 && printed_ == options_.print_limit) return;
    ++printed_;
    print(lines + '\n');
  }

  [[nodiscard]] bool is_filtered_out(const std::string& mangled_name) const {
    const auto names_it = [&](const cuda::LaunchChoice& choice) {
      return cuda::LaunchFilter(choice).chooses(mangled_name, "");
    };
    return (!options_.included.empty() && std::ranges::none_of(options_.included, names_it)) ||
           std::ranges::any_of(options_.excluded, names_it);
  }

  /// The command that shows a finding which this one leaves out. Empty if it is this one's to show.
  [[nodiscard]] std::string other_command(Hazard hazard) const {
    const auto unless = [](bool is_shown, const char* flags) {
      return is_shown ? "" : fmt::format("compute-sanitizer --tool {}", flags);
    };
    const bool is_initcheck = options_.tool == "initcheck";
    switch (hazard) {
      case Hazard::Fault: return "";  // It has ended the launch, so no tool can keep silent.
      case Hazard::Leak: return unless(options_.tool == "memcheck", "memcheck --leak-check full");
      case Hazard::SharedRace: return unless(options_.tool == "racecheck", "racecheck");
      case Hazard::Barrier: return unless(options_.tool == "synccheck", "synccheck");
      case Hazard::UnwrittenGlobal: return unless(is_initcheck && options_.address_space != "shared", "initcheck");
      case Hazard::UnwrittenShared:
        return unless(is_initcheck && options_.address_space != "global", "initcheck --initcheck-address-space shared");
      case Hazard::Other: break;
    }
    return "warpglass run";
  }

  void report(const Finding& finding) {
    const Hazard hazard = hazard_of(finding);
    if (hazard == Hazard::Leak && options_.leak_check == "no") return;
    const auto found = launches_.find({finding.kernel, finding.where});
    const cuda::LaunchFlawed launch =
        found != launches_.end() ? found->second : cuda::LaunchFlawed{.mangled_name = finding.kernel};
    if (hazard != Hazard::Fault && !finding.kernel.empty() && is_filtered_out(launch.mangled_name)) return;
    if (const std::string command = other_command(hazard); !command.empty()) {
      ++others_[command];
      return;
    }
    if (hazard == Hazard::Leak) leaked_bytes_ += leaked_bytes_of(finding), leaked_allocations_ += finding.count;
    add(finding_report(finding, launch, options_.style),
        hazard != Hazard::SharedRace || finding.severity == simt::Severity::Error);
  }

  const SanitizerOptions& options_;
  ToolLog& log_;
  std::map<std::pair<std::string, simt::SourceLine>, cuda::LaunchFlawed> launches_;
  std::map<std::string, std::uint64_t> others_;  // By the command that shows them.
  std::uint64_t errors_ = 0, warnings_ = 0, printed_ = 0;
  std::uint64_t leaked_bytes_ = 0, leaked_allocations_ = 0;
};

}  // namespace

int compute_sanitizer(const Words& arguments) {
  SanitizerOptions options;
  ToolFlags flags("compute-sanitizer",
                  "Usage: warpglass sanitize [OPTIONS] PROGRAM [ARGUMENTS]\n\n"
                  "Runs a CUDA program on the simulator, and reports its bugs in Compute Sanitizer's layout.\n\n");
  declare_flags(flags, options);
  const Words command = flags.parse(arguments);
  if (flags.shows_help()) return 0;
  if (options.shows_version) {
    fmt::print("Warpglass, standing in for NVIDIA (R) Compute Sanitizer of CUDA {}\n", cuda::kCudaRelease);
    return 0;
  }
  if (command.empty()) fail(ErrorKind::Input, "name a program to check\n'compute-sanitizer --help' says more.");
  if (options.error_status > 255) fail(ErrorKind::Input, "--error-exitcode must be at most 255");

  simt::SimulationOptions simulation = simt::options_from_environment();
  simulation.device.checks = options.tool == "memcheck" ? simt::Checks::Memory : simt::Checks::All;
  ToolLog log(options.log_file);
  Sanitizer sanitizer(options, log);
  const std::string banner = fmt::format("Simulated by Warpglass on {}; no GPU runs this\n",
                                         simt::load_device(simulation.device.device, simulation.device.set).name);
  options.is_quiet ? print_message("{}", banner) : sanitizer.print(banner + "COMPUTE-SANITIZER\n");
  const WatchedProgram program = run_watched(command, simulation);
  sanitizer.report(program);
  if (program.status != 0 && options.checks_status) sanitizer.print("Target application returned an error\n");
  if (!options.is_quiet || sanitizer.has_reports()) sanitizer.print_summary();
  log.finish();
  return program.status == 0 && sanitizer.has_reports() ? static_cast<int>(options.error_status) : program.status;
}

}  // namespace warpglass::stand_ins
