#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

#include "simt/base/error.h"
#include "simt/base/text.h"
#include "tools/course/verdict.h"

namespace warpglass::course {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kVerdictFormat = 1;

// In the order of the enumerations.
constexpr auto kOutcomeNames = std::to_array<std::string_view>({"not reached", "met", "missed"});
constexpr auto kSeverityNames = std::to_array<std::string_view>({"error", "warning", "advice"});
constexpr auto kStopNames =
    std::to_array<std::string_view>({"input", "compile", "fault", "limit", "unsupported", "interrupted"});

template <class Enum>
Enum named(const Json& object, const char* key, std::span<const std::string_view> names) {
  return static_cast<Enum>(parse_choice(fmt::format("a verdict's {}", key), object.at(key).get<std::string>(), names));
}

}  // namespace

std::string_view to_string(Mark::Severity severity) { return kSeverityNames[static_cast<std::size_t>(severity)]; }

std::string to_json(const Verdict& verdict) {
  Json json = {{"format", kVerdictFormat},   {"criteria", Json::array()},  {"marks", Json::array()},
               {"message", verdict.message}, {"printed", verdict.printed}, {"trial", verdict.trial},
               {"note", verdict.note}};
  if (verdict.stop) json["stop"] = kStopNames[static_cast<std::size_t>(*verdict.stop)];
  if (verdict.exit_status) json["exit_status"] = *verdict.exit_status;
  for (const Criterion& criterion : verdict.criteria) {
    json["criteria"].push_back({{"name", criterion.name},
                                {"points", criterion.points},
                                {"outcome", kOutcomeNames[static_cast<std::size_t>(criterion.outcome)]},
                                {"detail", criterion.detail},
                                {"mistake", criterion.mistake},
                                {"reason", criterion.reason}});
  }
  for (const Mark& mark : verdict.marks) {
    json["marks"].push_back({{"line", mark.line}, {"severity", to_string(mark.severity)}, {"message", mark.message}});
    if (mark.finding) json["marks"].back()["finding"] = *mark.finding;
  }
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

Verdict verdict_from_json(std::string_view text) try {
  const Json json = Json::parse(text);
  if (json.at("format") != kVerdictFormat) {
    fail(ErrorKind::Input, "a verdict is in format {}; this version of Warpglass reads format {}",
         json["format"].dump(), kVerdictFormat);
  }
  Verdict verdict{
      .message = json.at("message"), .printed = json.at("printed"), .trial = json.at("trial"), .note = json.at("note")};
  if (json.contains("stop")) verdict.stop = named<ErrorKind>(json, "stop", kStopNames);
  if (json.contains("exit_status")) verdict.exit_status = json["exit_status"].get<int>();
  for (const Json& each : json.at("criteria")) {
    verdict.criteria.push_back({each.at("name"), each.at("points"),
                                named<Criterion::Outcome>(each, "outcome", kOutcomeNames), each.at("detail"),
                                each.at("mistake"), each.at("reason")});
  }
  for (const Json& each : json.at("marks")) {
    verdict.marks.push_back(
        {each.at("line"), named<Mark::Severity>(each, "severity", kSeverityNames), each.at("message")});
    if (each.contains("finding")) verdict.marks.back().finding = each["finding"].get<std::size_t>();
  }
  return verdict;
} catch (const Json::exception& error) {
  fail(ErrorKind::Input, "a verdict is damaged: {}", error.what());
}

}  // namespace warpglass::course
