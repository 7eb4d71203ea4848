// The simulator runs inside the student's process, so all that comes back is read as if the student had written it.
#include "tools/course/program_run.h"

#include <boost/algorithm/string/erase.hpp>
#include <charconv>
#include <cstring>
#include <nlohmann/json.hpp>

#include "simt/arch/spec.h"
#include "simt/base/error.h"
#include "simt/base/files.h"
#include "simt/base/text.h"
#include "simt/cuda/handover.h"
#include "simt/instruments/profile/format.h"
#include "simt/instruments/profile/outputs.h"
#include "simt/instruments/profile/saved_run.h"
#include "tools/course/explain.h"
#include "tools/course/program_measures.h"
#include "tools/course/sandbox.h"

namespace warpglass::course {
namespace {

using simt::Json;

// In the program's folder.
constexpr const char* kOwnFolder = ".warpglass";
constexpr const char* kSettingsFile = ".warpglass/settings";
constexpr const char* kMessagesFile = ".warpglass/messages";
constexpr const char* kRunFile = ".warpglass/run.json";
constexpr const char* kTraceFile = ".warpglass/trace.json";
constexpr const char* kWarpLogFile = ".warpglass/warps.jsonl";
constexpr const char* kDeviceFile = ".warpglass/device.toml";

constexpr int kAfterSignal = 128;  // Plus the signal, as a status.
constexpr const char* kDamagedRun = "The simulator's record of the run has been tampered with, or was cut short.";

/// Has the runtime write its run where we collect it.
void add_simulation(Job& job, simt::SimulationOptions options) {
  options.device.max_instructions = std::min(options.device.max_instructions, job.limits.instructions);
  if (to_lower(options.device.device).ends_with(".toml") || options.device.device.find('/') != std::string::npos)
    job.inputs[kDeviceFile] = read_file(std::exchange(options.device.device, kDeviceFile));
  options.report.clear();
  job.streams = {kMessagesFile, options.json = kRunFile};
  if (!options.trace.empty()) job.streams.push_back(options.trace = kTraceFile);
  if (!options.warp_log.empty()) job.streams.push_back(options.warp_log = kWarpLogFile);
  job.environment = to_environment(options);
  // As under `warpglass run`, its summary and messages then stay out of what the program prints. Since the settings are
  // not the command's, it writes its own JSON, which is safe to read; an archive of a Run is not.
  job.environment[simt::cuda::kHandoverVariable] = kOwnFolder;
  job.inputs[kSettingsFile] = "";
  job.environment["MALLOC_ARENA_MAX"] = "1";  // Each thread would reserve 64 MiB of the address space.
}

Job job_of(const Trial& trial, const Submission& submission) {
  Job job{.arguments = trial.arguments};
  // For the report to quote.
  job.inputs[submission.name] = submission.text;
  for (const auto& [path, text] : submission.headers) {
    const std::filesystem::path near = std::filesystem::path(path).lexically_relative(submission.subfolder);
    if (!near.empty() && !near.native().starts_with('.')) job.inputs[near] = text;
  }
  for (auto& [name, bytes] : input_files(trial)) job.inputs[name] = std::move(bytes);
  for (const Array& array : trial.arrays) {
    if (!array.is_output) continue;
    job.outputs[array.file()] = std::move(job.inputs[array.file()]);
    job.inputs.erase(array.file());
    job.largest_output = std::max(job.largest_output, array.size_in_bytes());
  }
  return job;
}

std::string short_text(const Json& text) { return simt::printable(text.get<std::string>(), 1000); }
simt::SourceLine place_from(const Json& json) { return {short_text(json.at("file")), json.at("line")}; }
simt::Dim3 dim_from(const Json& json) { return {json.at(0), json.at(1), json.at(2)}; }

simt::Finding finding_from(const Json& json) {
  constexpr std::size_t kLongestKind = 30;
  simt::Finding finding{.kind = simt::printable(short_text(json.at("kind")), kLongestKind),
                        .severity = json.at("severity") == "error" ? simt::Severity::Error : simt::Severity::Warning,
                        .kernel = short_text(json.at("kernel")),
                        .where = place_from(json),
                        .block = dim_from(json.at("block")),
                        .thread = dim_from(json.at("thread")),
                        .message = short_text(json.at("message"))};
  boost::erase_all(finding.message, " (see --max-instructions)");  // No option raises a lesson's limit.
  if (json.contains("other")) finding.other = place_from(json["other"]);
  return finding;
}

/// The runtime always paints what it hands over.
std::string without_colour(std::string_view rest) {
  std::string text;
  for (std::size_t at = 0; (at = rest.find("\x1b[")) != std::string_view::npos;) {
    text += rest.substr(0, at);
    rest.remove_prefix(std::min(rest.find('m', at), rest.size() - 1) + 1);
  }
  return text.append(rest);
}

/// The runtime's own account of why it ended the program, or nothing.
std::string error_among(std::string_view messages) {
  constexpr std::string_view kStart = "warpglass: error: ";
  const std::size_t start = messages.find(kStart);
  if (start == std::string_view::npos) return "";
  std::string error;
  for (const std::string_view line : split(trim(messages.substr(start + kStart.size(), 1000)), '\n'))
    error += (error.empty() ? "" : "\n") + simt::printable(line);
  return error;
}

/// From the runtime's "FILE:LINE: note: ...". Empty if it has not said.
simt::SourceLine place_of_crash(std::string_view messages) {
  for (std::string_view line : split(messages, '\n')) {
    if (!line.ends_with(simt::cuda::kCrashNote)) continue;
    line.remove_suffix(simt::cuda::kCrashNote.size());
    const std::size_t colon = std::min(line.rfind(':'), line.size());
    simt::SourceLine place{simt::printable(line.substr(0, colon), 1000)};
    if (colon < line.size()) std::from_chars(line.begin() + colon + 1, line.end(), place.line);
    return place;
  }
  return {};
}

class ProgramRun final : public TrialRun {
 public:
  ProgramRun(const Trial& trial, simt::SimulationOptions options, JobResult result, const Limits& limits)
      : trial_(trial), options_(std::move(options)), files_(std::move(result.files)) {
    const std::string messages = without_colour(files_[kMessagesFile].substr(0, limits.output_bytes));
    printed = result.printed + messages;
    exit_status = result.status;
    limit = result.limit;
    if (result.status == kAfterSignal + SIGABRT && result.printed.find("std::bad_alloc") != std::string::npos)
      limit = limits.out_of_memory();
    const std::string error = error_among(messages);
    if (result.status == warpglass::exit_status(ErrorKind::Unsupported) && !error.empty())
      throw Error(ErrorKind::Unsupported, error);
    const bool is_readable = read_run();
    if (result.status == warpglass::exit_status(ErrorKind::Limit) && limit.empty()) {
      const auto hang = std::ranges::find(findings, "hang", &simt::Finding::kind);
      limit = hang != findings.end() ? hang->message : error;
    } else if (!limit.empty()) {
      fault = {.kind = "limit", .message = limit};
    }
    if (is_readable) {
      failure = failure_of(result.status, error, place_of_crash(messages));
    } else {
      failure = kDamagedRun;
      if (limit.empty()) fault = {.kind = "crash", .message = failure};
    }
  }

