#include "tools/serve/store.h"

#include <SQLiteCpp/Statement.h>
#include <SQLiteCpp/Transaction.h>
#include <SQLiteCpp/VariadicBind.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

#include <cstring>

#include "simt/base/error.h"

namespace warpglass::serve {
namespace {

constexpr int kApplicationId = 0x5747'4c53;  // "WGLS"
constexpr int kFormat = 1;
constexpr int kAttemptsKept = 100;  // For each student and lesson, beside the best.
constexpr int kReportsKept = 20;    // For each student.

// Large columns come last, so that reading the others skips them.
constexpr const char* kSchema = R"(
  CREATE TABLE people (id INTEGER PRIMARY KEY, role TEXT NOT NULL, key TEXT UNIQUE, name TEXT NOT NULL,
                       token TEXT NOT NULL UNIQUE);
  CREATE TABLE lessons (name TEXT PRIMARY KEY, version INTEGER NOT NULL);
  CREATE TABLE drafts (person INTEGER REFERENCES people, lesson TEXT, revision INTEGER NOT NULL, source TEXT NOT NULL,
                       PRIMARY KEY (person, lesson));
  CREATE TABLE attempts (id INTEGER PRIMARY KEY AUTOINCREMENT, person INTEGER NOT NULL REFERENCES people,
                         lesson TEXT NOT NULL, is_check INTEGER NOT NULL, device TEXT NOT NULL, step TEXT NOT NULL,
                         time INTEGER NOT NULL DEFAULT (unixepoch()), status TEXT, score REAL, max_score REAL,
                         mistake TEXT, source TEXT NOT NULL, verdict TEXT, figures TEXT);
  CREATE INDEX attempts_by_lesson ON attempts (lesson, person, is_check, mistake);
  CREATE INDEX unfinished_attempts ON attempts (id) WHERE status IS NULL;
  CREATE TABLE grades (person INTEGER REFERENCES people, lesson TEXT, attempt INTEGER NOT NULL REFERENCES attempts,
                       PRIMARY KEY (person, lesson));
  CREATE TABLE reports (attempt INTEGER PRIMARY KEY, person INTEGER NOT NULL REFERENCES people,
                        key TEXT NOT NULL UNIQUE, page BLOB NOT NULL);
  CREATE INDEX reports_by_person ON reports (person);
)";

constexpr const char* kSummary = "id, is_check, device, step, time, status, score, max_score, mistake";

std::string new_token() {
  std::array<std::uint64_t, 2> bits{};
  if (::getentropy(bits.data(), sizeof bits) != 0) throw std::system_error(errno, std::generic_category());
  return fmt::format("{:016x}{:016x}", bits[0], bits[1]);
}

/// SQLite gives its journal the permissions of the file.
std::string made_private(const std::filesystem::path& file) {
  const int descriptor = ::open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  if (descriptor < 0) fail(ErrorKind::Input, "cannot write '{}': {}", file.string(), std::strerror(errno));
  ::close(descriptor);
  return absolute(file);
}

Person person_of(const Json& row) { return {row["id"], row["name"], row["token"], row["role"] == "teacher"}; }

Json first_of(const Json& rows) { return rows.empty() ? Json() : rows[0]; }

}  // namespace

template <class... Values>
Json Store::sql(const std::string& text, const Values&... values) const {
  SQLite::Statement statement(database_, text);
  SQLite::bind(statement, values...);
  Json rows = Json::array();
  while (statement.executeStep()) {
    Json& row = rows.emplace_back();
    for (int i = 0; i < statement.getColumnCount(); ++i) {
      const SQLite::Column cell = statement.getColumn(i);
      row[cell.getName()] = cell.isNull()      ? Json()
                            : cell.isInteger() ? Json(cell.getInt64())
                            : cell.isFloat()   ? Json(cell.getDouble())
                                               : Json(cell.getString());
    }
  }
  return rows;
}

