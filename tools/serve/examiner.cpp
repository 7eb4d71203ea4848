#include "tools/serve/examiner.h"

#include <fmt/core.h>
#include <zlib.h>

#include <nlohmann/json.hpp>

#include "simt/base/files.h"
#include "simt/cuda/process.h"
#include "simt/instruments/profile/saved_run.h"
#include "tools/course/isolation.h"

namespace warpglass::serve {
namespace {

constexpr std::size_t kLargestFigures = 512 << 10;
constexpr std::size_t kLargestReport = 4 << 20;

std::string deflated(std::string_view text) {
  uLongf size = compressBound(text.size());
  std::string bytes(size, '\0');
  if (compress2(reinterpret_cast<Bytef*>(bytes.data()), &size, reinterpret_cast<const Bytef*>(text.data()), text.size(),
                Z_BEST_SPEED) != Z_OK) {
    throw std::bad_alloc();
  }
  return bytes.substr(0, size);
}

/// Small enough to keep with every attempt, and for the server to compare at once.
std::string figures_of(simt::Json run) {
  constexpr std::size_t kMostEntries = 32;
  simt::Json figures = {{"launches", simt::Json::array()}};
  for (const char* member :
       {"format", "partial", "partial_reason", "device", "mode", "totals", "kernels", "findings", "advice"}) {
    if (!run.contains(member)) continue;
    simt::Json& kept = figures[member] = std::move(run[member]);
    if (kept.is_array() && kept.size() > kMostEntries) kept.erase(kept.begin() + kMostEntries, kept.end());
  }
  for (simt::Json& kernel : figures["kernels"]) kernel["lines"].clear();
  return figures.dump();
}

/// Budgets are left out because they hold only on the lesson's own device.
course::Lesson for_a_run(const course::Lesson& whole, const std::string& device) {
  course::Lesson lesson = whole.without_hidden_sizes();
  lesson.budgets.clear();
  if (!device.empty()) {
    lesson.device.device = device;
    lesson.device.set.clear();
  }
  return lesson;
}

Outcome judge_attempt(const course::Lesson& lesson, const Attempt& attempt) {
  simt::cuda::TemporaryFolder scratch;
  const simt::SimulationOptions outputs{
      .json = scratch.new_file(".json"), .report = scratch.new_file(".html"), .step = attempt.step};
  const auto read = [&](std::size_t, const auto&) {
    return course::Submission{.name = lesson.name + ".cu", .text = attempt.source};
  };
  const course::Sitting sitting{.read = read, .outputs = outputs, .keep_going = [](std::size_t) { return true; }};
  Outcome outcome{.verdict = course::judge_apart(lesson, sitting).front()};
  if (std::filesystem::exists(outputs.json)) outcome.figures = figures_of(simt::read_saved_run(outputs.json));
  if (std::filesystem::exists(outputs.report)) outcome.report = deflated(read_file(outputs.report));
  // A program's host code can write any run it likes.
  if (outcome.figures.size() > kLargestFigures) outcome.figures.clear();
  if (outcome.report.size() > kLargestReport) outcome.report.clear();
  return outcome;
}

}  // namespace

Outcome Examiner::examine(const Offering& offering, const Attempt& attempt) try {
  const course::Lesson& lesson = learnt(offering);
  return attempt.is_check ? judge_attempt(lesson, attempt) : judge_attempt(for_a_run(lesson, attempt.device), attempt);
} catch (const std::exception& error) {
  // This may quote the solution, so it is only for the teacher.
  fmt::print(stderr, "warpglass: error: {}: {}\n", offering.lesson.name, error.what());
  return server_failure(offering);
}

const course::Lesson& Examiner::learnt(const Offering& offering) {
  if (const auto found = learnt_.find(offering.lesson.name); found != learnt_.end()) return found->second;
  course::Lesson lesson = offering.lesson;
  course::learn_from_solution(lesson);
  return learnt_[offering.lesson.name] = std::move(lesson);
}

Outcome server_failure(const Offering& offering) {
  Outcome outcome{.verdict = course::blank_verdict(offering.lesson)};
  outcome.verdict.stop = ErrorKind::Fault;
  outcome.verdict.message =
      "The server could not run this, through no fault of yours. Tell your teacher: its terminal says why. A check is "
      "graded again when the server next starts.";
  return outcome;
}

}  // namespace warpglass::serve
