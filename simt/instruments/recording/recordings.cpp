#include "simt/instruments/recording/recordings.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <tuple>

#include "simt/instruments/report/detail.h"

namespace warpglass::simt {
namespace {

// Blocks with findings have as much room again, so that those of earlier launches cannot crowd them out.
constexpr std::size_t kMostRecordings = 16;
constexpr std::size_t kRecordingBytes = 600'000;
constexpr std::size_t kMostPhrases = 12;

}  // namespace

bool has_room_for_recording(const Detail& detail, bool is_of_finding) {
  std::size_t count = 0;
  std::size_t bytes = 0;
  for (const BlockRecording& recording : detail.recordings) {
    if (recording.findings.empty() == is_of_finding) continue;
    ++count;
    bytes += recording.json.size();
  }
  return count < kMostRecordings && bytes < kRecordingBytes;
}

void note_left_out(Detail& detail, std::string phrase) {
  std::vector<std::string>& phrases = detail.recordings_left_out;
  if (phrases.size() > kMostPhrases || std::ranges::count(phrases, phrase) != 0) return;
  phrases.push_back(phrases.size() < kMostPhrases ? std::move(phrase) : "further blocks");
}

void append_recordings(Detail& detail, Detail& later, std::uint64_t launches_before) {
  for (BlockRecording& recording : later.recordings) {
    recording.launch += launches_before;
    if (has_room_for_recording(detail, !recording.findings.empty())) {
      detail.recordings.push_back(std::move(recording));
    } else {
      note_left_out(detail, "blocks of later processes, for want of room");
    }
  }
  for (std::string& phrase : later.recordings_left_out) note_left_out(detail, std::move(phrase));
}

bool has_chosen_recording(const Run& run) {
  return run.detail && std::ranges::any_of(run.detail->recordings, &BlockRecording::was_asked_for);
}

std::optional<std::size_t> index_of_finding(const Run& run, const Finding& finding) {
  const auto key = [](const Finding& f) {
    return std::tie(f.kind, f.kernel, f.where, f.other, f.block, f.thread, f.message);
  };
  const auto found = std::ranges::find(run.findings(), key(finding), key);
  return found == run.findings().end() ? std::nullopt : std::optional<std::size_t>(found - run.findings().begin());
}

void add_recordings(Json& json, const Run& run) {
  if (!run.detail) return;
  Json recordings = Json::array();
  for (const BlockRecording& recording : run.detail->recordings) {
    Json entry = Json::parse(recording.json);
    entry["launch"] = recording.launch;
    entry["chosen"] = recording.was_asked_for;
    Json moments = Json::array();
    for (std::size_t i = 0; i < recording.findings.size(); ++i) {
      // A graver one may have taken its place since.
      const std::optional<std::size_t> index = index_of_finding(run, recording.findings[i]);
      if (index) moments.emplace_back(entry["moments"][i])["finding"] = *index;
    }
    entry["moments"] = std::move(moments);
    recordings.push_back(std::move(entry));
  }
  json["recordings"] = std::move(recordings);
  json["recordings_left_out"] = run.detail->recordings_left_out;
}

}  // namespace warpglass::simt