Store::Store(const std::filesystem::path& file) try : database_(made_private(file), SQLite::OPEN_READWRITE) {
  database_.exec("PRAGMA locking_mode = EXCLUSIVE");  // A second server would check every waiting attempt again.
  const bool is_new = sql("SELECT 1 FROM sqlite_master").empty();
  if (!is_new && database_.execAndGet("PRAGMA application_id").getInt() != kApplicationId)
    fail(ErrorKind::Input, "{} is another program's database", file.string());
  if (database_.execAndGet("PRAGMA user_version").getInt() > kFormat)
    fail(ErrorKind::Input, "{} was written by a newer Warpglass", file.string());
  database_.exec("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL");
  if (!is_new) return;
  SQLite::Transaction transaction(database_);
  database_.exec(
      fmt::format("{} PRAGMA application_id = {}; PRAGMA user_version = {}", kSchema, kApplicationId, kFormat));
  sql("INSERT INTO people (role, name, token) VALUES ('teacher', 'Teacher', ?)", new_token());
  transaction.commit();
} catch (const SQLite::Exception& error) {
  fail(ErrorKind::Input, "cannot keep the class in {}: {}", file.string(),
       error.getErrorCode() == SQLITE_BUSY ? "another server or program is using it" : error.what());
}

Person Store::teacher() const { return person_of(sql("SELECT * FROM people WHERE role = 'teacher'")[0]); }

std::optional<Person> Store::holder_of(const std::string& token) const {
  const Json rows = sql("SELECT * FROM people WHERE token = ? AND role != 'withdrawn'", token);
  return rows.empty() ? std::nullopt : std::optional(person_of(rows[0]));
}

std::vector<Person> Store::students() const {
  std::vector<Person> students;
  for (const Json& row : sql("SELECT * FROM people WHERE role = 'student' ORDER BY name COLLATE NOCASE, id"))
    students.push_back(person_of(row));
  return students;
}

void Store::enrol(const std::vector<Enrolment>& students) {
  SQLite::Transaction transaction(database_);
  for (const auto& [key, name] : students) {
    sql("INSERT INTO people (role, key, name, token) VALUES ('student', ?, ?, ?)"
        " ON CONFLICT (key) DO UPDATE SET role = 'student', name = excluded.name",
        key, name, new_token());
  }
  transaction.commit();
}

void Store::withdraw(std::int64_t student) {
  sql("UPDATE people SET role = 'withdrawn' WHERE id = ? AND role = 'student'", student);
}

void Store::renew_token(std::int64_t person) {
  sql("UPDATE people SET token = ? WHERE id = ?", new_token(), person);
  sql("DELETE FROM reports WHERE person = ?", person);  // Whoever had the old link may have their keys.
}

Json Store::draft(std::int64_t person, const std::string& lesson) const {
  return first_of(sql("SELECT source, revision FROM drafts WHERE person = ? AND lesson = ?", person, lesson));
}

void Store::save_draft(std::int64_t person, const std::string& lesson, const std::string& source,
                       std::int64_t revision) {
  sql("INSERT OR REPLACE INTO drafts VALUES (?, ?, ?, ?)", person, lesson, revision, source);
}

std::int64_t Store::add(const Attempt& attempt) {
  sql("INSERT INTO attempts (person, lesson, is_check, device, step, source) VALUES (?, ?, ?, ?, ?, ?)", attempt.person,
      attempt.lesson, static_cast<int>(attempt.is_check), attempt.device, attempt.step, attempt.source);
  return database_.getLastInsertRowid();
}

void Store::finish(const Attempt& attempt, const Outcome& outcome) {
  const course::Verdict& verdict = outcome.verdict;
  SQLite::Transaction transaction(database_);
  sql("UPDATE attempts SET status = ?, score = ?, max_score = ?, mistake = ?, verdict = ?, figures = ? WHERE id = ?",
      std::string(verdict.status()), verdict.score(), verdict.most_score(), verdict.mistake(), to_json(verdict),
      outcome.figures, attempt.id);
  if (attempt.is_check) {
    // A pass is better than any miss, even where what was missed has no points. Of equals, the later counts.
    sql("INSERT INTO grades VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET attempt = excluded.attempt"
        " WHERE (SELECT status = 'passed', score FROM attempts WHERE id = excluded.attempt)"
        "    >= (SELECT status = 'passed', score FROM attempts WHERE id = grades.attempt)",
        attempt.person, attempt.lesson, attempt.id);
  }
  if (!outcome.report.empty()) {
    sql("INSERT OR REPLACE INTO reports VALUES (?, ?, ?, CAST(? AS BLOB))", attempt.id, attempt.person, new_token(),
        outcome.report);
  }
  sql("DELETE FROM reports WHERE attempt IN"
      " (SELECT attempt FROM reports WHERE person = ? ORDER BY attempt DESC LIMIT -1 OFFSET ?)",
      attempt.person, kReportsKept);
  sql("DELETE FROM attempts WHERE id IN"
      " (SELECT id FROM attempts WHERE person = ?1 AND lesson = ?2 ORDER BY id DESC LIMIT -1 OFFSET ?3)"
      " AND status IS NOT NULL AND id NOT IN (SELECT attempt FROM grades WHERE person = ?1)",
      attempt.person, attempt.lesson, kAttemptsKept);
  transaction.commit();
}

