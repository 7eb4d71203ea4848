// ncu: runs the program or reads a report, and says what was profiled.

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "simt/base/error.h"
#include "simt/base/files.h"
#include "simt/base/terminal.h"
#include "simt/base/text.h"
#include "simt/instruments/profile/format.h"
#include "simt/instruments/profile/summary.h"
#include "tools/stand_ins/ncu_metrics.h"
#include "tools/stand_ins/ncu_options.h"

namespace warpglass::stand_ins {
namespace {

namespace cuda = simt::cuda;

std::string simulated_line(std::string_view device) {
  return fmt::format("==PROF== Simulated by Warpglass on {}; no GPU runs this, and times are its model's\n",
                     simt::printable(device));
}

std::string unknown_metric_warnings(const PageOptions& page) {
  std::vector<std::string_view> known;
  for (const MetricInfo& metric : known_metrics()) known.emplace_back(metric.name);
  std::string text;
  for (const Section::Row& row : page.sections.front().header) {
    if (unit_of(row.metric)) continue;
    text += fmt::format("==WARNING== {} is not among the metrics that are modelled, which --query-metrics lists{}\n",
                        simt::printable(row.metric), suggestion(row.metric, known));
  }
  return text;
}

std::string progress_lines(const WatchedProgram& program) {
  std::string text;
  std::string endings;
  std::size_t number = 0;
  for (const cuda::ToolEvent& event : program.events) {
    if (const auto* start = std::get_if<cuda::ProcessStarted>(&event)) {
      text += fmt::format("==PROF== Connected to process {} ({})\n", start->process, simt::printable(start->program));
      endings += fmt::format("==PROF== Disconnected from process {}\n", start->process);
    } else if (const auto* launch = std::get_if<cuda::LaunchProfiled>(&event)) {
      text += fmt::format("==PROF== Profiling \"{}\" - {}: 0%....50%....100% - 1 pass\n",
                          simt::printable(cuda::name_as(cuda::NameBase::Function, launch->mangled_name)), number++);
    }
  }
  return text + endings;
}

std::string trouble_lines(const WatchedProgram& program, const Profile& profile) {
  std::string text;
  std::set<std::string> said;
  for (const cuda::ToolEvent& event : program.events) {
    const auto* call = std::get_if<cuda::CallFailed>(&event);
    if (call == nullptr || call->cause.empty()) continue;
    const std::string line = fmt::format("{} failed with {}: {}", call->call, call->code_name, call->cause);
    if (said.insert(line).second) text += fmt::format("==WARNING== {}\n", simt::printable(line));
  }
  for (const simt::Finding& finding : program.run.findings()) {
    if (finding.severity != simt::Severity::Error) continue;
    text += "==ERROR== LaunchFailed\n";
    print_message("{}", simt::finding_text(finding, Painter::for_stream(stderr)));
  }
  if (program.status != 0)
    text += fmt::format("==ERROR== The application returned an error code ({}).\n", program.status);
  if (!profile.launches.empty()) return text;
  text += "==WARNING== No kernels were profiled.\n";
  if (!program.run.kernels().empty()) text += "Available Kernels:\n";
  for (std::size_t i = 0; i < program.run.kernels().size(); ++i)
    text += fmt::format("{}. {}\n", i + 1, simt::printable(program.run.kernels()[i].name()));
  return text;
}

void print_report(const NcuOptions& options, ToolLog& log) {
  Profile profile = read_report(options.import_file);
  cuda::LaunchFilter filter(options.launches);
  filter.is_started = true;
  std::vector<ProfiledLaunch> chosen;
  for (ProfiledLaunch& launch : profile.launches) {
    if (filter.chooses(launch.mangled_name, "")) chosen.push_back(std::move(launch));
  }
  profile.launches = std::move(chosen);
  // Scripts read an imported report's values from its first line on.
  const std::string notes = simulated_line(profile.device) + unknown_metric_warnings(options.page);
  options.page.is_csv ? print_message("{}", notes) : log.write(notes);
  log.write(page_text(profile, options.page));
}

int profile_program(const NcuOptions& options, ToolLog& log) {
  simt::SimulationOptions simulation = simt::options_from_environment();
  simulation.device.checks = simt::Checks::Memory;
  simulation.device.cache_control = options.cache_control;
  const bool exports = !options.export_file.empty();
  if (exports) {
    simulation.report = std::filesystem::path(options.export_file).replace_extension(".html");
    if (!options.overwrites && std::filesystem::exists(options.export_file))
      fail(ErrorKind::Input, "{} exists already; -f overwrites it", options.export_file);
    check_writable(options.export_file);
  }
  const std::string banner = simulated_line(simt::load_device(simulation.device.device, simulation.device.set).name);
  options.is_quiet ? print_message("{}", banner) : log.write(banner);
  log.write(unknown_metric_warnings(options.page));

  const WatchedProgram program = run_watched(options.command, simulation, options.launches);
  const Profile profile = profile_of(program);
  if (!options.is_quiet) log.write(progress_lines(program));
  log.write(trouble_lines(program, profile));
  if (exports && !profile.launches.empty()) {
    write_file(options.export_file, to_report_text(profile));
    if (!options.is_quiet) {
      log.write(fmt::format("==PROF== Report: {}, for --import. NVIDIA's viewer cannot open it; open {} in a browser\n",
                            options.export_file, simulation.report));
    }
  }
  if (options.prints_page) log.write(page_text(profile, options.page));
  return program.status == 0 && program.run.has_errors() ? exit_status(ErrorKind::Fault) : program.status;
}

}  // namespace

int ncu(const Words& arguments) {
  const std::optional<NcuOptions> options = parse_ncu_options(arguments);
  if (!options) return 0;
  ToolLog log(options->log_file);
  int status = 0;
  if (options->import_file.empty()) {
    status = profile_program(*options, log);
  } else {
    print_report(*options, log);
  }
  log.finish();
  return status;
}

}  // namespace warpglass::stand_ins
