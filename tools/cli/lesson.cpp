#include <fmt/ranges.h>

#include <algorithm>
#include <cstdio>
#include <iomanip>
#include <sstream>

#include "simt/base/error.h"
#include "simt/base/file_claims.h"
#include "simt/base/files.h"
#include "simt/base/interrupt.h"
#include "simt/base/progress.h"
#include "simt/cuda/process.h"
#include "simt/instruments/profile/format.h"
#include "tools/cli/commands.h"
#include "tools/cli/debug.h"
#include "tools/cli/shared_options.h"
#include "tools/course/isolation.h"
#include "tools/course/pack.h"
#include "tools/course/roster.h"
#include "tools/course/sandbox.h"
#include "workloads/data/input_file.h"

namespace warpglass::cli {
namespace {

using course::Lesson;

std::string prose(std::string_view heading, std::string_view text) {
  return simt::wrapped(simt::printable(fmt::format("{}: {}", heading, text)));
}

/// As it must be typed into a shell.
std::string typed(const std::string& word) {
  return word.find_first_of(" '\"()&;") == std::string::npos ? word : (std::ostringstream() << std::quoted(word)).str();
}

std::string page_of(const Lesson& lesson) {
  const std::string page =
      exists(lesson.page()) ? workloads::read_text_file(lesson.page()) : "# " + lesson.title + '\n';
  return lesson.question.empty() ? page : page + '\n' + prose("Predict, before you run anything", lesson.question);
}

void copy_starter(const std::filesystem::path& starter, const std::string& file) {
  const std::string text = read_file(starter);
  std::error_code missing;
  if (exists(std::filesystem::symlink_status(file, missing))) {
    fail(ErrorKind::Input, "{} is already here, and was left as it is. Move it away to start again.", file);
  }
  write_file(file, text);
}

/// The lesson's device, as changed by the command line. Another --device does not take the lesson's figures.
void choose_device(Lesson& lesson, const CommandLine& line, simt::DeviceOptions device) {
  if (!line.given("device")) {
    device.device = lesson.device.device;
    device.set.insert(lesson.device.set.begin(), lesson.device.set.end());
  }
  if (device.mode == simt::Mode::Forecast) line.usage_error("a lesson checks values, which --mode forecast leaves out");
  device.threads = 1;
  lesson.device = device;
}

int list_action(CommandLine& line) {
  line.usage("[FOLDER]");
  line.epilogue(fmt::format("Without a folder of lessons, it lists those in {}", course::built_in_lessons().string()));
  const std::vector<std::string> operands = line.parse(0, 1);
  for (const Lesson& lesson :
       course::list_lessons(operands.empty() ? course::built_in_lessons().string() : operands[0])) {
    fmt::print("{:<15} {}\n", simt::printable(lesson.name), simt::printable(lesson.title));
  }
  return 0;
}

int start_action(CommandLine& line) {
  line.usage("NAME");
  line.usage("my_map|my_zip|my_reduce|my_matmul");
  line.epilogue("The second form writes a starter for 'warpglass train --kernel OP=FILE.cu'.");
  const std::string name = line.parse(1, 1)[0];
  const std::filesystem::path capstone = course::capstone_starters() / (name + ".cu");
  if (name.starts_with("my_") && !is_directory(std::filesystem::path(name)) && exists(capstone)) {
    copy_starter(capstone, name + ".cu");
    fmt::print("Wrote {0}.cu. Train with it:\n  warpglass train mlp --kernel {1}={0}.cu\n", name, name.substr(3));
    return 0;
  }
  const Lesson lesson = course::read_lesson(course::find_lesson(name), false);
  const std::string page = page_of(lesson);
  copy_starter(lesson.starter(), lesson.name + ".cu");
  fmt::print("{}\nWrote {}.cu. When you have changed it:\n  warpglass lesson check {} {}\n", page, lesson.name,
             typed(name), typed(lesson.name + ".cu"));
  return 0;
}

int show_action(CommandLine& line) {
  bool with_answer = false;
  line.usage("NAME [--answer]");
  line.flag("answer", with_answer, "also answer the question, as 'check' does once you pass");
  const Lesson lesson = course::read_lesson(course::find_lesson(line.parse(1, 1)[0]), false);
  fmt::print("{}{}", page_of(lesson),
             with_answer && !lesson.answer.empty() ? '\n' + prose("Answer", lesson.answer) : "");
  return 0;
}

int hint_action(CommandLine& line) {
  line.usage("NAME [NUMBER]");
  const std::vector<std::string> operands = line.parse(1, 2);
  const Lesson lesson = course::read_lesson(course::find_lesson(operands[0]), false);
  if (lesson.hints.empty()) fail(ErrorKind::Input, "{} has no hints", lesson.name);
  const std::size_t number =
      operands.size() == 1 ? 1 : parse_count("the hint's number", operands[1], 1, lesson.hints.size());
  fmt::print("{}", prose(fmt::format("Hint {} of {}", number, lesson.hints.size()), lesson.hints[number - 1]));
  if (number < lesson.hints.size())
    fmt::print("\nFor the next: warpglass lesson hint {} {}\n", typed(operands[0]), number + 1);
  return 0;
}

std::string closing_words(const Lesson& lesson, const course::Verdict& verdict, const std::string& given_name,
                          Painter paint) {
  const std::string score = fmt::format("{:g} of {:g} points.", verdict.score(), verdict.most_score());
  if (!verdict.passed()) {
    return fmt::format("{} {}{}\n", paint(Style::Red, "Not yet:"), score,
                       lesson.hints.empty() ? "" : " For a hint: warpglass lesson hint " + typed(given_name));
  }
  std::string text = fmt::format("{} {}\n", paint(Style::Green, "Passed:"), score);
  if (!lesson.answer.empty())
    text += '\n' + prose("The question was", lesson.question) + prose("Answer", lesson.answer);
  return text;
}

int check_action(CommandLine& line) {
  simt::SimulationOptions options{.device = Lesson().device};
  options.device.threads = 0;
  line.usage("NAME FILE.cu [OPTIONS]");
  line.epilogue(
      "The lesson chooses the device unless --device does. The run that is written is that of the size with a bug\n"
      "or with wrong results, or else of the last.");
  bool shows_hidden = false;
  line.flag("hidden", shows_hidden, "for its teacher: also try the lesson's hidden sizes, and explain them in full");
  line.section("Simulation");
  for (const simt::SimulationOption& option : simt::simulation_options()) {
    if (option.name == "check") {
      line.option("check", "all", "a lesson always runs every check", [&](auto what, const auto& text) {
        if (simt::parse_checks(what, text) != simt::Checks::All)
          line.usage_error("a lesson always runs with --check all");
      });
    } else {
      add_simulation_option(line, options, option.name);
    }
  }
  const std::vector<std::string> operands = line.parse(2, 2);
  Lesson lesson = course::read_lesson(course::find_lesson(operands[0]));
  const std::filesystem::path file = operands[1];
  course::Submission submission = course::read_submission(file, file, absolute(file).parent_path(), lesson.solution());
  if (shows_hidden && lesson.hidden_trials.empty()) fail(ErrorKind::Input, "{} has no hidden sizes", lesson.name);
  if (shows_hidden)
    lesson.trials.insert(lesson.trials.end() - 1, lesson.hidden_trials.begin(), lesson.hidden_trials.end());
  lesson.hidden_trials.clear();
  choose_device(lesson, line, options.device);
  if (lesson.is_program && !course::sandbox_problem().empty())
    print_message("warpglass: note: there is no working bubblewrap here, so {} runs as any program of yours\n",
                  file.string());
  const course::Verdict verdict = course::judge_own_work(lesson, submission, options);
  const bool output_is_taken = std::ranges::any_of(simt::simulation_options(), [&](const auto& option) {
    return option.output != nullptr && is_standard_output(options.*option.output);
  });
  std::FILE* stream = output_is_taken ? stderr : stdout;
  const Painter paint = Painter::for_stream(stream);
  fmt::print(stream, "{}\n\n{}\n{}", paint(Style::Bold, simt::printable(lesson.title + ": " + submission.name)),
             criteria_text(verdict, paint), closing_words(lesson, verdict, operands[0], paint));
  return verdict.passed() ? 0 : 1;
}

void make_folder(const std::filesystem::path& folder) {
  std::error_code error;
  create_directories(folder, error);
  if (error) fail(ErrorKind::Input, "cannot create '{}': {}", folder.string(), error.message());
}

int grade_action(CommandLine& line) {
  simt::SimulationOptions options{.device = Lesson().device};
  unsigned cores = 0;
  std::string output_name = "grades";
  line.usage("NAME FOLDER|ARCHIVE [OPTIONS]");
  line.epilogue(
      "Each file, folder and archive in FOLDER or ARCHIVE is one submission. The output folder gets grades.csv,\n"
      "with a row for each, and submissions/NAME/results.json for Gradescope.");
  line.option("output,o", "FOLDER", output_name, "where the grades go");
  line.option("threads", "N", cores, "submissions at a time; 0 is one for each core", 0, 4096);
  for (const char* name : {"device", "set", "max-instructions"}) add_simulation_option(line, options, name);
  const std::vector<std::string> operands = line.parse(2, 2);
  Lesson lesson = course::read_lesson(course::find_lesson(operands[0]));
  const std::filesystem::path output = output_name;
  const std::filesystem::path table = output / course::kGradesTable;
  const std::filesystem::path results = output / course::kResultsFolder;
  const InterruptGuard guard;  // So that what is unpacked is removed.
  const simt::cuda::TemporaryFolder scratch;
  const course::Roster roster = course::read_roster(operands[1], output, scratch.path());
  choose_device(lesson, line, options.device);
  if (lesson.is_program && !course::sandbox_problem().empty()) fail(ErrorKind::Input, "{}", course::sandbox_problem());
  if (course::is_packed(lesson))
    print_message(
        "warpglass: note: this lesson is packed, so it has no hidden sizes; grade with the original for those\n");
  course::learn_from_solution(lesson);
  make_folder(results);
  claim_output("the grades", table, FileKind::Table);

  ProgressBar bar("grading", roster.entries.size());
  const std::vector<course::Verdict> verdicts = course::judge_apart(
      lesson, {.submissions = roster.entries.size(),
               .read = [&](std::size_t index,
                           const auto& unpacked) { return read_entry(roster.entries[index], lesson, unpacked); },
               .cores = cores,
               .keep_going =
                   [&](std::size_t done) {
                     bar.update(done);
                     return !guard.interrupted();
                   }});
  bar.clear();
  write_file(table, grades_csv(roster.names, verdicts));
  std::map<std::string_view, std::size_t> statuses;
  for (std::size_t i = 0; i < verdicts.size(); ++i) {
    make_folder(results / roster.names[i]);
    write_file(results / roster.names[i] / course::kGradescopeFile, gradescope_json(verdicts[i]));
    ++statuses[verdicts[i].status()];
  }
  for (const auto& [status, count] : statuses) fmt::print("{:>5} {}\n", count, status);
  fmt::print("Wrote {}, and a results.json for each in {}\n", table.string(), results.string());
  return 0;
}

int pack_action(CommandLine& line) {
  std::string output;
  line.usage("NAME -o FOLDER");
  line.epilogue(
      "FOLDER becomes a lesson that students can start and check. It has the solution's outputs and figures, and\n"
      "neither the solution nor the hidden sizes. Grade with the original.");
  line.option("output,o", "FOLDER", output, "where the packed lesson goes");
  const std::string name = line.parse(1, 1)[0];
  if (output.empty()) line.usage_error("say with -o FOLDER where the packed lesson goes");
  const Lesson lesson = course::read_lesson(course::find_lesson(name));
  fmt::print("Wrote {} in {}\n", fmt::join(course::pack(lesson, output), ", "), output);
  if (lesson.hidden_trials.empty()) {
    fmt::print("Students can read the expected outputs there. So that copying them earns nothing, add sizes in\n{}\n",
               lesson.hidden_sizes().string());
  } else {
    fmt::print("'warpglass lesson grade {}' adds {}.\n", typed(name),
               simt::format_counted(lesson.hidden_trials.size(), "hidden size", "hidden sizes"));
  }
  return 0;
}

constexpr auto kLessonActions = std::to_array<Command>({
    {"list", "List the lessons, in order", list_action},
    {"start", "Print a lesson's page, and write its starter here as NAME.cu", start_action},
    {"show", "Print a lesson's page again", show_action},
    {"hint", "Print one of a lesson's hints", hint_action},
    {"check", "Check that a kernel or a program is right, free of bugs and within the lesson's budgets", check_action},
    {"debug", kLessonDebugSummary, lesson_debug_action},
    {"pack", "Make a lesson to hand out, which checks without its solution", pack_action},
    {"grade", "Check a folder of submissions, and write their grades", grade_action},
});

}  // namespace

int lesson_command(CommandLine& line) {
  const std::vector<std::string>& words = line.arguments();
  std::vector<std::string_view> names;
  std::string help = "Actions:\n";
  for (const Command& action : kLessonActions) {
    if (!words.empty() && words.front() == action.name) {
      CommandLine action_line("lesson " + words.front(), action.summary, {words.begin() + 1, words.end()});
      return action.run(action_line);
    }
    names.push_back(action.name);
    help += fmt::format("  {:<7}{}\n", action.name, action.summary);
  }
  for (const char* form :
       {"list", "start|show|hint NAME", "check|debug NAME FILE.cu", "pack NAME -o FOLDER", "grade NAME FOLDER|ARCHIVE"})
    line.usage(form);
  line.epilogue(help + "\nNAME is a lesson's name, or a teacher's folder. 'warpglass lesson ACTION --help' says more.");
  const std::string action = line.parse(1, CommandLine::kAny)[0];
  line.usage_error(fmt::format("unknown action '{}'{}", action, suggestion(action, names)));
}

}  // namespace warpglass::cli
