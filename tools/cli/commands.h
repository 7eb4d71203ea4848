// Every command of the program. Each is one file in this folder and one row here, in the order of the help.
#pragma once

#include <array>
#include <string_view>

#include "tools/cli/command_line.h"

namespace warpglass::cli {

struct Command {
  std::string_view name;
  std::string_view summary;
  /// Returns the exit status. main() prints an Error that it throws, and exits with the status of its kind.
  int (*run)(CommandLine& line);
};

int train_command(CommandLine& line);
int diff_command(CommandLine& line);
int compare_command(CommandLine& line);
int run_command(CommandLine& line);
int cc_command(CommandLine& line);
int env_command(CommandLine& line);
int ncu_command(CommandLine& line);
int sanitize_command(CommandLine& line);
int smi_command(CommandLine& line);
int setup_command(CommandLine& line);
int launch_command(CommandLine& line);
int debug_command(CommandLine& line);
int lesson_command(CommandLine& line);
int serve_command(CommandLine& line);
int lower_command(CommandLine& line);
int devices_command(CommandLine& line);
int occupancy_command(CommandLine& line);
int report_command(CommandLine& line);
int help_command(CommandLine& line);

inline constexpr auto kCommands = std::to_array<Command>({
    {"train", "Train a model, with every operation running on the simulated GPU", train_command},
    {"run", "Compile a CUDA program if need be, then run, check and profile it", run_command},
    {"cc", "Compile and link like nvcc, for the simulator", cc_command},
    {"env", "Print the exports that make 'make' and CMake build for the simulator", env_command},
    {"ncu", "Profile a program like Nsight Compute's ncu", ncu_command},
    {"sanitize", "Check a program like compute-sanitizer", sanitize_command},
    {"smi", "Describe the simulated GPU like nvidia-smi", smi_command},
    {"setup", "Make an environment whose PyTorch runs on the simulator", setup_command},
    {"launch", "Run one kernel on numbers and .npy arrays, with no host code", launch_command},
    {"debug", "Step through the kernels that 'run' or 'launch' would run, as with gdb", debug_command},
    {"lesson", "Take or teach a course whose kernels are checked for results, bugs and speed", lesson_command},
    {"serve", "Open the course and a playground in a browser, for yourself or a class", serve_command},
    {"lower", "Print a kernel as it runs: its instructions, registers and spills", lower_command},
    {"occupancy", "Show how many blocks fit on an SM, and what limits them", occupancy_command},
    {"devices", "List the simulated GPUs, or print one as TOML to copy and change", devices_command},
    {"report", "Draw a saved run as one HTML page", report_command},
    {"diff", "Show what changed between two saved runs, by kernel and by metric", diff_command},
    {"compare", "Check the array in one .npy file against that in another", compare_command},
    {"help", "Show the commands, or the options of one", help_command},
});

/// Runs the command of that name, or throws ErrorKind::Input.
int run_named_command(std::string_view name, std::vector<std::string> arguments);

}  // namespace warpglass::cli
