#include "tools/course/judge.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "simt/base/error.h"
#include "simt/base/text.h"
#include "simt/instruments/profile/format.h"
#include "tools/course/explain.h"

namespace warpglass::course {
namespace {

using enum Criterion::Outcome;

constexpr std::size_t kFindingsShown = 2;
constexpr const char* kWrongResults = "wrong results";

std::string figure_text(double value) {
  return value >= 1000 ? simt::format_count(std::llround(value)) : fmt::format("{:.4g}", value);
}

/// Of a paragraph, as one line with no full stop.
std::string first_sentence(std::string text) {
  std::ranges::replace(text, '\n', ' ');
  return std::string(trim(text.substr(0, text.find(". "))));
}

/// Without the unit in brackets at its end.
std::string short_name(const Budget& budget) { return budget.name.substr(0, budget.name.find(" (")); }

bool is_unwritten_read(const simt::Finding& finding) { return finding.kind == "unwritten-read"; }

bool is_failed_call(const simt::Finding& finding) { return finding.kind == "api-error"; }

/// What nothing wrote may hold anything on a GPU, so here a read of it is more than a warning.
bool counts_as_bug(const simt::Finding& finding) {
  return finding.severity == simt::Severity::Error || is_unwritten_read(finding);
}

/// What ended the run stands alone, since the rest may follow from it.
std::vector<simt::Finding> bugs_of(const TrialRun& run) {
  if (run.fault) return {*run.fault};
  std::vector<simt::Finding> bugs;
  std::ranges::copy_if(run.findings, std::back_inserter(bugs), counts_as_bug);
  return bugs;
}

/// Where there are no results to be wrong, nothing else shows that a program has not done its work.
std::vector<simt::Finding> signs_of_failure(const TrialRun& run) {
  std::vector<simt::Finding> signs;
  std::ranges::copy_if(run.findings, std::back_inserter(signs), is_failed_call);
  if (signs.empty() && run.exit_status.value_or(0) != 0)
    signs.push_back({.kind = "failure", .message = fmt::format("the program ended with status {}", *run.exit_status)});
  return signs;
}

void miss(Criterion& criterion, std::string mistake, std::string reason, std::string detail) {
  criterion = {criterion.name, criterion.points, Missed, std::move(detail), std::move(mistake), std::move(reason)};
}

class Judge {
 public:
  Judge(const Lesson& lesson, const Submission& submission)
      : lesson_(lesson), submission_(submission), verdict_(blank_verdict(lesson)) {}

  Verdict decide(const Runner& runner, simt::SimulationOptions outputs) {
    const Runner for_hidden_sizes = runner;  // A copy has limits of its own, so these use up none of theirs.
    std::shared_ptr<const TrialRun> latest;
    for (const Trial& trial : lesson_.trials) {
      outputs.device = device_for(lesson_, &trial == &lesson_.trials.back());
      latest = runner(trial, outputs);
      if (!inspect(trial, latest)) break;
    }
    saved_->save();
    mark_findings();
    if (!has_wrong_results()) try_hidden_sizes(for_hidden_sizes);
    if (has_wrong_results()) return verdict_;

    if (lesson_.has_solution) results().outcome = Met;
    if (bugs().outcome != Missed) bugs() = {bugs().name, bugs().points, Met, warning_};
    for (std::size_t i = 0; i < lesson_.budgets.size(); ++i)
      hold_to(lesson_.budgets[i], *latest, verdict_.criteria[2 + i]);
    withhold_points_unless_required_are_met();
    return verdict_;
  }

 private:
  Criterion& results() { return verdict_.criteria[0]; }
  Criterion& bugs() { return verdict_.criteria[lesson_.has_solution ? 1 : 0]; }
  bool has_wrong_results() { return lesson_.has_solution && results().outcome == Missed; }
  bool has_miss() { return has_wrong_results() || bugs().outcome == Missed; }

