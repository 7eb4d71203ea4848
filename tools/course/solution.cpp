#include "tools/course/solution.h"

#include <cmath>

#include "simt/base/error.h"
#include "simt/base/files.h"
#include "simt/cuda/compiler/compiler.h"
#include "simt/cuda/compiler/nvcc_flags.h"
#include "tools/course/execution.h"
#include "tools/course/kernel_run.h"
#include "tools/course/pack.h"
#include "tools/course/program_run.h"
#include "workloads/data/input_file.h"

namespace warpglass::course {
namespace {

/// The teacher's own code needs no sealed compiler, and so comes from the cache.
Runner runner_of_solution(const Lesson& lesson) try {
  const std::string file = lesson.solution();
  const std::string text = workloads::read_text_file(file);
  if (!lesson.is_program) {
    return kernel_runner(
        simt::compile_cuda(text + shape_appendix(lesson.trials), file, {simt::cuda::device_flag(lesson.device)}),
        {.name = file}, lesson.limits);
  }
  simt::cuda::CompileOptions options;
  options.set_device(lesson.device);
  simt::cuda::Compiler compiler(options);
  const std::string object = compiler.object(file, simt::cuda::Language::Cuda).file;
  return program_runner(read_file(compiler.link({object}).file), {.name = "solution.cu"}, lesson);
} catch (const Error& error) {
  if (error.kind() != ErrorKind::Compile) throw;
  fail(ErrorKind::Input, "the lesson's own {}", error.what());
}

void learn_outputs(const Lesson& lesson, Trial& trial, const TrialRun& run) {
  for (std::size_t index = 0; index < trial.arrays.size(); ++index) {
    Array& array = trial.arrays[index];
    if (!array.is_output) continue;
    array.expected = array.values_of(run.bytes(index));
    for (std::int64_t i = 0; i < array.size(); ++i) {
      const bool is_unwritten = array.is_unwritten(run.bytes(index), i);
      if (!is_unwritten && std::isfinite(array.expected[i])) continue;
      fail(ErrorKind::Input, "{} leaves {} {}, with {}", lesson.solution().string(), array.element_name(i),
           is_unwritten ? "unwritten" : "NaN or infinite", trial.label);
    }
  }
}

void learn_trials(Lesson& lesson, std::vector<Trial>& trials, const Runner& runner) {
  for (Trial& trial : trials) {
    const bool is_measured = &trial == &lesson.trials.back();
    simt::DeviceOptions device = device_for(lesson, is_measured);
    device.checks = simt::Checks::Memory;
    const std::unique_ptr<TrialRun> run = runner(trial, {.device = device});
    if (!run->failure.empty()) {
      fail(ErrorKind::Input, "{}: the solution fails with {}: {}",
           lesson.is_program ? lesson.solution().string() : trial.launches[run->launches].place, trial.label,
           run->fault ? to_string(*run->fault) : run->failure);
    }
    learn_outputs(lesson, trial, *run);
    if (!is_measured) continue;
    for (Budget& budget : lesson.budgets) budget.solution = run->figure(budget);
  }
}

}  // namespace

simt::DeviceOptions device_for(const Lesson& lesson, bool is_measured) {
  simt::DeviceOptions device = lesson.device;
  if (!is_measured) device.mode = simt::Mode::Functional;
  return device;
}

void learn_from_solution(Lesson& lesson) {
  if (!lesson.has_solution) return;
  if (is_packed(lesson)) return read_expected(lesson);
  const Runner runner = runner_of_solution(lesson);
  learn_trials(lesson, lesson.trials, Runner(runner));  // A copy has limits of its own.
  try {
    learn_trials(lesson, lesson.hidden_trials, runner);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Interrupted) throw;
    // A student may get to see this, so it must not give the size away.
    fail(ErrorKind::Input, "the lesson's solution fails at a hidden size; 'warpglass lesson check --hidden' says why");
  }
}

}  // namespace warpglass::course
