#include "tools/stand_ins/ncu_profile.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "simt/base/error.h"
#include "simt/base/files.h"
#include "simt/instruments/advice/advice.h"
#include "tools/stand_ins/ncu_metrics.h"

namespace warpglass::stand_ins {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Rule, name, type, text, saving)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProfiledLaunch, process, program, mangled_name, grid, block, stream, metrics, rules)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Profile, device, compute_capability, launches)

namespace {

constexpr const char* kFormatKey = "warpglass_profile";
constexpr int kFormat = 1;
/// NVIDIA's tools number the default stream so.
constexpr std::uint32_t kDefaultStreamNumber = 7;

/// Advice is about all of a kernel's launches, whichever were profiled.
Rule rule_of(const simt::Advice& advice, const simt::Run& run) {
  const auto kernel = std::ranges::find(run.kernels(), advice.kernel, &simt::KernelProfile::name);
  const std::uint64_t launches = kernel->totals.launches;
  const std::string scope = launches > 1 ? fmt::format("Over all {} launches of this kernel: ", launches) : "";
  const std::string place = advice.where.line == 0 ? "" : fmt::format("{}:{}: ", advice.where.file, advice.where.line);
  return {.name = advice.kind,
          .type = "OPT",
          .text = fmt::format("{}{}{} {}", scope, place, advice.message, advice.cure),
          .saving = advice.ceiling ? 100 * (1 - 1 / *advice.ceiling) : 0};
}

}  // namespace

Profile profile_of(const WatchedProgram& program) {
  const simt::DeviceSpec& device = program.run.device();
  const std::vector<simt::Advice> advice = simt::advise(program.run);
  Profile profile{.device = device.name, .compute_capability = device.compute_capability};
  std::map<int, std::string> programs;
  std::set<std::string> advised;
  for (const simt::cuda::ToolEvent& event : program.events) {
    if (const auto* start = std::get_if<simt::cuda::ProcessStarted>(&event))
      programs[start->process] = std::filesystem::path(start->program).filename();
    const auto* launch = std::get_if<simt::cuda::LaunchProfiled>(&event);
    if (launch == nullptr) continue;
    std::vector<Rule> rules;
    if (!launch->limit.empty()) rules.push_back({"limit", "INF", launch->limit});
    if (launch->timing == simt::Timing::Estimated) {
      rules.push_back({"estimated", "INF",
                       "Its times and cache figures are estimated, from a sample of its blocks or from a like launch. "
                       "WARPGLASS_MODE=timed simulates every cycle."});
    }
    const bool is_first = advised.insert(launch->kernel).second;
    for (const simt::Advice& each : advice) {
      if (is_first && each.kernel == launch->kernel) rules.push_back(rule_of(each, program.run));
    }
    profile.launches.push_back({launch->process, programs[launch->process], launch->mangled_name,
                                to_string(launch->config.grid), to_string(launch->config.block),
                                kDefaultStreamNumber + launch->stream, with_derived_metrics(launch->metrics, device),
                                std::move(rules)});
  }
  return profile;
}

std::string to_report_text(const Profile& profile) {
  nlohmann::json report = profile;
  report[kFormatKey] = kFormat;
  return report.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + '\n';
}

Profile read_report(const std::string& file) try {
  const auto report = nlohmann::json::parse(read_file(file));
  if (report.at(kFormatKey) != kFormat) fail(ErrorKind::Input, "{} is from a newer Warpglass", file);
  return report.get<Profile>();
} catch (const nlohmann::json::exception&) {
  fail(ErrorKind::Input, "{} is not a report that Warpglass's ncu wrote; those of NVIDIA's cannot be read", file);
}

}  // namespace warpglass::stand_ins
