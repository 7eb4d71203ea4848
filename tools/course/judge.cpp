#include "tools/course/judge.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "simt/base/error.h"
#include "simt/cuda/compiler/nvcc_flags.h"
#include "simt/instruments/profile/format.h"
#include "simt/instruments/profile/outputs.h"
#include "tools/course/explain.h"
#include "workloads/data/input_file.h"

namespace warpglass::course {
namespace {

using enum Criterion::Outcome;

constexpr std::size_t kFindingsShown = 2;
constexpr std::size_t kPrintedKept = 2000;

/// Only the last trial is measured, so the others need no timing.
simt::DeviceOptions device_for(const Lesson& lesson, bool is_measured) {
  simt::DeviceOptions device = lesson.device;
  if (!is_measured) device.mode = simt::Mode::Functional;
  return device;
}

std::string figure_text(double value) {
  return value >= 1000 ? simt::format_count(std::llround(value)) : fmt::format("{:.4g}", value);
}

bool is_unwritten_read(const simt::Finding& finding) { return finding.kind == "unwritten-read"; }

/// What nothing wrote may hold anything on a GPU, so here a read of it is more than a warning.
bool counts_as_bug(const simt::Finding& finding) {
  return finding.severity == simt::Severity::Error || is_unwritten_read(finding);
}

class Judge {
 public:
  Judge(const Lesson& lesson, const Submission& submission, const std::string& ptx)
      : lesson_(lesson),
        submission_(submission),
        build_(ptx, submission, lesson.limits),
        verdict_(blank_verdict(lesson)) {}

  Verdict decide(simt::SimulationOptions outputs) {
    Execution latest;
    for (const Trial& trial : lesson_.trials) {
      const bool is_last = &trial == &lesson_.trials.back();
      outputs.device = device_for(lesson_, is_last);
      latest = build_.run(trial, outputs);
      if (verdict_.printed.empty()) verdict_.printed = latest.printed.substr(0, kPrintedKept);
      if (!inspect({submission_, build_, trial, latest})) break;
    }
    write_outputs(latest.gpu->run(), outputs);
    if (results().outcome == Missed) return verdict_;

    results().outcome = Met;
    if (bugs().outcome != Missed) bugs() = {bugs().name, bugs().points, Met, warnings_};
    for (std::size_t i = 0; i < lesson_.budgets.size(); ++i) {
      hold_to(lesson_.budgets[i], {submission_, build_, lesson_.trials.back(), latest}, verdict_.criteria[2 + i]);
    }
    return verdict_;
  }

 private:
  Criterion& results() { return verdict_.criteria[0]; }
  Criterion& bugs() { return verdict_.criteria[1]; }

  /// Keeps the first miss of each kind, which is at the earliest size. Returns whether there is more to learn.
  bool inspect(const Scene& scene) {
    const Execution& execution = scene.execution;
    const std::string when = paragraph(fmt::format("With {}:", scene.trial.label));
    const auto miss = [&](Criterion& criterion, const std::string& why) {
      if (!why.empty()) criterion = {criterion.name, criterion.points, Missed, when + why};
    };
    if (bugs().outcome != Missed || execution.met_limit) miss(bugs(), describe_bugs(scene));
    if (execution.met_limit) {
      verdict_.stop = ErrorKind::Limit;
      verdict_.message = execution.fault->message;
    }
    if (results().outcome != Missed) {
      if (execution.fault) {
        miss(results(), paragraph(fmt::format("The kernel did not finish ({}).", execution.fault->kind)));
      } else {
        miss(results(),
             execution.finished() ? explain_results(scene, lesson_.tolerance) : paragraph(execution.refusal));
      }
    }
    if (results().outcome != Missed) miss(results(), describe_luck(scene));
    return execution.finished() && (results().outcome != Missed || bugs().outcome != Missed);
  }

  /// Values that match are not right if they rest on what memory happened to hold.
  static std::string describe_luck(const Scene& scene) {
    for (const simt::Finding& finding : scene.execution.gpu->run().findings()) {
      if (!is_unwritten_read(finding)) continue;
      return scene.at(finding.where,
                      "the values match, but this reads something that was never set. A GPU may hold anything there.");
    }
    return "";
  }

