#include <fmt/core.h>

#include "simt/arch/device_file.h"
#include "simt/base/text.h"
#include "simt/instruments/profile/diff.h"
#include "simt/instruments/profile/saved_run.h"
#include "tools/course/sandbox.h"
#include "tools/serve/api.h"
#include "tools/serve/grader.h"

namespace warpglass::serve {
namespace {

/// The teacher may read anyone's. To a student, another's attempt is no different from one that does not exist.
Attempt readable_attempt(const Call& call, const char* argument) {
  const std::optional<Attempt> attempt = call.room.store.attempt(call.number(argument));
  if (!attempt || (attempt->person != call.caller.id && !call.caller.is_teacher))
    throw Refusal(Status::NotFound, "There is no such attempt.");
  return *attempt;
}

void limit_rate(const Call& call) {
  if (!call.room.heavy_calls.allows(call.caller.id))
    throw Refusal(Status::TooFrequent, "That is too often. Wait two seconds.");
}

Json question_answer(const Call& call, const Offering& offering, std::int64_t person) {
  const std::optional<course::Verdict> best = call.room.store.best_verdict(person, offering.lesson.name);
  return best && best->passed() ? offering.lesson.answer : "";
}

Json get_course(const Call& call) {
  Json lessons = Json::array();
  for (const Offering& each : call.room.syllabus)
    lessons.push_back({{"name", each.lesson.name}, {"title", each.lesson.title}, {"is_graded", each.is_graded()}});
  return {{"id", call.caller.id},
          {"name", call.caller.name},
          {"is_teacher", call.caller.is_teacher},
          {"lessons", lessons},
          {"grades", call.room.store.grades(call.caller.id)},
          {"devices", simt::built_in_device_names()}};
}

Json get_lesson(const Call& call) {
  const Offering& offering = call.offering();
  const course::Lesson& lesson = offering.lesson;
  const std::int64_t person = call.number("person");
  if (person != call.caller.id && !call.caller.is_teacher)
    throw Refusal(Status::Forbidden, "Only the teacher can see another's work.");
  return {{"page", offering.page},
          {"question", lesson.question},
          {"answer", question_answer(call, offering, person)},
          {"hints", lesson.hints},
          {"starter", offering.starter},
          {"device", std::filesystem::path(lesson.device.device).stem()},
          {"draft", call.room.store.draft(person, lesson.name)},
          {"attempts", call.room.store.attempts(person, lesson.name)}};
}

/// `revision` is the one that was edited, so that a stale tab cannot overwrite newer work.
Json save_work(const Call& call) {
  // A save may be on its way as another's link is opened in the same tab.
  if (call.number("person") != call.caller.id) throw Refusal(Status::Forbidden, "This is someone else's work.");
  const std::string& lesson = call.offering().lesson.name;
  const Json draft = call.room.store.draft(call.caller.id, lesson);
  const std::int64_t revision = draft.is_null() ? 0 : draft["revision"].get<std::int64_t>();
  if (!draft.is_null() && draft["source"] == call.text("source")) return revision;
  if (!draft.is_null() && call.number("revision") != revision)
    throw Refusal(Status::Conflict, "This was changed in another tab or on another computer.");
  call.room.store.save_draft(call.caller.id, lesson, call.text("source"), revision + 1);
  return revision + 1;
}

Json submit_work(const Call& call, Attempt attempt) {
  attempt.person = call.caller.id;
  attempt.lesson = call.offering().lesson.name;
  attempt.source = call.text("source");
  if (trim(attempt.source).empty()) throw Refusal(Status::BadRequest, "The editor is empty.");
  if (call.offering().lesson.is_program && !course::sandbox_problem().empty()) {
    // The cause may name the server's files, and only the teacher can mend it.
    throw Refusal(Status::Forbidden, call.caller.is_teacher
                                         ? course::sandbox_problem()
                                         : "This server cannot run whole programs, since it has no sandbox. Tell your "
                                           "teacher. Lessons with no main function still work.");
  }
  limit_rate(call);
  return call.room.grader.submit(std::move(attempt));
}

Json check_work(const Call& call) {
  if (!call.offering().is_graded()) throw Refusal(Status::BadRequest, "The playground has nothing to check.");
  return submit_work(call, {.is_check = true});
}

Json run_work(const Call& call) {
  Attempt attempt{.device = call.text("device")};
  if (call.arguments.contains("block"))
    attempt.step = fmt::format("launch={},block={}", call.number("launch"), call.number("block"));
  // Any other name would be the path of a file.
  if (!attempt.device.empty() && std::ranges::count(simt::built_in_device_names(), attempt.device) == 0)
    throw Refusal(Status::BadRequest, "There is no such device.");
  return submit_work(call, attempt);
}

Json get_attempt(const Call& call) {
  const Attempt attempt = readable_attempt(call, "id");
  Json result = call.room.store.result(attempt.id);
  if (result["status"].is_null())
    return {{"id", attempt.id}, {"place", call.room.grader.place(attempt.id).value_or(0)}};
  return result;
}

Json compare_attempts(const Call& call) {
  limit_rate(call);
  const std::string a = call.room.store.figures(readable_attempt(call, "a").id);
  const std::string b = call.room.store.figures(readable_attempt(call, "b").id);
  if (a.empty() || b.empty()) return "";
  return simt::diff_text(simt::parse_saved_run(a, "A"), simt::parse_saved_run(b, "B"),
                         {.name_a = "the earlier attempt", .name_b = "the later attempt"});
}

constexpr auto kStudentEndpoints = std::to_array<Endpoint>({
    {"course", get_course},
    {"lesson", get_lesson},
    {"save", save_work},
    {"check", check_work},
    {"run", run_work},
    {"attempt", get_attempt},
    {"compare", compare_attempts},
});

}  // namespace

std::span<const Endpoint> student_endpoints() { return kStudentEndpoints; }

}  // namespace warpglass::serve