  void save() const override {
    if (files_.at(kRunFile).empty()) return write_outputs(empty_run(), options_);
    try {
      simt::write_json_and_page(run_, options_);
    } catch (const Json::exception&) {
      fail(ErrorKind::Input, "{}", kDamagedRun);
    }
    if (!options_.trace.empty()) write_file(options_.trace, files_.at(kTraceFile));
    if (!options_.warp_log.empty()) write_file(options_.warp_log, files_.at(kWarpLogFile));
  }

  [[nodiscard]] std::string explain(const Annotator& annotator, const simt::Finding& finding) const override {
    return explain_finding(annotator, finding);
  }

  [[nodiscard]] std::span<const std::byte> bytes(std::size_t array) const override {
    return std::as_bytes(std::span(files_.at(trial_.arrays[array].file())));
  }

  [[nodiscard]] std::string explain_element(const Annotator& /*annotator*/, std::size_t /*array*/,
                                            std::int64_t /*element*/, const std::string& wrong,
                                            const std::string& /*missing*/) const override {
    return paragraph(wrong);
  }

  [[nodiscard]] double figure(const Budget& budget) const override { return program_figure(run_, budget); }

  [[nodiscard]] std::string explain(const Annotator& annotator, const Budget& budget) const override {
    return explain_program_budget(annotator, run_, budget);
  }