  std::string describe_bugs(const Scene& scene) {
    std::vector<simt::Finding> findings = scene.execution.gpu->run().findings();
    // What ended the launch comes first.
    if (scene.execution.fault) findings = {*scene.execution.fault};
    std::string text;
    std::size_t shown = 0;
    for (const simt::Finding& finding : findings) {
      if (counts_as_bug(finding)) {
        if (shown++ < kFindingsShown) text += explain_finding(scene, finding);
      } else if (warnings_.empty()) {
        warnings_ = scene.at(finding.where, fmt::format("warning, which costs no points: {}", finding.message));
      }
    }
    return shown > kFindingsShown ? text + fmt::format("There are {} more.\n", shown - kFindingsShown) : text;
  }

  static void hold_to(const Budget& budget, const Scene& scene, Criterion& criterion) {
    const double figure = scene.build.figure(budget, scene.trial, scene.execution);
    const bool met = budget.is_floor ? figure >= budget.limit() : figure <= budget.limit();
    criterion.outcome = met ? Met : Missed;
    criterion.detail = paragraph(fmt::format("Yours is {}, the solution's is {}, and the budget is {} {}.",
                                             figure_text(figure), figure_text(budget.solution),
                                             budget.is_floor ? "at least" : "at most", figure_text(budget.limit())));
    if (met) return;
    criterion.detail +=
        paragraph(fmt::format("Measured with {}, as {}", scene.trial.label, fmt::join(budget.metrics, " + ")));
    criterion.detail += explain_budget(scene, budget) + paragraph(budget.advice);
  }

  const Lesson& lesson_;
  const Submission& submission_;
  Build build_;
  Verdict verdict_;
  std::string warnings_;
};

void learn_outputs(const Lesson& lesson, Trial& trial, const Execution& execution) {
  for (std::size_t index = 0; index < trial.arrays.size(); ++index) {
    Array& array = trial.arrays[index];
    if (!array.is_output) continue;
    array.expected = array.values_of(execution.bytes(trial, index));
    for (std::int64_t i = 0; i < array.size(); ++i) {
      const bool is_unwritten = array.is_unwritten(execution.bytes(trial, index), i);
      if (!is_unwritten && std::isfinite(array.expected[i])) continue;
      fail(ErrorKind::Input, "{} leaves {} {}, with {}", lesson.solution().string(), array.element_name(i),
           is_unwritten ? "unwritten" : "NaN or infinite", trial.label);
    }
  }
}

}  // namespace

void learn_from_solution(Lesson& lesson) {
  const std::string file = lesson.solution();
  std::string ptx;
  try {
    ptx = simt::compile_cuda(workloads::read_text_file(file) + shape_appendix(lesson.trials), file,
                             {simt::cuda::device_flag(lesson.device)});
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Compile) throw;
    fail(ErrorKind::Input, "the lesson's own {}", error.what());
  }
  Build solution(ptx, {.name = file}, lesson.limits);
  for (Trial& trial : lesson.trials) {
    const bool is_last = &trial == &lesson.trials.back();
    simt::DeviceOptions device = device_for(lesson, is_last);
    device.checks = simt::Checks::Memory;
    const Execution execution = solution.run(trial, {.device = device});
    if (!execution.finished()) {
      fail(ErrorKind::Input, "{}: the solution fails with {}: {}", trial.launches[execution.launches].place,
           trial.label, execution.fault ? to_string(*execution.fault) : execution.refusal);
    }
    learn_outputs(lesson, trial, execution);
    if (!is_last) continue;
    for (Budget& budget : lesson.budgets) budget.solution = solution.figure(budget, trial, execution);
  }
}

Verdict blank_verdict(const Lesson& lesson) {
  const std::string waiting = "This counts once the results are right.\n";
  Verdict verdict{.criteria = {{"Right results", lesson.points_for_results},
                               {"No bugs", lesson.points_for_no_bugs, NotReached, waiting}}};
  for (const Budget& budget : lesson.budgets)
    verdict.criteria.push_back({budget.name, budget.points, NotReached, waiting});
  return verdict;
}

Verdict judge(const Lesson& lesson, const Submission& submission, const std::string& ptx,
              const simt::SimulationOptions& outputs) {
  return Judge(lesson, submission, ptx).decide(outputs);
}

}  // namespace warpglass::course
