#include "simt/cuda/handover.h"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <fstream>
#include <set>

#include "simt/base/error.h"
#include "simt/base/files.h"
#include "simt/base/independently.h"
#include "simt/cuda/toolkit.h"
#include "simt/cuda/verdict.h"
#include "simt/instruments/debug_session.h"
#include "simt/instruments/profile/outputs.h"
#include "simt/instruments/profile/run_archive.h"
#include "simt/instruments/profile/summary.h"
#include "simt/instruments/trace/trace.h"

namespace warpglass::simt::cuda {
namespace {

namespace fs = std::filesystem;

/// Empty outside `warpglass run`, and in a process that has outlived it.
fs::path handover_folder() {
  const fs::path folder = environment(kHandoverVariable);
  std::error_code unreadable;
  return is_directory(folder, unreadable) ? folder : fs::path{};
}

/// Of this process's files. The names sort by the time of their first launches.
const std::string& own_name() {
  static const std::string name =
      fmt::format("{:020}-{}", std::chrono::steady_clock::now().time_since_epoch().count(), ::getpid());
  return name;
}

/// Whether the device was only asked about.
bool is_blank(const Run& run) {
  return run.totals().launches + run.totals().copies + run.memory_peak_bytes() + run.findings().size() == 0 &&
         run.partial_reason.empty();
}

/// Only runs that agree in this can be added up.
std::string settings_of(const SimulationOptions& options) { return fmt::format("{}", to_environment(options)); }

bool has_settings_of_command(const fs::path& folder, const SimulationOptions& options) {
  return settings_of(options) == read_file(folder / "settings");
}

fs::path unfinished_warp_log(const fs::path& folder) { return folder / fmt::format("{}.unfinished", ::getpid()); }

/// Every process can write to a stream or a pipe as it goes. A file is put together at the end.
bool gathers_warp_log(const SimulationOptions& options) {
  return !options.warp_log.empty() && is_replaced_whole(options.warp_log);
}

/// Processes always paint, since only we know whether the text is going to a terminal.
void print_told(std::string_view rest) {
  const bool keeps_colour = Painter::for_stream(stderr).enabled;
  for (std::size_t at = 0; !keeps_colour && (at = rest.find("\x1b[")) != std::string_view::npos;) {
    print_message("{}", rest.substr(0, at));
    rest.remove_prefix(std::min(rest.find('m', at), rest.size() - 1) + 1);
  }
  print_message("{}", rest);
}

}  // namespace

void tell(std::string_view text) {
  std::fflush(stdout);
  const fs::path folder = handover_folder();
  if (folder.empty() || !(std::ofstream(folder / "messages", std::ios::app) << text << std::flush))
    print_message("{}", text);
}

Painter told_painter() { return handover_folder().empty() ? Painter::for_stream(stderr) : Painter{.enabled = true}; }

SimulationOptions options_for_recording(SimulationOptions options) {
  const fs::path folder = handover_folder();
  if (!folder.empty() && has_settings_of_command(folder, options) && gathers_warp_log(options))
    options.warp_log = unfinished_warp_log(folder);
  return options;
}

void promise_hand_over() {
  if (const fs::path folder = handover_folder(); !folder.empty())
    std::ofstream(folder / (own_name() + ".owed")).flush();
}

void hand_over(const Run& run, const SimulationOptions& options) try {
  const fs::path folder = handover_folder();
  if (folder.empty() || !has_settings_of_command(folder, options)) return;
  write_file(folder / (own_name() + ".run"), to_archive(run));
} catch (const Error& error) {
  print_message("warpglass: warning: {}\n", error.what());
}

void deliver_run(const Run& run, const SimulationOptions& options) {
  const fs::path folder = handover_folder();
  if (folder.empty()) {
    print_summary(run);
    return write_outputs(run, options);
  }
  const auto own_file = [&](const char* extension) { return folder / (own_name() + extension); };
  if (!has_settings_of_command(folder, options)) {
    fs::remove(own_file(".owed"));
    if (is_blank(run)) return;
    write_file(own_file(".apart"), summary_text(run, told_painter()));
    return write_outputs(run, options);
  }
  if (!is_blank(run)) {
    write_file(own_file(".summary"), summary_text(run, told_painter()));
    write_file(own_file(".run"), to_archive(run));
  }
  fs::remove(own_file(".owed"));
  if (run.trace && run.trace->warp_log) run.trace->warp_log->finish();
  if (gathers_warp_log(options)) fs::rename(unfinished_warp_log(folder), own_file(".warps"));
}

bool is_gathered() { return !handover_folder().empty(); }

void hand_over_part(const Run& run, const DeviceOptions& device) {
  static std::atomic<std::uint64_t> parts = 0;
  const fs::path folder = handover_folder();
  if (folder.empty()) return;
  report_verdict(run.has_errors() ? exit_status(ErrorKind::Fault) : 0);
  if (run.totals().launches + run.totals().copies + run.findings().size() == 0) return;
  // A fork inherits the name and the count.
  const std::string name = fmt::format("{}-{}-{:09}", own_name(), ::getpid(), parts++);
  SimulationOptions options = options_from_environment();
  options.device.device = device.device;
  options.device.set = device.set;
  options.device.mode = device.mode;
  if (has_settings_of_command(folder, options)) {
    write_file(folder / (name + ".part"), to_archive(run));
  } else {
    write_file(folder / (name + ".apart"), summary_text(run, told_painter()));
  }
}

Gathering::Gathering(SimulationOptions options)
    : options_(std::move(options)),
      whole_(load_device(options_.device.device, options_.device.set), options_.device.mode) {
  make_paths_absolute(options_);
  write_file(folder_.path() / "settings", settings_of(options_));
  write_file(folder_.path() / "messages", "");
  ::setenv(kHandoverVariable, folder_.path().c_str(), 1);
}

void Gathering::report(const std::string& partial_reason, bool writes_files) {
  print_told(read_file(folder_.path() / "messages"));
  std::vector<Part> parts;
  std::string missing;
  for (const fs::path& file : std::set<fs::path>(fs::directory_iterator(folder_.path()), fs::directory_iterator())) {
    if (file.extension() == ".apart") {
      print_told(read_file(file));
      missing = "work on a device with other settings is left out";
    } else if (file.extension() == ".owed") {
      missing = "a process was killed or is still running, so some of its work is missing";
      if (!under_debugger()) print_message("warpglass: note: {}\n", missing);  // There, `quit` has killed it.
    } else if (file.extension() == ".run" || file.extension() == ".part") {
      parts.push_back({file, whole_.totals().launches});
      whole_.append(from_archive(read_file(file), whole_.device(), whole_.mode()));
    }
  }
  if (whole_.partial_reason.empty()) whole_.partial_reason = partial_reason.empty() ? missing : partial_reason;

  // A process's own summary can quote its source from the folder that it ran in.
  const fs::path only_summary = parts.size() == 1 ? fs::path(parts.front().run).replace_extension(".summary") : "";
  const auto processes = std::ranges::count(parts, ".run", [](const Part& part) { return part.run.extension(); });
  if (prints_summary) {
    if (processes > 1) print_message("warpglass: {} processes used the device, here one after another\n", processes);
    fs::exists(only_summary) ? print_told(read_file(only_summary)) : print_summary(whole_);
  }
  if (!writes_files && parts.empty()) return;
  SimulationOptions others = options_;
  others.warp_log.clear();
  do_independently({[&] { write_outputs(whole_, others); }, [&] { join_warp_logs(parts); }});
}

void Gathering::join_warp_logs(const std::vector<Part>& parts) const {
  if (!gathers_warp_log(options_)) return;
  OutputFile log(options_.warp_log);
  for (const Part& part : parts)
    append_warp_log(log, fs::path(part.run).replace_extension(".warps"), part.launches_before);
  log.finish();
}

}  // namespace warpglass::simt::cuda
