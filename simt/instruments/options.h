// The options of everything that simulates, as text: the command line and the environment share them.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "simt/base/file_kind.h"
#include "warpglass/simt_types.h"

namespace warpglass {

/// What a process that ends with such an error returns.
int exit_status(ErrorKind kind);

}  // namespace warpglass

namespace warpglass::simt {

struct SimulationOptions {
  DeviceOptions device;
  // Where to write the run in each form; empty for nowhere.
  std::string json;
  std::string report;
  std::string trace;
  std::string warp_log;
  std::string trace_warps;  ///< Which warp instructions to trace.
  std::string step;         ///< Which blocks to record for the Step view.
};

/// `--max-instructions` on the command line is WARPGLASS_MAX_INSTRUCTIONS in the environment.
struct SimulationOption {
  std::string_view name;
  std::string_view value_name;
  std::string_view help;
  /// Throws ErrorKind::Input, starting with `what`, unless the text is valid.
  void (*read)(SimulationOptions& options, std::string_view what, std::string_view text);
  /// Text that `read` turns back into the same value.
  std::string (*write)(const SimulationOptions& options);
  std::string SimulationOptions::* output = nullptr;  ///< If it names a file to write.
  FileKind output_kind = FileKind::Unknown;

  [[nodiscard]] std::string variable() const;
};

std::span<const SimulationOption> simulation_options();

/// `defaults`, changed by each WARPGLASS_ variable that is set and not empty.
SimulationOptions options_from_environment(SimulationOptions defaults = {});

/// The variables that pass these options on to another process.
std::map<std::string, std::string> to_environment(const SimulationOptions& options);

/// Claims the files that the options name as outputs, in the names of their variables.
void claim_outputs(const SimulationOptions& options);

/// For a process that may change its directory before it reads or writes the files.
void make_paths_absolute(SimulationOptions& options);

Mode parse_mode(std::string_view what, std::string_view text);
Checks parse_checks(std::string_view what, std::string_view text);
/// "KEY=VALUE"
std::pair<std::string, std::string> parse_assignment(std::string_view what, std::string_view text);

std::string_view to_string(Mode mode);
std::string_view to_string(Checks checks);

}  // namespace warpglass::simt
