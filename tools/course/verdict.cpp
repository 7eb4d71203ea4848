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

/// Quoted, and with an apostrophe before what a spreadsheet would take for a formula.
std::string text_cell(std::string_view text) {
  const std::string plain = simt::printable(boost::locale::conv::utf_to_utf<char>(std::string(text)));
  std::string cell = trim(plain).find_first_of("=+-@") == 0 ? "\"'" : "\"";
  for (const char letter : plain) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

}  // namespace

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
  if (!stop) return passed() ? "passed" : "failed";
  switch (*stop) {
    case ErrorKind::Input: return "unreadable";
    case ErrorKind::Compile: return "did not compile";
    case ErrorKind::Unsupported: return "not supported";
    case ErrorKind::Limit: return "over a limit";
    default: return "crashed";
  }
}

std::string criteria_text(const Verdict& verdict, Painter paint) {
  constexpr std::size_t kIndent = 8;
  const std::array marks{paint(Style::Dim, "--  "), paint(Style::Green, "ok  "), paint(Style::Red, "MISS")};
  std::string text;
  if (!verdict.printed.empty()) text += "Your kernel printed:\n" + indented(verdict.printed, 2) + '\n';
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
  if (!verdict.printed.empty()) output += (output.empty() ? "" : "\n") + ("Your kernel printed:\n" + verdict.printed);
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
    const std::string why = verdict.message.substr(0, verdict.message.find('\n'));
    text += fmt::format(",{}\r\n", text_cell(why + (why.empty() || verdict.note.empty() ? "" : "; ") + verdict.note));
  }
  return text;
}

std::string to_bytes(const Verdict& verdict) {
  Json criteria = Json::array();
  for (const Criterion& each : verdict.criteria)
    criteria.push_back(Json::array({each.name, each.points, each.outcome, each.detail}));
  std::string bytes;
  Json::to_cbor(Json::array({criteria, verdict.stop ? Json(*verdict.stop) : Json(), verdict.message, verdict.printed,
                             verdict.note}),
                bytes);
  return bytes;
}

Verdict verdict_from_bytes(std::string_view bytes) {
  const Json fields = Json::from_cbor(bytes);
  Verdict verdict{.message = fields[2], .printed = fields[3], .note = fields[4]};
  for (const Json& each : fields[0]) verdict.criteria.push_back({each[0], each[1], each[2], each[3]});
  if (!fields[1].is_null()) verdict.stop = fields[1].get<ErrorKind>();
  return verdict;
}

}  // namespace warpglass::course
