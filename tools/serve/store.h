// All that a class has done, in one SQLite file. docs/serve.md describes its tables.
#pragma once

#include <SQLiteCpp/Database.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>
#include <vector>

#include "tools/serve/attempt.h"
#include "tools/serve/class_list.h"

namespace warpglass::serve {

using Json = nlohmann::ordered_json;

struct Person {
  std::int64_t id = 0;
  std::string name;
  std::string token;
  bool is_teacher = false;
};

/// What is only passed on to the page comes as JSON: a list with an object for each row.
class Store {
 public:
  /// Makes the file if need be, for its owner's eyes only. Throws ErrorKind::Input if it is in use or is not ours.
  explicit Store(const std::filesystem::path& file);

  [[nodiscard]] Person teacher() const;
  [[nodiscard]] std::optional<Person> holder_of(const std::string& token) const;
  /// By name.
  [[nodiscard]] std::vector<Person> students() const;
  /// Those who were enrolled before keep their links and their work.
  void enrol(const std::vector<Enrolment>& students);
  /// Their work stays, in case they are enrolled again.
  void withdraw(std::int64_t student);
  void renew_token(std::int64_t person);

  /// `source` and `revision`, or null.
  [[nodiscard]] Json draft(std::int64_t person, const std::string& lesson) const;
  void save_draft(std::int64_t person, const std::string& lesson, const std::string& source, std::int64_t revision);

  /// Returns its id.
  std::int64_t add(const Attempt& attempt);
  /// Also forgets the student's oldest attempts and reports.
  void finish(const Attempt& attempt, const Outcome& outcome);
  [[nodiscard]] std::optional<Attempt> attempt(std::int64_t id) const;
  [[nodiscard]] std::vector<std::int64_t> unfinished() const;
  /// The newest first, without their source or verdict.
  [[nodiscard]] Json attempts(std::int64_t person, const std::string& lesson) const;
  /// The same of one attempt, with its `source`, `verdict` and the key of its `report`.
  [[nodiscard]] Json result(std::int64_t attempt) const;
  [[nodiscard]] std::string figures(std::int64_t attempt) const;
  [[nodiscard]] std::optional<std::string> report(const std::string& key) const;

  /// Makes them unfinished again. They failed through no fault of their authors, and the cause may have been mended.
  void reopen_crashed_checks();
  /// If the lesson has changed, its grades no longer count, and the work that earned them is added to be checked again.
  void note_version(const std::string& lesson, std::int64_t version);
  /// The best check of each person in each lesson; of one person, or of all.
  [[nodiscard]] Json grades(std::optional<std::int64_t> person) const;
  [[nodiscard]] std::optional<course::Verdict> best_verdict(std::int64_t person, const std::string& lesson) const;
  /// Each mistake of each student in a lesson's checks, and whether their latest check still has it.
  [[nodiscard]] Json mistakes(const std::string& lesson) const;

 private:
  template <class... Values>
  Json sql(const std::string& text, const Values&... values) const;

  SQLite::Database database_;
};

}  // namespace warpglass::serve
