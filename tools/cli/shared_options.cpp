#include "tools/cli/shared_options.h"

#include "simt/core/files.h"

namespace warpglass::cli {
namespace {

void add_simulation_option(CommandLine& line, simt::SimulationOptions& options, const simt::SimulationOption& option) {
  const auto read = [&options, &option](auto what, const auto& text) { option.read(options, what, text); };
  line.option(option.name, option.value_name, option.help, read, option.write(options));
}

}  // namespace

void add_simulation_options(CommandLine& line, simt::SimulationOptions& options) {
  options = simt::options_from_environment(options);
  line.section("Simulation");
  for (const simt::SimulationOption& option : simt::simulation_options()) {
    if (option.name == "json") {
      add_output_option(line, option.name, options.json, option.help);
    } else {
      add_simulation_option(line, options, option);
    }
  }
}

void add_device_options(CommandLine& line, simt::SimulationOptions& options) {
  options.device = simt::options_from_environment(options).device;
  for (const simt::SimulationOption& option : simt::simulation_options()) {
    if (option.name == "device" || option.name == "set") add_simulation_option(line, options, option);
  }
}

void add_output_option(CommandLine& line, std::string_view name, std::string& path, std::string_view help) {
  line.option(name, "FILE", path, help);
  line.after_parsing([&path] {
    if (!path.empty()) check_writable(path);
  });
}

}  // namespace warpglass::cli
