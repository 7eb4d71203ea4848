#include "simt/instruments/options.h"

#include <array>
#include <cctype>
#include <cstdlib>
#include <filesystem>

#include "simt/base/error.h"
#include "simt/base/file_claims.h"
#include "simt/base/text.h"
#include "simt/instruments/warp_choice.h"

namespace warpglass {

int exit_status(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::Input: return 2;
    case ErrorKind::Compile: return 100;
    case ErrorKind::Fault: return 101;
    case ErrorKind::Limit: return 102;
    case ErrorKind::Unsupported: return 103;
    case ErrorKind::Interrupted: return 130;
  }
  return 1;
}

}  // namespace warpglass

namespace warpglass::simt {
namespace {

// In the order of the enumerations.
constexpr auto kModeNames = std::to_array<std::string_view>({"functional", "sampled", "timed", "forecast"});
constexpr auto kChecksNames = std::to_array<std::string_view>({"memory", "all"});
constexpr auto kCacheControlNames = std::to_array<std::string_view>({"none", "all"});

constexpr std::uint64_t kMostThreads = 1024;

/// "a=1,list=[2,3],b=4": a comma separates two settings only where a key follows it.
void read_settings(SimulationOptions& options, std::string_view what, std::string_view text) {
  while (true) {
    const std::size_t next_equals = text.find('=', text.find('=') + 1);
    const std::size_t comma = next_equals == std::string_view::npos ? next_equals : text.rfind(',', next_equals);
    auto [key, value] = parse_assignment(what, text.substr(0, comma));
    options.device.set[std::move(key)] = std::move(value);
    if (comma == std::string_view::npos) return;
    text.remove_prefix(comma + 1);
  }
}

std::string write_settings(const SimulationOptions& options) {
  std::string text;
  for (const auto& [key, value] : options.device.set)
    text += fmt::format("{}{}={}", text.empty() ? "" : ",", key, value);
  return text;
}

template <std::string SimulationOptions::* kPath>
constexpr SimulationOption output_option(std::string_view name, FileKind kind, std::string_view help) {
  return {.name = name,
          .value_name = "FILE",
          .help = help,
          .read = [](SimulationOptions& options, std::string_view, std::string_view text) { options.*kPath = text; },
          .write = [](const SimulationOptions& options) { return options.*kPath; },
          .output = kPath,
          .output_kind = kind};
}

constexpr auto kSimulationOptions = std::to_array<SimulationOption>({
    {.name = "device",
     .value_name = "NAME|FILE.toml",
     .help = "the GPU to simulate; 'warpglass devices' lists them",
     .read = [](auto& options, auto, auto text) { options.device.device = text; },
     .write = [](const auto& options) { return options.device.device; }},
    {.name = "set",
     .value_name = "KEY=VALUE",
     .help = "change one figure of the device, such as sm_count=56; may be repeated",
     .read = read_settings,
     .write = write_settings},
    {.name = "mode",
     .value_name = "MODE",
     .help = "'sampled' times new launches and estimates repeats, 'timed' times all, 'functional' only counts, "
             "'forecast' leaves out the values of large launches",
     .read = [](auto& options, auto what, auto text) { options.device.mode = parse_mode(what, text); },
     .write = [](const auto& options) { return std::string(to_string(options.device.mode)); }},
    {.name = "cache-control",
     .value_name = "none|all",
     .help = "'all' empties the caches before each launch, as Nsight Compute does",
     .read =
         [](auto& options, auto what, auto text) {
           options.device.cache_control = static_cast<CacheControl>(parse_choice(what, text, kCacheControlNames));
         },
     .write =
         [](const auto& options) {
           return std::string(kCacheControlNames[static_cast<std::size_t>(options.device.cache_control)]);
         }},
    {.name = "check",
     .value_name = "all|memory",
     .help = "'memory' checks bounds and alignment; 'all' adds races, unwritten reads and misuse of barriers",
     .read = [](auto& options, auto what, auto text) { options.device.checks = parse_checks(what, text); },
     .write = [](const auto& options) { return std::string(to_string(options.device.checks)); }},
    {.name = "max-instructions",
     .value_name = "N",
     .help = "stop a launch after this many warp instructions with no block finishing",
     .read = [](auto& options, auto what, auto text) { options.device.max_instructions = parse_count(what, text, 1); },
     .write = [](const auto& options) { return std::to_string(options.device.max_instructions); }},
    {.name = "threads",
     .value_name = "N",
     .help = "host threads; 0 uses all cores",
     .read = [](auto& options, auto what,
                auto text) { options.device.threads = static_cast<int>(parse_count(what, text, 0, kMostThreads)); },
     .write = [](const auto& options) { return std::to_string(options.device.threads); }},
    output_option<&SimulationOptions::json>("json", FileKind::Json, "write the run as JSON"),
    output_option<&SimulationOptions::report>("report", FileKind::Page, "write the run as one HTML page"),
    {.name = "step",
     .value_name = "CHOICE",
     .help = "the blocks that the report's Step view shows, such as launch=0,block=3; kernel= chooses too",
     .read =
         [](auto& options, auto what, auto text) {
           WarpChoice::parse_blocks(what, text);
           options.step = text;
         },
     .write = [](const auto& options) { return options.step; }},
    output_option<&SimulationOptions::trace>("trace", FileKind::Trace, "write the run as a trace for Perfetto"),
    {.name = "trace-warps",
     .value_name = "CHOICE",
     .help = "also trace every instruction of these warps: 'all', or such as launch=0,block=0-3,cycle=100-200; "
             "kernel= and warp= choose too",
     .read =
         [](auto& options, auto what, auto text) {
           WarpChoice::parse(what, text);
           options.trace_warps = text;
         },
     .write = [](const auto& options) { return options.trace_warps; }},
    output_option<&SimulationOptions::warp_log>(
        "warp-log", FileKind::WarpLog, "write warp instructions as JSON Lines: those of --trace-warps, or else all"),
});

}  // namespace

std::string SimulationOption::variable() const {
  std::string text = "WARPGLASS_";
  for (const char letter : name) text += letter == '-' ? '_' : static_cast<char>(std::toupper(letter));
  return text;
}

std::span<const SimulationOption> simulation_options() { return kSimulationOptions; }

SimulationOptions options_from_environment(SimulationOptions defaults) {
  for (const SimulationOption& option : kSimulationOptions) {
    const std::string variable = option.variable();
    const char* text = std::getenv(variable.c_str());
    if (text != nullptr && *text != '\0') option.read(defaults, variable, text);
  }
  return defaults;
}

std::map<std::string, std::string> to_environment(const SimulationOptions& options) {
  std::map<std::string, std::string> variables;
  for (const SimulationOption& option : kSimulationOptions) variables[option.variable()] = option.write(options);
  return variables;
}

void claim_outputs(const SimulationOptions& options) {
  for (const SimulationOption& option : kSimulationOptions) {
    if (option.output == nullptr || (options.*option.output).empty()) continue;
    claim_output(option.variable(), options.*option.output, option.output_kind);
  }
}

void make_paths_absolute(SimulationOptions& options) {
  std::string& device = options.device.device;
  if (to_lower(device).ends_with(".toml") || device.find('/') != std::string::npos) {
    device = std::filesystem::absolute(device);
  }
  for (const SimulationOption& option : kSimulationOptions) {
    if (option.output == nullptr) continue;
    std::string& path = options.*option.output;
    if (!path.empty() && path != "-") path = std::filesystem::absolute(path);
  }
}

Mode parse_mode(std::string_view what, std::string_view text) {
  return static_cast<Mode>(parse_choice(what, text, kModeNames));
}

Checks parse_checks(std::string_view what, std::string_view text) {
  return static_cast<Checks>(parse_choice(what, text, kChecksNames));
}

std::pair<std::string, std::string> parse_assignment(std::string_view what, std::string_view text) {
  const std::size_t equals = text.find('=');
  const std::string_view key = trim(text.substr(0, equals));
  if (equals == std::string_view::npos || key.empty()) {
    fail(ErrorKind::Input, "{} must have the form KEY=VALUE, not '{}'", what, text);
  }
  return {std::string(key), std::string(trim(text.substr(equals + 1)))};
}

std::string_view to_string(Mode mode) { return kModeNames[static_cast<std::size_t>(mode)]; }
std::string_view to_string(Checks checks) { return kChecksNames[static_cast<std::size_t>(checks)]; }

}  // namespace warpglass::simt
