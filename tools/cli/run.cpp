#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstring>

#include "simt/base/error.h"
#include "simt/base/file_claims.h"
#include "simt/base/installation.h"
#include "simt/base/signals.h"
#include "simt/cuda/compiler/unsupported.h"
#include "simt/cuda/handover.h"
#include "simt/cuda/toolkit.h"
#include "simt/cuda/verdict.h"
#include "simt/instruments/debug_session.h"
#include "tools/cli/commands.h"
#include "tools/cli/compile_options.h"
#include "tools/cli/interrupt.h"
#include "tools/cli/shared_options.h"

namespace warpglass::cli {
namespace {

namespace cuda = simt::cuda;
using cuda::Words;
using cuda::operator+;

constexpr int kLoaderFailureStatus = 127;

std::atomic<pid_t> running_program = 0;
std::atomic<int> passed_signal = 0;
const bool is_debugged = simt::under_debugger();  // Ctrl-C then only pauses the program.

void pass_signal_on(int signal, siginfo_t* origin, void* /*context*/) {
  const bool is_ctrl_c = signal == SIGINT && origin->si_code == SI_KERNEL;  // A terminal sends it to the program too.
  if (signal != SIGINT || !is_debugged) passed_signal = signal;
  if (!is_ctrl_c && running_program != 0) ::kill(running_program, signal);
}

int become_program(const std::string& file, const Words& arguments) {
  cuda::exec(file, arguments);
  fmt::print(stderr, "warpglass: error: cannot run {}: {}\n", arguments.front(), std::strerror(errno));
  cuda::report_verdict(exit_status(ErrorKind::Input));
  return exit_status(ErrorKind::Input);
}

/// The signal is the one that ended the program, or else the one that asked it to end.
cuda::Process::Ending run_to_end(const std::string& file, const Words& arguments) {
  struct sigaction action = {};
  action.sa_sigaction = pass_signal_on;
  action.sa_flags = SA_SIGINFO;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (signal == SIGINT || !is_ignored(signal)) ::sigaction(signal, &action, nullptr);
  }
  survive_signal(SIGPIPE);
  cuda::Process program([&] { return become_program(file, arguments); });
  running_program = program.id();
  const auto [status, signal] = program.wait();
  running_program = 0;
  if (signal != 0 && signal != SIGINT && signal != SIGPIPE)
    print_message("warpglass: the program was ended by a signal: {}\n", ::strsignal(signal));
  return {status, signal != 0 ? signal : passed_signal.load()};
}

void put_first(const char* list, const std::filesystem::path& folder) {
  const std::string others = cuda::environment(list);
  ::setenv(list, (folder.string() + (others.empty() ? "" : ":") + others).c_str(), 1);
}

void export_options(simt::SimulationOptions options, const std::string& verdict_file) {
  simt::make_paths_absolute(options);
  for (const auto& [name, value] : simt::to_environment(options)) ::setenv(name.c_str(), value.c_str(), 1);
  ::setenv(cuda::kVerdictVariable, verdict_file.c_str(), 1);
  put_first("LD_LIBRARY_PATH", cuda::toolkit_libraries());
  put_first("PATH", cuda::toolkit_folder() / "bin");
  put_first("PYTHONPATH", cuda::toolkit_folder() / "python");
}

/// A wheel holds no links, so there libcuda.so.1 and its kin are copies, and each would load with a state of its own.
void restore_aliases(const std::filesystem::path& folder) {
  for (const auto& alias : std::filesystem::directory_iterator(cuda::toolkit_libraries())) {
    const std::string name = alias.path().filename();
    const std::size_t suffix = name.find(".so");
    if (alias.is_symlink() || !name.starts_with("lib") || suffix == std::string::npos) continue;
    const auto library = cuda::toolkit_libraries() / fmt::format("libwarpglass_{}.so", name.substr(3, suffix - 3));
    if (exists(library)) create_symlink(library, folder / name);
  }
  if (is_empty(folder)) return;
  // Through a link, a library looks for those it needs beside the link. Auditwheel keeps other projects' in the second.
  const std::filesystem::path own = data_folder().parent_path();
  for (const auto& place : {own, own / "../../warpglass.libs", folder}) put_first("LD_LIBRARY_PATH", place);
}

bool is_source(const std::string& file) { return cuda::language_of(file) != cuda::Language::None; }

std::string build_program(cuda::Compiler& compiler, const Words& files) {
  const InterruptGuard guard;  // So that temporary files are removed.
  Words objects;
  for (const std::string& file : files) {
    if (!is_source(file) && !file.ends_with(".o") && !file.ends_with(".a") && !file.ends_with(".so")) {
      fail(ErrorKind::Input, "'{}' is not a source file; the program's own arguments go after --", file);
    }
    objects.push_back(is_source(file) ? take_product(compiler.object_of_program(file)) : file);
  }
  std::string program = take_product(compiler.link(objects));
  if (guard.interrupted()) fail(ErrorKind::Interrupted, "interrupted");
  return program;
}

/// Unlike a shell, takes a program in the current folder by its bare name.
std::string locate_program(const std::string& name) {
  if (name.ends_with(".ptx")) fail(ErrorKind::Input, "{} has no host code; 'warpglass launch' runs its kernels", name);
  return std::filesystem::is_regular_file(name) ? std::filesystem::absolute(name).string() : name;
}

}  // namespace

