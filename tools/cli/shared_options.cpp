#include "tools/cli/shared_options.h"

#include <algorithm>

#include "simt/base/file_claims.h"
#include "simt/base/files.h"
#include "simt/base/independently.h"

namespace warpglass::cli {

void add_simulation_option(CommandLine& line, simt::SimulationOptions& options, std::string_view name) {
  const auto& option = *std::ranges::find(simt::simulation_options(), name, &simt::SimulationOption::name);
  const auto read = [&options, &option](auto what, const auto& text) { option.read(options, what, text); };
  line.option(option.name, option.value_name, option.help, read, option.write(options));
  if (name == "step") {
    line.after_parsing([&line, &options] {
      if (!options.step.empty() && options.report.empty() && options.json.empty())
        line.usage_error("--step needs --report or --json to write to");
    });
  }
  if (option.output == nullptr) return;
  line.after_parsing([&line, &options, &option] {
    const std::string writer = line.given(option.name) ? "--" + std::string(option.name) : option.variable();
    if (!(options.*option.output).empty()) claim_output(writer, options.*option.output, option.output_kind);
  });
}

void add_simulation_options(CommandLine& line, simt::SimulationOptions& options) {
  options = simt::options_from_environment(options);
  line.section("Simulation");
  for (const simt::SimulationOption& option : simt::simulation_options())
    add_simulation_option(line, options, option.name);
  line.after_parsing([&line, &options] {
    if (!options.trace_warps.empty() && options.trace.empty() && options.warp_log.empty()) {
      line.usage_error("--trace-warps needs --trace or --warp-log to write to");
    }
  });
}

void add_device_options(CommandLine& line, simt::SimulationOptions& options) {
  options.device = simt::options_from_environment(options).device;
  add_simulation_option(line, options, "device");
  add_simulation_option(line, options, "set");
}

void add_json_option(CommandLine& line, std::string& path, std::string_view help) {
  line.option("json", "FILE", path, help);
  line.after_parsing([&path] {
    if (!path.empty()) claim_output("--json", path, FileKind::Json);
  });
}

void print_and_save(std::string_view text, const std::string& json_path, std::string_view json) {
  const auto save = [&] {
    if (!json_path.empty()) write_file(json_path, json);
  };
  const auto print = [&] {
    if (!is_standard_output(json_path)) write_file("-", text);
  };
  do_independently({save, print});
}

}  // namespace warpglass::cli