  /// Keeps the first miss of each kind, which is at the earliest size. Returns whether there is more to learn.
  bool inspect(const Trial& trial, const std::shared_ptr<const TrialRun>& run) {
    const bool was_flawless = !has_miss();
    if (!run->limit.empty()) {
      verdict_.stop = ErrorKind::Limit;
      verdict_.message = run->limit;
    }
    const bool finds_bug = (bugs().outcome != Missed || verdict_.stop) && look_for_bugs(trial, *run);
    if (finds_bug || (bugs().outcome != Missed && !has_wrong_results())) {
      saved_ = run;
      verdict_.trial = &trial - lesson_.trials.data();
      verdict_.exit_status = run->exit_status;
    }
    if (lesson_.has_solution && results().outcome != Missed) look_at_results(trial, *run);
    // Whoever prints to find a mistake wants to read what was printed where it showed.
    if (was_flawless && (verdict_.printed.empty() || has_miss()))
      verdict_.printed = run->printed.substr(0, lesson_.limits.output_kept);
    return run->failure.empty() && !(has_wrong_results() && bugs().outcome == Missed);
  }

  static std::string heading_of(const Trial& trial) {
    return trial.label.empty() ? "" : paragraph(fmt::format("With {}:", trial.label));
  }

  void look_at_results(const Trial& trial, const TrialRun& run) {
    std::string why = why_wrong(trial, run, verdict_.marks);
    if (why.empty()) return;
    std::string reason = fmt::format("{} with {}: {}", kWrongResults, trial.label, first_sentence(why));
    // It is only a warning, and most likely the cause.
    if (const auto call = std::ranges::find_if(run.findings, is_failed_call); call != run.findings.end()) {
      std::vector<Mark> unused;  // It is marked as a finding.
      why = Annotator{submission_, unused}.at(call->where, call->message) + why;
      reason += fmt::format(", after a call failed at {}:{}", call->where.file, call->where.line);
    }
    miss(results(), kWrongResults, reason, heading_of(trial) + why);
  }

  /// Empty if the results are right.
  std::string why_wrong(const Trial& trial, const TrialRun& run, std::vector<Mark>& marks) const {
    if (!run.failure.empty()) return paragraph(run.failure);
    std::string why = explain_results({submission_, marks}, trial, run, lesson_.tolerance);
    const auto luck = std::ranges::find_if(run.findings, is_unwritten_read);
    if (!why.empty() || luck == run.findings.end()) return why;
    return Annotator{submission_, marks}.at(
        luck->where, "the values match, but this reads something that was never set. A GPU may hold anything there.");
  }

  bool look_for_bugs(const Trial& trial, const TrialRun& run) {
    std::vector<Mark> unused;  // Findings are marked once it is known whose run is saved.
    const Annotator annotator{submission_, unused};
    const auto warning = std::ranges::find_if_not(run.findings, counts_as_bug);
    if (warning_.empty() && warning != run.findings.end())
      warning_ = annotator.at(warning->where, "warning, which costs no points: " + warning->message);

    std::vector<simt::Finding> found = bugs_of(run);
    if (found.empty() && !lesson_.has_solution) found = signs_of_failure(run);
    if (found.empty()) return false;
    std::string text = heading_of(trial);
    for (const simt::Finding& bug : std::span(found).first(std::min(found.size(), kFindingsShown)))
      text += run.explain(annotator, bug);
    if (found.size() > kFindingsShown) text += fmt::format("There are {} more.\n", found.size() - kFindingsShown);
    const auto& [file, line] = found.front().where;
    miss(bugs(), found.front().kind,
         found.front().kind + (line == 0 ? "" : fmt::format(" at {}:{}", file, line)) +
             (trial.label.empty() ? "" : " with " + trial.label),
         text);
    return true;
  }

  void mark_findings() {
    std::vector<Mark> marks;
    const Annotator annotator{submission_, marks};
    for (std::size_t index = 0; index < saved_->findings.size(); ++index) {
      const simt::Finding& finding = saved_->findings[index];
      const Mark::Severity severity = counts_as_bug(finding) ? Mark::Severity::Error : Mark::Severity::Warning;
      const std::string message = fmt::format("{}: {}", finding.kind, finding.message);
      const auto moment = finding.kernel.empty() ? std::nullopt : std::optional(index);  // The host has no Step view.
      annotator.mark(finding.where, message, severity, moment);
      if (finding.other && finding.other != finding.where) annotator.mark(*finding.other, message, severity, moment);
    }
    if (saved_->fault && marks.empty()) annotator.mark(saved_->fault->where, saved_->fault->message);
    verdict_.marks.insert(verdict_.marks.begin(), marks.begin(), marks.end());
  }

