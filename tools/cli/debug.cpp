#include "tools/cli/debug.h"

#include <algorithm>

#include "simt/arch/device_file.h"
#include "simt/base/error.h"
#include "simt/base/file_claims.h"
#include "simt/base/files.h"
#include "simt/base/installation.h"
#include "simt/instruments/debug_session.h"
#include "simt/instruments/debugger.h"
#include "tools/cli/commands.h"
#include "tools/cli/compile_options.h"
#include "tools/cli/shared_options.h"

namespace warpglass::cli {
namespace {

using simt::cuda::Words;
using simt::cuda::operator+;

constexpr std::string_view kDebugExamples = R"(Examples:
  warpglass debug saxpy.cu -- 4096
  warpglass debug saxpy.cu saxpy --grid 4 --block 256 1000 2.0 x.npy y.npy
  warpglass debug saxpy.cu --batch -ex 'break 5 if i == 7' -ex run -ex 'print x[i]')";

[[noreturn]] void refuse_timing(std::string_view option) {
  fail(ErrorKind::Input, "{} would show unoptimised code that is not timed; use it with 'run' or 'launch'", option);
}

/// Whether they are among the words, or come from the environment.
void refuse_timed_outputs(const Words& words, const simt::SimulationOptions& options) {
  for (const simt::SimulationOption& option : simt::simulation_options()) {
    const bool chooses = option.name == "trace-warps" || option.name == "step";
    if ((option.output == nullptr && !chooses) || option.name == "json") continue;
    const std::string spelling = fmt::format("--{}", option.name);
    const auto names_it = [&](const std::string& word) { return word.substr(0, word.find('=')) == spelling; };
    if (std::any_of(words.begin(), std::ranges::find(words, "--"), names_it) || !option.write(options).empty())
      refuse_timing(spelling);
  }
}

/// So that breakpoints can be checked, and errors of the compiler shown, before anything runs.
std::vector<debug::PtxFile> device_code(const Words& files, const simt::cuda::CompileOptions& options) {
  std::vector<debug::PtxFile> modules;
  simt::cuda::Compiler compiler(options);
  bool knows_all = true;
  for (const std::string& file : files) {
    const simt::cuda::Language language = simt::cuda::language_of(file);
    if (to_lower(file).ends_with(".ptx")) {
      modules.push_back({file, read_file(file)});
    } else if (language == simt::cuda::Language::Cuda) {
      modules.push_back({file, read_file(compiler.ptx(file).file)});
    } else {
      knows_all &= language != simt::cuda::Language::None;
    }
  }
  return knows_all ? modules : std::vector<debug::PtxFile>();
}

}  // namespace

Words take_debugger_options(const CommandLine& line, debug::Request& request) {
  Words others;
  const Words& words = line.arguments();
  auto word = words.begin();
  for (; word != words.end() && *word != "--"; ++word) {
    const std::size_t equals = word->find('=');
    const std::string name = word->substr(0, equals).substr(word->starts_with("--") ? 1 : 0);
    const bool is_file = name == "-x" || name == "-command";
    if (is_file || name == "-ex" || name == "-eval-command") {
      if (equals == std::string::npos && word + 1 == words.end()) fail(ErrorKind::Input, "{} needs a value", *word);
      const std::string value = equals == std::string::npos ? *++word : word->substr(equals + 1);
      if (is_file && !std::filesystem::exists(value)) read_file(value);  // Says why not.
      if (is_file) claim_input(value);
      request.script.push_back({is_file ? "source " + value : value});
    } else if (name == "-batch") {
      request.batch = true;
    } else if (name != "-q" && name != "-quiet" && name != "-args") {
      others.push_back(*word);
    }
  }
  return others + Words(word, words.end());
}

int run_own_command(const Words& words, const std::filesystem::path& folder) {
  simt::cuda::Process command([&] {
    std::filesystem::current_path(folder);
    simt::cuda::exec("/proc/self/exe", Words{"warpglass"} + words);
    return exit_status(ErrorKind::Input);
  });
  return command.wait().status;
}