int run_command(CommandLine& line) {
  cuda::CompileOptions compile{.host = {"-O2"}};
  simt::SimulationOptions options{.device = {.checks = simt::Checks::All}};
  Words arguments;
  line.usage("FILE.cu... [OPTIONS] [-- ARGUMENTS]");
  line.usage("PROGRAM [OPTIONS] [-- ARGUMENTS]");
  line.epilogue(
      "Examples:\n  warpglass run saxpy.cu\n  warpglass run main.cpp kernels.cu -I include --device t4 -- 4096\n"
      "  warpglass run pytest -- -q tests/");
  add_compile_options(line, compile);
  const auto for_linker = [&](auto flag, const auto& value) { compile.linker.push_back(std::string(flag) + value); };
  line.option(",l", "NAME", "link a library", for_linker);
  line.option(",L", "FOLDER", "look for libraries there too", for_linker);
  add_simulation_options(line, options);
  line.after_dashes(arguments);
  const Words operands = line.parse(1, CommandLine::kAny);
  const bool from_source = is_source(operands.front());
  if (!from_source) line.refuse_if_given("Compiling", "on a program that is built already");
  for (const std::string& word : operands + arguments) claim_argument(word);
  claim_input("/dev/stdin");
  cuda::Gathering gathering(options);

  compile.relocatable = operands.size() > 1;
  compile.set_device(options.device);
  cuda::Compiler compiler(compile);
  const std::string program = from_source ? build_program(compiler, operands) : locate_program(operands.front());
  const Words words = from_source ? Words{std::filesystem::path(operands.front()).replace_extension()} : operands;

  cuda::TemporaryFolder folder;
  const std::string verdict_file = folder.new_file(".verdict");
  export_options(options, verdict_file);
  const cuda::TemporaryFolder aliases;
  restore_aliases(aliases.path());
  const cuda::Process::Ending ending = run_to_end(program, words + arguments);
  const std::optional<int> verdict = cuda::read_verdict(verdict_file);
  if (!verdict && ending.status == kLoaderFailureStatus) cuda::refuse_unsupported_imports(program);
  if (!verdict) print_message("warpglass: the program made no CUDA call\n");
  // A program that could not start, or that refused its options, must not replace the files of an earlier run.
  const bool was_refused = verdict == exit_status(ErrorKind::Input);
  gathering.report(ending.signal == 0 ? "" : stopped_by_signal(ending.signal), !was_refused);
  return verdict.value_or(0) != 0 ? *verdict : ending.status;
}

}  // namespace warpglass::cli
