#include "tools/debug/settings.h"

#include <nlohmann/json.hpp>

#include "simt/base/error.h"
#include "simt/base/files.h"
#include "simt/cuda/toolkit.h"

namespace warpglass::debug {

// The file lasts for one session of one build, so it needs no version.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ScriptLine, text, origin)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Location, file, line, function, ptx_line)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Breakpoint, number, kind, location, subject, block, thread, condition, enabled,
                                   temporary, hits, to_ignore, commands)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Settings, breakpoints, last_breakpoint, displays, last_display, script, batch,
                                   script_failed, killed, typed, folder)

std::string Breakpoint::title() const {
  return fmt::format("{} {}", watches() ? "Watchpoint" : temporary ? "Temporary breakpoint" : "Breakpoint", number);
}

// CBOR, unlike JSON, takes names that are not UTF-8.
void save_settings(const Settings& settings) {
  std::string bytes;
  nlohmann::json::to_cbor(settings, bytes);
  write_file(simt::cuda::environment(kSettingsVariable), bytes);
}

Settings load_settings() { return nlohmann::json::from_cbor(read_file(simt::cuda::environment(kSettingsVariable))); }

}  // namespace warpglass::debug
