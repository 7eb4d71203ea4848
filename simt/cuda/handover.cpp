#include "simt/cuda/handover.h"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <fstream>
#include <set>

#include "simt/core/error.h"
#include "simt/core/files.h"
#include "simt/cuda/toolkit.h"
#include "simt/cuda/verdict.h"
#include "simt/profile/outputs.h"
#include "simt/profile/run_bytes.h"
#include "simt/profile/summary.h"

namespace warpglass::simt::cuda {
namespace {

namespace fs = std::filesystem;

constexpr const char* kHandoverVariable = "WARPGLASS_HANDOVER_FOLDER";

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

/// Only runs that agree in this can be added up.
std::string settings_of(const SimulationOptions& options) { return fmt::format("{}", to_environment(options)); }

/// Processes always paint, since only we know whether the text is going to a terminal.
void print_told(std::string_view rest) {
  const bool keeps_colour = Painter::for_stream(stderr).enabled;
  for (std::size_t at = 0; !keeps_colour && (at = rest.find("\x1b[")) != std::string_view::npos;) {
    fmt::print(stderr, "{}", rest.substr(0, at));
    rest.remove_prefix(std::min(rest.find('m', at), rest.size() - 1) + 1);
  }
  fmt::print(stderr, "{}", rest);
}

}  // namespace

void tell(std::string_view text) {
  std::fflush(stdout);
  const fs::path folder = handover_folder();
  if (folder.empty() || !(std::ofstream(folder / "messages", std::ios::app) << text << std::flush))
    fmt::print(stderr, "{}", text);
}

Painter told_painter() { return handover_folder().empty() ? Painter::for_stream(stderr) : Painter{.enabled = true}; }

bool is_blank(const Run& run) {
  return run.totals().launches + run.totals().copies + run.memory_peak_bytes() + run.findings().size() == 0;
}

void promise_hand_over() {
  if (const fs::path folder = handover_folder(); !folder.empty())
    std::ofstream(folder / (own_name() + ".owed")).flush();
}

bool hand_over(const Run& run, const SimulationOptions& options, bool is_final) try {
  const fs::path folder = handover_folder();
  if (folder.empty()) return false;
  const std::string& name = own_name();
  if (is_final) fs::remove(folder / (name + ".owed"));
  if (settings_of(options) != read_file(folder / "settings")) {
    write_file(folder / (name + ".apart"), summary_text(run, told_painter()));
  } else if (!is_blank(run)) {
    if (is_final) write_file(folder / (name + ".summary"), summary_text(run, told_painter()));
    write_file(folder / (name + ".run"), run_to_bytes(run));
  }
  return true;
} catch (const std::runtime_error&) {
  return false;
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
  if (settings_of(options) == read_file(folder / "settings")) {
    write_file(folder / (name + ".part"), run_to_bytes(run));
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

void Gathering::report() {
  print_told(read_file(folder_.path() / "messages"));
  std::vector<fs::path> runs;
  for (const fs::path& file : std::set<fs::path>(fs::directory_iterator(folder_.path()), fs::directory_iterator())) {
    if (file.extension() == ".apart") print_told(read_file(file));
    if (file.extension() == ".owed")
      fmt::print(stderr, "warpglass: note: a process was killed or is still running, so some of its work is missing\n");
    if (file.extension() == ".run" || file.extension() == ".part") runs.push_back(file);
  }
  const fs::path only_summary = runs.size() == 1 ? fs::path(runs.front()).replace_extension(".summary") : "";
  if (fs::exists(only_summary)) return print_told(read_file(only_summary));
  for (const fs::path& file : runs) append_run_bytes(whole_, read_file(file));
  if (const auto processes = std::ranges::count(runs, ".run", &fs::path::extension); processes > 1)
    fmt::print(stderr, "warpglass: {} processes used the device, here one after another\n", processes);
  print_summary(whole_);
  write_outputs(whole_, options_);
}

}  // namespace warpglass::simt::cuda
