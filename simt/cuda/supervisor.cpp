#include "simt/cuda/supervisor.h"

#include <atomic>
#include <csignal>
#include <cstring>

#include "simt/base/error.h"
#include "simt/base/installation.h"
#include "simt/base/signals.h"
#include "simt/cuda/compiler/unsupported.h"
#include "simt/cuda/toolkit.h"
#include "simt/cuda/verdict.h"
#include "simt/instruments/debug_session.h"

namespace warpglass::simt::cuda {
namespace {

constexpr int kLoaderFailureStatus = 127;

std::atomic<pid_t> running_program = 0;
std::atomic<int> passed_signal = 0;
const bool is_debugged = under_debugger();  // Ctrl-C then only pauses the program.

void pass_signal_on(int signal, siginfo_t* origin, void* /*context*/) {
  const bool is_ctrl_c = signal == SIGINT && origin->si_code == SI_KERNEL;  // A terminal sends it to the program too.
  if (signal != SIGINT || !is_debugged) passed_signal = signal;
  if (!is_ctrl_c && running_program != 0) ::kill(running_program, signal);
}

int become_program(const std::string& file, const Words& arguments) {
  exec(file, arguments);
  fmt::print(stderr, "warpglass: error: cannot run {}: {}\n", arguments.front(), std::strerror(errno));
  report_verdict(exit_status(ErrorKind::Input));
  return exit_status(ErrorKind::Input);
}

/// The signal is the one that ended the program, or else the one that asked it to end.
Process::Ending run_to_end(const std::string& file, const Words& arguments) {
  struct sigaction action = {};
  action.sa_sigaction = pass_signal_on;
  action.sa_flags = SA_SIGINFO;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (signal == SIGINT || !is_ignored(signal)) ::sigaction(signal, &action, nullptr);
  }
  survive_signal(SIGPIPE);
  Process program([&] { return become_program(file, arguments); });
  running_program = program.id();
  const auto [status, signal] = program.wait();
  running_program = 0;
  if (signal != 0 && signal != SIGINT && signal != SIGPIPE)
    print_message("warpglass: the program was ended by a signal: {}\n", ::strsignal(signal));
  return {status, signal != 0 ? signal : passed_signal.load()};
}

void put_first(const char* list, const std::filesystem::path& folder) {
  const std::string others = environment(list);
  ::setenv(list, (folder.string() + (others.empty() ? "" : ":") + others).c_str(), 1);
}

void export_options(SimulationOptions options, const std::string& verdict_file) {
  make_paths_absolute(options);
  for (const auto& [name, value] : to_environment(options)) ::setenv(name.c_str(), value.c_str(), 1);
  ::setenv(kVerdictVariable, verdict_file.c_str(), 1);
  put_first("LD_LIBRARY_PATH", toolkit_libraries());
  put_first("PATH", toolkit_folder() / "bin");
  put_first("PYTHONPATH", toolkit_folder() / "python");
  ::setenv("NVTX_INJECTION64_PATH", (toolkit_libraries() / "libwarpglass_cudart.so").c_str(), 1);
}

/// A wheel holds no links, so there libcuda.so.1 and its kin are copies, and each would load with a state of its own.
void restore_aliases(const std::filesystem::path& folder) {
  for (const auto& alias : std::filesystem::directory_iterator(toolkit_libraries())) {
    const std::string name = alias.path().filename();
    const std::size_t suffix = name.find(".so");
    if (alias.is_symlink() || !name.starts_with("lib") || suffix == std::string::npos) continue;
    const auto library = toolkit_libraries() / fmt::format("libwarpglass_{}.so", name.substr(3, suffix - 3));
    if (exists(library)) create_symlink(library, folder / name);
  }
  if (is_empty(folder)) return;
  // Through a link, a library looks for those it needs beside the link. Auditwheel keeps other projects' in the second.
  const std::filesystem::path own = data_folder().parent_path();
  for (const auto& place : {own, own / "../../warpglass.libs", folder}) put_first("LD_LIBRARY_PATH", place);
}

}  // namespace

std::string locate_program(const std::string& name) {
  if (name.ends_with(".ptx")) fail(ErrorKind::Input, "{} has no host code; 'warpglass launch' runs its kernels", name);
  return std::filesystem::is_regular_file(name) ? std::filesystem::absolute(name).string() : name;
}

int supervise(const std::string& program, const Words& arguments, const SimulationOptions& options,
              Gathering& gathering) {
  TemporaryFolder folder;
  const std::string verdict_file = folder.new_file(".verdict");
  export_options(options, verdict_file);
  const TemporaryFolder aliases;
  restore_aliases(aliases.path());
  const Process::Ending ending = run_to_end(program, arguments);
  const std::optional<int> verdict = read_verdict(verdict_file);
  if (!verdict && ending.status == kLoaderFailureStatus) refuse_unsupported_imports(program);
  if (!verdict) print_message("warpglass: the program made no CUDA call\n");
  // A program that could not start, or that refused its options, must not replace the files of an earlier run.
  const bool was_refused = verdict == exit_status(ErrorKind::Input);
  gathering.report(ending.signal == 0 ? "" : stopped_by_signal(ending.signal), !was_refused);
  return verdict.value_or(0) != 0 ? *verdict : ending.status;
}

}  // namespace warpglass::simt::cuda