std::optional<Attempt> Store::attempt(std::int64_t id) const {
  const Json row =
      first_of(sql("SELECT person, lesson, is_check, device, step, source FROM attempts WHERE id = ?", id));
  if (row.is_null()) return std::nullopt;
  return Attempt{id, row["person"], row["lesson"], row["is_check"] == 1, row["device"], row["step"], row["source"]};
}

std::vector<std::int64_t> Store::unfinished() const {
  std::vector<std::int64_t> ids;
  for (const Json& row : sql("SELECT id FROM attempts WHERE status IS NULL ORDER BY id")) ids.push_back(row["id"]);
  return ids;
}

Json Store::attempts(std::int64_t person, const std::string& lesson) const {
  return sql(fmt::format("SELECT {} FROM attempts WHERE person = ? AND lesson = ? ORDER BY id DESC", kSummary), person,
             lesson);
}

Json Store::result(std::int64_t attempt) const {
  Json row = first_of(sql(fmt::format("SELECT {}, source, verdict, (SELECT key FROM reports WHERE attempt = id) AS "
                                      "report FROM attempts WHERE id = ?",
                                      kSummary),
                          attempt));
  if (row["verdict"].is_string()) row["verdict"] = Json::parse(row["verdict"].get<std::string>());
  return row;
}

std::string Store::figures(std::int64_t attempt) const {
  return sql("SELECT ifnull(figures, '') AS figures FROM attempts WHERE id = ?", attempt).at(0).at("figures");
}

std::optional<std::string> Store::report(const std::string& key) const {
  const Json rows = sql("SELECT page FROM reports WHERE key = ?", key);
  return rows.empty() ? std::nullopt : std::optional(rows[0]["page"].get<std::string>());
}

void Store::reopen_crashed_checks() {
  SQLite::Transaction transaction(database_);
  sql("UPDATE attempts SET status = NULL, mistake = NULL WHERE is_check AND status = 'crashed'");
  sql("DELETE FROM grades WHERE attempt IN (SELECT id FROM attempts WHERE status IS NULL)");
  transaction.commit();
}

void Store::note_version(const std::string& lesson, std::int64_t version) {
  if (!sql("SELECT 1 FROM lessons WHERE name = ? AND version = ?", lesson, version).empty()) return;
  SQLite::Transaction transaction(database_);
  sql("INSERT OR REPLACE INTO lessons VALUES (?, ?)", lesson, version);
  sql("INSERT INTO attempts (person, lesson, is_check, device, step, time, source)"
      " SELECT person, lesson, is_check, device, step, time, source FROM attempts"
      " WHERE id IN (SELECT attempt FROM grades WHERE lesson = ?)",
      lesson);
  sql("DELETE FROM grades WHERE lesson = ?", lesson);
  transaction.commit();
}

Json Store::grades(std::optional<std::int64_t> person) const {
  const std::string all =
      "SELECT grades.person, grades.lesson, attempt, status, score, max_score, mistake"
      " FROM grades JOIN attempts ON id = attempt";
  return person ? sql(all + " WHERE grades.person = ?", *person) : sql(all);
}

std::optional<course::Verdict> Store::best_verdict(std::int64_t person, const std::string& lesson) const {
  const Json rows =
      sql("SELECT verdict FROM attempts WHERE id = (SELECT attempt FROM grades WHERE person = ? AND lesson = ?)",
          person, lesson);
  return rows.empty() ? std::nullopt : std::optional(course::verdict_from_json(rows[0]["verdict"].get<std::string>()));
}

Json Store::mistakes(const std::string& lesson) const {
  return sql(
      "SELECT * FROM (SELECT person, mistake, max(id) AS attempt,"
      "                      max(id) = max(max(id)) OVER (PARTITION BY person) AS is_latest"
      "               FROM attempts WHERE lesson = ? AND is_check AND mistake IS NOT NULL GROUP BY person, mistake)"
      " WHERE mistake != '' AND person IN (SELECT id FROM people WHERE role = 'student')",
      lesson);
}

}  // namespace warpglass::serve
