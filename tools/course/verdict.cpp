#include "tools/course/verdict.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/locale/encoding_utf.hpp>
#include <nlohmann/json.hpp>

#include "simt/base/text.h"
#include "simt/instruments/profile/format.h"

namespace warpglass::course {
namespace {

using Json = nlohmann::ordered_json;
using Outcome = Criterion::Outcome;

std::string indented(std::string_view lines, std::size_t indent) {
  std::string text;
  for (const std::string_view line : split(lines, '\n')) {
    if (!line.empty()) text += std::string(indent, ' ') + simt::printable(line) + '\n';
  }
  return text;
}

std::string printed_heading(const Verdict& verdict) {
  return fmt::format("Your {} printed:\n", verdict.exit_status ? "program" : "kernel");
}

/// Bugs come before the results, which they often explain.
std::vector<Criterion> misses_of(const Verdict& verdict) {
  std::vector<Criterion> misses = verdict.criteria;
  if (misses.size() > 1) std::swap(misses[0], misses[1]);
  std::erase_if(misses, [](const Criterion& each) { return each.outcome != Outcome::Missed; });
  return misses;
}

}  // namespace

bool Verdict::has_run() const {
  return std::ranges::any_of(criteria, [](const Criterion& each) { return each.outcome != Outcome::NotReached; });
}

bool Verdict::passed() const {
  return !stop && std::ranges::all_of(criteria, [](const Criterion& each) { return each.outcome == Outcome::Met; });
}

double Verdict::score() const {
  double sum = 0;
  for (const Criterion& criterion : criteria) sum += criterion.score();
  return sum;
}

double Verdict::most_score() const {
  double sum = 0;
  for (const Criterion& criterion : criteria) sum += criterion.points;
  return sum;
}

std::string_view Verdict::status() const {
  if (!stop) return passed() ? "passed" : has_run() ? "failed" : "not handed in";
  switch (*stop) {
    case ErrorKind::Input: return "unreadable";
    case ErrorKind::Compile: return "did not compile";
    case ErrorKind::Unsupported: return "not supported";
    case ErrorKind::Limit: return "over a limit";
    default: return "crashed";
  }
}

std::string Verdict::mistake() const {
  if (stop) return std::string(status());
  const std::vector<Criterion> misses = misses_of(*this);
  return misses.empty() ? "" : misses.front().mistake;
}

std::string Verdict::reason() const {
  if (stop) {
    std::string why = message.substr(0, message.find('\n'));
    if (has_run() || marks.empty()) return why;
    return fmt::format("{}: line {}: {}", why, marks.front().line, marks.front().message);
  }
  std::string why;
  for (const Criterion& miss : misses_of(*this)) why += (why.empty() ? "" : "; ") + miss.reason;
  return why;
}

std::string criteria_text(const Verdict& verdict, Painter paint) {
  constexpr std::size_t kIndent = 8;
  const std::array marks{paint(Style::Dim, "--  "), paint(Style::Green, "ok  "), paint(Style::Red, "MISS")};
  std::string text;
  if (!verdict.printed.empty()) text += printed_heading(verdict) + indented(verdict.printed, 2) + '\n';
  for (const Criterion& criterion : verdict.criteria) {
    text += fmt::format("  {}  {} ({:g}/{:g})\n", marks[static_cast<std::size_t>(criterion.outcome)],
                        paint(Style::Bold, simt::printable(criterion.name)), criterion.score(), criterion.points);
    text += indented(criterion.detail, kIndent);
    if (criterion.outcome == Outcome::Missed && &criterion != &verdict.criteria.back()) text += '\n';
  }
  return text;
}

std::string gradescope_json(const Verdict& verdict) {
  std::string output = verdict.message;
  if (!verdict.printed.empty()) output += (output.empty() ? "" : "\n") + printed_heading(verdict) + verdict.printed;
  Json results = {
      {"score", verdict.score()}, {"output", output}, {"output_format", "text"}, {"test_output_format", "text"}};
  for (const Criterion& criterion : verdict.criteria) {
    results["tests"].push_back({{"name", criterion.name},
                                {"score", criterion.score()},
                                {"max_score", criterion.points},
                                {"status", criterion.outcome == Outcome::Met ? "passed" : "failed"},
                                {"output", criterion.detail}});
  }
  return results.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

std::string text_cell(std::string_view text) {
  const std::string plain = simt::printable(boost::locale::conv::utf_to_utf<char>(std::string(text)));
  std::string cell = trim(plain).find_first_of("=+-@") == 0 ? "\"'" : "\"";
  for (const char letter : plain) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

std::string grades_csv(const std::vector<std::string>& names, const std::vector<Verdict>& verdicts) {
  // Without the byte-order mark, Excel garbles accents.
  std::string text = "\xEF\xBB\xBFsubmission,status,score,max_score";
  for (const Criterion& criterion : verdicts.front().criteria) text += ',' + text_cell(criterion.name);
  text += ",note\r\n";
  for (std::size_t row = 0; row < names.size(); ++row) {
    const Verdict& verdict = verdicts[row];
    text +=
        fmt::format("{},{},{:g},{:g}", text_cell(names[row]), verdict.status(), verdict.score(), verdict.most_score());
    for (const Criterion& criterion : verdict.criteria) text += fmt::format(",{:g}", criterion.score());
    const std::string why = verdict.reason();
    text += fmt::format(",{}\r\n", text_cell(why + (why.empty() || verdict.note.empty() ? "" : "; ") + verdict.note));
  }
  return text;
}

}  // namespace warpglass::course