 private:
  /// For a program that has not used the device, and so leaves none.
  [[nodiscard]] simt::Run empty_run() const {
    const simt::DeviceOptions& device = options_.device;
    return {simt::load_device(device.device, device.set), device.mode};
  }

  /// Returns whether it is a run, and of the device that was asked for.
  bool read_run() {
    run_ = run_json(empty_run());
    if (files_[kRunFile].empty()) return true;
    try {
      Json run = simt::parse_saved_run(files_[kRunFile], "the run");
      if (run.at("device") != run_["device"] || run.at("mode") != run_["mode"]) return false;
      std::vector<simt::Finding> found;
      for (const Json& finding : run["findings"]) found.push_back(finding_from(finding));
      findings = std::move(found);
      run_ = std::move(run);
      return true;
    } catch (const Json::exception&) {
      return false;
    } catch (const Error&) {
      return false;
    }
  }

  /// Empty if there are results to compare.
  std::string failure_of(int status, const std::string& error, const simt::SourceLine& crash) {
    if (!limit.empty()) return "The program did not finish: " + limit + '.';
    if (status > kAfterSignal && status < kAfterSignal + SIGSYS) {
      const std::string how = error.empty() ? to_lower(::strsignal(status - kAfterSignal)) : error;
      if (std::ranges::count(findings, simt::Severity::Error, &simt::Finding::severity) == 0)
        fault = {.kind = "crash", .where = crash, .message = how};
      return fmt::format("The program crashed: {}.", how);
    }
    // The runtime puts its own status in place of the program's once it has found a bug.
    if (status != 0 && status != warpglass::exit_status(ErrorKind::Fault))
      return fmt::format("The program ended with status {}.", status);
    for (const Array& array : trial_.arrays) {
      const std::size_t written = array.is_output ? files_[array.file()].size() : array.size_in_bytes();
      if (written == 0) return fmt::format("The program wrote no {}.", array.file());
      if (written == array.size_in_bytes()) continue;
      return fmt::format("{} has {} bytes, and should have {}: {} values of {}.", array.file(),
                         simt::format_count(written), simt::format_count(array.size_in_bytes()),
                         simt::format_count(array.size()), to_string(array.type));
    }
    if (run_["launches"].empty()) return "No kernel ran. The results count only if the GPU computes them.";
    if (run_["launches_left_out"] != 0 || run_["copies_left_out"] != 0) {
      return fmt::format("The program makes more than {} launches or copies, which is more than can be measured.",
                         simt::format_count(simt::Run::kMostListed));
    }
    return "";
  }

  const Trial& trial_;
  simt::SimulationOptions options_;
  JobFiles files_;
  Json run_;
};

}  // namespace

JobFiles input_files(const Trial& trial) {
  JobFiles files;
  for (const Array& array : trial.arrays) {
    if (array.initial.empty()) continue;
    const std::vector<std::byte> bytes = array.initial_bytes();
    files[array.file()].assign(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  }
  return files;
}

Runner program_runner(std::string program, Submission submission, const Lesson& lesson) {
  using Clock = std::chrono::steady_clock;
  return [program = std::move(program), submission = std::move(submission), limits = lesson.limits,
          deadline = std::optional<Clock::time_point>()](
             const Trial& trial, const simt::SimulationOptions& options) mutable -> std::unique_ptr<TrialRun> {
    if (!deadline) deadline = Clock::now() + std::chrono::seconds(kWallTimeFactor * limits.seconds);
    Job job = job_of(trial, submission);
    job.program = program;
    job.limits = limits;
    job.deadline = *deadline;
    job.in_sandbox = sandbox_problem().empty();
    add_simulation(job, options);
    return std::make_unique<ProgramRun>(trial, options, run_job(job), limits);
  };
}

}  // namespace warpglass::course
