#include "simt/cuda/tool_session.h"

#include <cereal/archives/binary.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>
#include <fstream>
#include <sstream>

#include "simt/base/files.h"
#include "simt/cuda/toolkit.h"

namespace warpglass::simt::cuda {

// cereal finds these by their name, and uses each both to save and to load.
void serialize(auto& archive, LaunchChoice& c) {
  archive(c.kernel, c.name_base, c.invocation, c.skip_before_match, c.skip, c.count, c.from_start, c.ranges_included,
          c.ranges_excluded, c.ends_program);
}
void serialize(auto& archive, ProcessStarted& p) { archive(p.process, p.program); }
void serialize(auto& archive, LaunchProfiled& l) {
  archive(l.process, l.kernel, l.mangled_name, cereal::binary_data(&l.config, sizeof l.config), l.stream, l.timing,
          l.limit, l.metrics);
}
void serialize(auto& archive, LaunchFlawed& l) {
  archive(l.kernel, l.where.file, l.where.line, l.mangled_name, l.caller.file, l.caller.line);
}
void serialize(auto& archive, CallFailed& c) {
  archive(c.call, c.code, c.code_name, c.code_text, c.cause, c.caller.file, c.caller.line, c.findings_before);
}

namespace {

constexpr const char* kToolVariable = "WARPGLASS_TOOL_FOLDER";

std::filesystem::path tool_file(const char* name) { return std::filesystem::path(environment(kToolVariable)) / name; }

std::string to_bytes(const auto& value) {
  std::ostringstream stream;
  cereal::BinaryOutputArchive{stream}(value);
  return std::move(stream).str();
}

}  // namespace

ToolSession::ToolSession(const std::optional<LaunchChoice>& launches) {
  ::setenv(kToolVariable, folder_.path().c_str(), 1);
  write_file(tool_file("launches"), to_bytes(launches));
}

std::vector<ToolEvent> ToolSession::events() const {
  std::ifstream stream(folder_.path() / "events", std::ios::binary);
  std::vector<ToolEvent> events;
  try {
    while (stream.peek() != EOF) cereal::BinaryInputArchive{stream}(events.emplace_back());
  } catch (const cereal::Exception&) {
    events.pop_back();  // Its process was killed as it wrote.
  }
  return events;
}

bool is_under_tool() {
  std::error_code gone;
  return !environment(kToolVariable).empty() && exists(tool_file("launches"), gone);
}

std::optional<LaunchChoice> launches_wanted_by_tool() {
  std::optional<LaunchChoice> launches;
  std::istringstream stream(read_file(tool_file("launches")));
  cereal::BinaryInputArchive{stream}(launches);
  return launches;
}

void tell_tool(const ToolEvent& event) {
  const std::string bytes = to_bytes(event);
  // One write to a file that is open for appending, so the events of several processes do not mix.
  std::ofstream(tool_file("events"), std::ios::app | std::ios::binary) << bytes;
}

}  // namespace warpglass::simt::cuda