int run_debugger(debug::Request& request, const Words& files, const simt::cuda::CompileOptions& compile) {
  const std::string library = data_folder() / debug::kLibraryName;
  auto* const debug =
      reinterpret_cast<int (*)(const debug::Request&)>(simt::debugger_function(library, debug::kEntryName));
  ::setenv(simt::kDebuggerVariable, library.c_str(), 1);
  request.modules = device_code(files, compile);
  const bool builds = !request.modules.empty() && !to_lower(files[0]).ends_with(".ptx");
  fmt::print(stderr,
             "warpglass: {}Rounding and timing differ from a normal run:\nno time is simulated, and warps take turns "
             "line by line.\n",
             builds && compile.compiler == simt::cuda::DeviceCompiler::Clang ? "Kernels are built with -O0 -g. " : "");
  return debug(request);
}

int debug_command(CommandLine& given) {
  debug::Request request;
  Words words = take_debugger_options(given, request);
  const bool names_command =
      !words.empty() && (words[0] == "run" || words[0] == "launch") && !std::filesystem::exists(words[0]);
  if (names_command) words.erase(words.begin());

  // The rest goes to `run` or `launch` as it is. It is read here too, to find the files and how to compile them.
  CommandLine line("debug", std::ranges::find(kCommands, "debug", &Command::name)->summary, words);
  simt::cuda::CompileOptions compile;
  simt::SimulationOptions options = simt::options_from_environment({.device = {.checks = simt::Checks::All}});
  refuse_timed_outputs(words, options);
  Words arguments;
  line.usage("FILE.cu...|PROGRAM [OPTIONS] [-- ARGUMENTS]");
  line.usage("FILE.cu|FILE.ptx KERNEL --grid G --block B [OPTIONS] ARGUMENTS...");
  line.epilogue(fmt::format("{}\n{}", kDebuggerOptionsHelp, kDebugExamples));
  const auto pass_on = [](auto /*what*/, const auto& /*text*/) {};
  line.option("grid", "X[,Y[,Z]]", "blocks in the grid, for one kernel with no host code", pass_on);
  line.option("block", "X[,Y[,Z]]", "threads in a block", pass_on);
  line.option("shared", "BYTES", "dynamic shared memory of a block", pass_on);
  add_compile_options(line, compile);
  line.option(",l", "NAME", "link a library", pass_on);
  line.option(",L", "FOLDER", "look for libraries there too", pass_on);
  line.section("Simulation");
  for (const char* name : {"device", "set", "check", "max-instructions", "threads"})
    add_simulation_option(line, options, name);
  const auto require_functional = [](auto what, const auto& text) {
    if (simt::parse_mode(what, text) != simt::Mode::Functional) refuse_timing("--mode " + text);
  };
  line.option("mode", "functional", "the debugger's one mode, which simulates no time", require_functional);
  add_json_option(line, options.json, "write the run as JSON");
  line.after_dashes(arguments);
  const Words operands = line.parse(1, CommandLine::kAny);
  const bool launches = line.given("grid") || line.given("block") || to_lower(operands[0]).ends_with(".ptx");
  if (launches && !(line.given("grid") && line.given("block") && operands.size() > 1)) {
    line.usage_error("a kernel's name, --grid and --block are needed");
  }
  compile.set_device(options.device);

  words.erase(std::ranges::find(words, "--"), words.end());
  request.run = [&](const Words& new_arguments) {
    if (launches && !new_arguments.empty())
      fail(ErrorKind::Input, "a kernel's arguments are those of the command line");
    if (!new_arguments.empty()) arguments = new_arguments;
    return run_own_command(Words{launches ? "launch" : "run"} + words + Words{"--"} + arguments);
  };
  return run_debugger(request, launches ? Words{operands[0]} : operands, compile);
}

}  // namespace warpglass::cli