  /// A submission chooses what it prints, and the lines and words of its findings. So all that it learns here is which
  /// of these sentences applies.
  void try_hidden_sizes(const Runner& runner) {
    for (std::size_t number = 1; const Trial& trial : lesson_.hidden_trials) {
      const auto miss_hidden = [&](Criterion& criterion, const char* mistake, const char* sentence) {
        miss(criterion, fmt::format("{} at a hidden size", mistake),
             fmt::format("{} at hidden size {}", mistake, number),
             paragraph(fmt::format("{} Think of sizes that the lesson does not try for you.", sentence)));
      };
      bool is_right = false;
      try {
        const std::unique_ptr<TrialRun> run = runner(trial, {.device = device_for(lesson_, false)});
        if (!bugs_of(*run).empty() && bugs().outcome != Missed)
          miss_hidden(bugs(), "a bug", "The checkers find a bug at one of the hidden sizes.");
        std::vector<Mark> unused;
        is_right = why_wrong(trial, *run, unused).empty();
      } catch (const Error& error) {
        if (error.kind() == ErrorKind::Interrupted) throw;
      }
      if (!is_right) return miss_hidden(results(), kWrongResults, "At one of the hidden sizes the results are wrong.");
      ++number;
    }
  }

  void hold_to(const Budget& budget, const TrialRun& run, Criterion& criterion) {
    const double figure = run.figure(budget);
    const std::string bound = (budget.is_floor ? "at least " : "at most ") + figure_text(budget.limit());
    criterion.outcome = Met;
    criterion.detail = paragraph(fmt::format("Yours is {}, the solution's is {}, and the budget is {}.",
                                             figure_text(figure), figure_text(budget.solution), bound));
    if (budget.is_floor ? figure >= budget.limit() : figure <= budget.limit()) return;

    std::vector<Mark> marks;
    const std::string measured =
        fmt::format("Measured with {}, as {}", lesson_.trials.back().label, fmt::join(budget.metrics, " + "));
    miss(criterion, "missed: " + short_name(budget),
         fmt::format("missed: {}: {}, for a budget of {}", budget.name, figure_text(figure), bound),
         criterion.detail + paragraph(measured) + run.explain({submission_, marks}, budget) + paragraph(budget.advice));
    for (const Mark& mark : marks)
      verdict_.marks.push_back({mark.line, Mark::Severity::Advice, fmt::format("{}: {}", budget.name, mark.message)});
  }

  void withhold_points_unless_required_are_met() {
    for (std::size_t i = 0; i < lesson_.budgets.size(); ++i) {
      if (!lesson_.budgets[i].is_required || verdict_.criteria[2 + i].outcome != Missed) continue;
      const std::string waiting =
          paragraph(fmt::format("This counts once \"{}\" is met.", short_name(lesson_.budgets[i])));
      for (Criterion& criterion : verdict_.criteria) {
        if (criterion.outcome == Met) criterion = {criterion.name, criterion.points, NotReached, waiting};
      }
    }
  }

  const Lesson& lesson_;
  const Submission& submission_;
  Verdict verdict_;
  std::shared_ptr<const TrialRun> saved_;
  std::string warning_;
};

}  // namespace

Verdict blank_verdict(const Lesson& lesson) {
  if (!lesson.has_solution) return {.criteria = {{"No bugs", lesson.points_for_no_bugs}}};
  const std::string waiting = "This counts once the results are right.\n";
  Verdict verdict{.criteria = {{"Right results", lesson.points_for_results},
                               {"No bugs", lesson.points_for_no_bugs, NotReached, waiting}}};
  for (const Budget& budget : lesson.budgets)
    verdict.criteria.push_back({budget.name, budget.points, NotReached, waiting});
  return verdict;
}

Verdict judge(const Lesson& lesson, const Submission& submission, const Runner& runner,
              const simt::SimulationOptions& outputs) {
  return Judge(lesson, submission).decide(runner, outputs);
}

}  // namespace warpglass::course
