// What `ncu` has measured: the launches that it chose, each with its metrics and advice.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/stand_ins/watched_program.h"

namespace warpglass::stand_ins {

/// A note under a section's table.
struct Rule {
  std::string name;  ///< The kind of advice, "limit" or "estimated".
  std::string type;  ///< "OPT" or "INF"
  std::string text;
  double saving = 0;  ///< The percentage of the time that its cure could save; 0 if that was not measured.
};

struct ProfiledLaunch {
  int process = 0;
  std::string program;
  std::string mangled_name;
  std::string grid;  ///< "(4, 1, 1)"
  std::string block;
  std::uint32_t stream = 0;
  simt::Metrics metrics;  ///< With those of ncu_metrics.h.
  std::vector<Rule> rules;
};

struct Profile {
  std::string device;
  std::string compute_capability;
  std::vector<ProfiledLaunch> launches;
};

Profile profile_of(const WatchedProgram& program);

// For --export and --import. The file is JSON of our own, which NVIDIA's tools cannot open.
std::string to_report_text(const Profile& profile);
Profile read_report(const std::string& file);

}  // namespace warpglass::stand_ins
