#include <fmt/core.h>

#include <boost/algorithm/string/replace.hpp>

#include "simt/base/files.h"
#include "simt/cuda/process.h"
#include "tools/course/judge.h"
#include "tools/serve/api.h"
#include "workloads/data/input_file.h"

namespace warpglass::serve {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";  // Without it, Excel garbles accents.

std::vector<Person> enrolled(const Call& call) {
  std::vector<Person> students = call.room.store.students();
  if (students.empty()) throw Refusal(Status::BadRequest, "The class has no students yet.");
  return students;
}

Json get_class(const Call& call) {
  Json students = Json::array();
  for (const Person& student : call.room.store.students())
    students.push_back({{"id", student.id}, {"name", student.name}, {"token", student.token}});
  return {{"students", students}, {"grades", call.room.store.grades(std::nullopt)}, {"url", call.room.url}};
}

Json get_mistakes(const Call& call) { return call.room.store.mistakes(call.offering().lesson.name); }

/// The body is the roster as it was saved, in any encoding. Returns how many students are new.
Json enrol_students(const Call& call) {
  simt::cuda::TemporaryFolder scratch;
  const std::string file = scratch.new_file(".csv");
  const std::size_t before = call.room.store.students().size();
  write_file(file, call.body);
  try {
    call.room.store.enrol(read_class_list(workloads::read_text_file(file), file));
  } catch (const Error& error) {
    throw Refusal(Status::BadRequest, boost::replace_all_copy(std::string(error.what()), file, "roster"));
  }
  return call.room.store.students().size() - before;
}

Json withdraw_student(const Call& call) {
  call.room.store.withdraw(call.number("person"));
  return {};
}

Json renew_link(const Call& call) {
  call.room.store.renew_token(call.number("person"));
  return {};
}

Json links_table(const Call& call) {
  std::string table = fmt::format("{}name,link\r\n", kByteOrderMark);
  for (const Person& student : enrolled(call)) {
    table += fmt::format("{},{}\r\n", course::text_cell(student.name),
                         course::text_cell(call.text("url") + "#token=" + student.token));
  }
  return table;
}

Json grades_table(const Call& call) {
  const course::Lesson& lesson = call.offering().lesson;
  std::vector<std::string> names;
  std::vector<course::Verdict> verdicts;
  for (const Person& student : enrolled(call)) {
    names.push_back(student.name);
    verdicts.push_back(call.room.store.best_verdict(student.id, lesson.name).value_or(course::blank_verdict(lesson)));
  }
  return course::grades_csv(names, verdicts);
}

/// A column for each lesson, empty where nothing was checked.
Json scores_table(const Call& call) {
  std::map<std::pair<std::int64_t, std::string>, std::string> scores;
  for (const Json& grade : call.room.store.grades(std::nullopt))
    scores[{grade["person"], grade["lesson"]}] = fmt::format("{:g}", grade["score"].get<double>());
  const auto row = [&](std::string text, const auto& cell) {
    for (const Offering& offering : call.room.syllabus)
      text += offering.is_graded() ? ',' + cell(offering.lesson.name) : "";
    return text + "\r\n";
  };
  std::string table = row(fmt::format("{}name", kByteOrderMark), course::text_cell);
  for (const Person& student : enrolled(call))
    table += row(course::text_cell(student.name), [&](const std::string& name) { return scores[{student.id, name}]; });
  return table;
}

constexpr auto kTeacherEndpoints = std::to_array<Endpoint>({
    {"class", get_class},
    {"mistakes", get_mistakes},
    {"enrol", enrol_students},
    {"withdraw", withdraw_student},
    {"renew", renew_link},
    {"links.csv", links_table},
    {"grades.csv", grades_table},
    {"scores.csv", scores_table},
});

}  // namespace

std::span<const Endpoint> teacher_endpoints() { return kTeacherEndpoints; }

}  // namespace warpglass::serve
