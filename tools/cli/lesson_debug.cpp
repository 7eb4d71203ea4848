// `lesson debug`: the debugger on a submission, with the lesson's own inputs at the size where it fails.
#include <cstdio>

#include "simt/base/error.h"
#include "simt/base/files.h"
#include "simt/cuda/compiler/nvcc_flags.h"
#include "simt/instruments/profile/format.h"
#include "simt/instruments/profile/summary.h"
#include "tools/cli/debug.h"
#include "tools/course/execution.h"
#include "tools/course/isolation.h"
#include "tools/course/program_run.h"

namespace warpglass::cli {
namespace {

/// Checks the submission, says what is wrong with it, and returns the index of the size where that shows.
std::size_t failing_size(course::Lesson& lesson, const course::Submission& submission) {
  const course::Verdict verdict = course::judge_own_work(lesson, submission);
  fmt::print("{}\n", verdict.passed() ? "It passes." : criteria_text(verdict, Painter::for_stream(stdout)));
  return verdict.trial;
}

/// The submission's functions choose grids and blocks by running as kernels, in which the debugger must not stop.
void settle_shapes(course::Trial& trial, const course::Submission& submission, const simt::DeviceOptions& device) {
  const std::string appendix = course::shape_appendix({trial});
  if (appendix.empty()) return;
  const std::string folder = std::filesystem::absolute(submission.name).parent_path();
  ShapeFunctions shapes(
      simt::compile_cuda(submission.text + appendix, submission.name, {simt::cuda::device_flag(device), "-I" + folder}),
      submission.name);
  for (course::TrialLaunch& launch : trial.launches) {
    for (course::Extent* extent : {&launch.grid, &launch.block, &launch.shared}) {
      if (const auto* call = std::get_if<course::FunctionCall>(extent))
        *extent = shapes.call(call->function, call->arguments);
    }
  }
}

/// In a process of its own, which the debugger ends in order to start again.
int launch_trial(course::Build& build, const course::Trial& trial, const simt::DeviceOptions& device) try {
  const course::Execution execution = build.run_once(trial, device);
  fmt::print("{}", execution.printed);
  std::fflush(stdout);
  if (!execution.refusal.empty()) throw Error(ErrorKind::Input, execution.refusal);
  simt::print_summary(execution.gpu->run());
  if (execution.met_limit) return exit_status(ErrorKind::Limit);
  return execution.gpu->run().has_errors() ? exit_status(ErrorKind::Fault) : 0;
} catch (const Error& error) {
  print_message("warpglass: {} {}\n", Painter::for_stream(stderr)(Style::Red, "error:"), error.what());
  return exit_status(error.kind());
}

/// In a fresh folder that holds its input files.
int run_trial_program(const std::string& file, const course::Trial& trial, const simt::DeviceOptions& device) {
  using simt::cuda::operator+;
  const simt::cuda::TemporaryFolder folder;
  for (const auto& [name, bytes] : course::input_files(trial)) write_file(folder.path() / name, bytes);
  simt::SimulationOptions options{.device = device};
  make_paths_absolute(options);
  simt::cuda::Words words{"run", file, "--device", options.device.device};
  for (const auto& [key, value] : device.set) words = words + simt::cuda::Words{"--set", key + '=' + value};
  return run_own_command(words + simt::cuda::Words{"--"} + trial.arguments, folder.path());
}

}  // namespace

int lesson_debug_action(CommandLine& given) {
  debug::Request request;
  CommandLine line("lesson debug", kLessonDebugSummary, take_debugger_options(given, request));
  std::string size;
  line.usage("NAME FILE.cu [OPTIONS]");
  line.epilogue(
      fmt::format("{}\nThe size is the first with a bug, or else with wrong results, or else the last. The inputs are "
                  "the lesson's.",
                  kDebuggerOptionsHelp));
  line.option("size", "N", size, "skip the check, and take the lesson's Nth size");
  const std::vector<std::string> operands = line.parse(2, 2);
  course::Lesson lesson = course::read_lesson(course::find_lesson(operands[0])).without_hidden_sizes();
  const std::filesystem::path path = operands[1];
  const course::Submission submission =
      course::read_submission(path, path, absolute(path).parent_path(), lesson.solution());

  const std::size_t index =
      line.given("size") ? parse_count("--size", size, 1, lesson.trials.size()) - 1 : failing_size(lesson, submission);
  course::Trial& trial = lesson.trials[index];
  fmt::print("Debugging with {}, size {} of {}.\n", simt::printable(trial.label), index + 1, lesson.trials.size());
  std::fflush(stdout);
  settle_shapes(trial, submission, lesson.device);

  const std::string file = lesson.is_program ? absolute(path) : path;
  request.run = [&](const std::vector<std::string>& arguments) {
    if (!arguments.empty()) fail(ErrorKind::Input, "the lesson gives the arguments; --size chooses others");
    if (lesson.is_program) return run_trial_program(file, trial, lesson.device);
    course::Build build(request.modules.front().text, submission, lesson.limits);
    return simt::cuda::Process([&] { return launch_trial(build, trial, lesson.device); }).wait().status;
  };
  simt::cuda::CompileOptions compile;
  compile.set_device(lesson.device);
  return run_debugger(request, {file}, compile);
}

}  // namespace warpglass::cli
