#pragma once

#include "simt/core/options.h"
#include "tools/cli/command_line.h"

namespace warpglass::cli {

/// Declares --device, --set, --mode, --check, --max-instructions, --threads and --json, under a heading of their own.
/// `options` holds the command's defaults; WARPGLASS_ variables change those, and the command line has the last word.
/// parse() checks that the JSON can be written.
void add_simulation_options(CommandLine& line, simt::SimulationOptions& options);

/// Only --device and --set.
void add_device_options(CommandLine& line, simt::SimulationOptions& options);

/// An option that names a file to write later. parse() checks that it can be written.
void add_output_option(CommandLine& line, std::string_view name, std::string& path, std::string_view help);

}  // namespace warpglass::cli
