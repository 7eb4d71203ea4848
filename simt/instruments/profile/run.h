// The record of everything a device has done, from which the JSON and the summary are made.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "simt/arch/spec.h"
#include "simt/gpu/work_records.h"
#include "simt/instruments/advice/host_evidence.h"
#include "simt/instruments/profile/host_profile.h"

namespace warpglass::simt {

/// What a launch's speed depends on most.
enum class Limit : std::uint8_t { LaunchOverhead, TooFewBlocks, Latency, Compute, L1, L2, Dram, Balanced, Count };

/// A sum over launches and copies.
struct Totals {
  std::uint64_t launches = 0;
  Counters counters;
  std::uint64_t estimated_cycles = 0;  ///< The part of Counter::ElapsedCycles that was not simulated.
  std::uint64_t copies = 0;
  std::uint64_t copy_bytes = 0;
  // The times are 0 in functional mode.
  double copy_ns = 0;  ///< Without the page faults and zero-copy of launches, which are in the next.
  // By how much launches on the timeline differ from their kernels alone. See LaunchRecord.
  double host_memory_ns = 0;
  double sharing_ns = 0;
  double polling_ns = 0;
  double graph_saved_ns = 0;  ///< The overhead that kernels in graphs do not have.

  void add(const LaunchRecord& launch, const DeviceSpec& device);
  Totals& operator+=(const Totals& other);
  /// Each kernel alone, with its data on the device.
  [[nodiscard]] double kernel_ns(const DeviceSpec& device) const;
  /// The launches as they lie on the timeline.
  [[nodiscard]] double launch_ns(const DeviceSpec& device) const;
  /// Kernels, copies and migrations together, as if none overlapped.
  [[nodiscard]] double busy_ns(const DeviceSpec& device) const { return kernel_ns(device) + host_memory_ns + copy_ns; }
};

/// Whose a kernel is.
enum class Author : std::uint8_t {
  Program,
  StandIn,  ///< Ours, in place of one of NVIDIA's libraries.
  PyTorch,
};

/// All the launches of one kernel.
struct KernelProfile {
  /// Compares numbers first, since nearly all of a kernel's lines share a file.
  struct LineOrder {
    bool operator()(const SourceLine& a, const SourceLine& b) const {
      return a.line != b.line ? a.line < b.line : a.file < b.file;
    }
  };

  Totals totals;
  bool timed = false;
  LaunchRecord largest;          ///< The first of those that executed the most instructions.
  bool launches_differ = false;  ///< In grid, block or shared bytes.
  std::array<std::uint64_t, static_cast<std::size_t>(Limit::Count)> cycles_by_limit{};
  std::map<SourceLine, Counters, LineOrder> lines;
  Author author = Author::Program;
  std::string full_name;  ///< If its name has been shortened.

  [[nodiscard]] const std::string& name() const { return largest.kernel; }
  /// The limit of the launches that took most of the time.
  [[nodiscard]] Limit limit() const;
};

// What other instruments record. Each is defined beside the code that writes it out.
struct Detail;
struct Trace;
struct Evidence;
struct StepProfile;

/// Its memory grows with the number of kernels, lines and labels, and not with the length of the run.
class Run {
 public:
  /// So many launches, copies and records of the host are each kept one by one. All of them count in the totals.
  static constexpr std::size_t kMostListed = 2000;
  /// Work in further ranges is summed under one name, since a program may number its ranges.
  static constexpr std::size_t kMostRanges = 500;

  Run(DeviceSpec device, Mode mode);

  /// `lines[i]` is the source of `line_counters[i]`. A line may appear more than once.
  void add(const LaunchRecord& launch, std::span<const SourceLine> lines, std::span<const Counters> line_counters);
  void add(const CopyRecord& copy);
  void add(const HostRecord& record);
  /// Folds it into an earlier finding of the same kind, kernel and places, if there is one.
  void add(const Finding& finding);
  /// Of a kernel that has been added.
  void note_author(const std::string& kernel, Author author, const std::string& full_name);
  /// Says that this much device memory was allocated at once. The run keeps the largest.
  void note_memory(std::uint64_t bytes);
  /// Adds another process's run on the same device, as if it had begun when this one ended.
  void append(Run later);

  [[nodiscard]] const DeviceSpec& device() const { return device_; }
  [[nodiscard]] Mode mode() const { return mode_; }
  [[nodiscard]] bool timed() const { return mode_ != Mode::Functional; }

  [[nodiscard]] const std::vector<LaunchRecord>& launches() const { return launches_; }
  [[nodiscard]] const std::vector<CopyRecord>& copies() const { return copies_; }
  [[nodiscard]] const std::vector<HostRecord>& host_records() const { return host_records_; }
  [[nodiscard]] const std::vector<Finding>& findings() const { return findings_; }
  /// Whether a finding has the severity of an error, which makes the exit status 101.
  [[nodiscard]] bool has_errors() const;

  /// In the order of their first launches.
  [[nodiscard]] const std::vector<KernelProfile>& kernels() const { return kernels_; }
  [[nodiscard]] bool uses_pytorch() const;
  [[nodiscard]] const Totals& totals() const { return totals_; }
  [[nodiscard]] const std::map<CopyKind, Totals>& totals_by_copy_kind() const { return by_copy_kind_; }
  /// `totals_by(&Label::phase)`. Work without that part of the label falls under "".
  [[nodiscard]] std::map<std::string, Totals> totals_by(std::string Label::* part) const;

  /// Whether a CUDA program's calls have taken time. Training, `launch` and Python's own launches make none.
  [[nodiscard]] bool has_host() const { return host_.records != 0; }
  [[nodiscard]] const HostProfile& host() const { return host_; }
  [[nodiscard]] const HostEvidence& host_evidence() const { return host_evidence_; }

  /// When the last launch or copy ends on the simulated timeline; 0 in functional mode.
  [[nodiscard]] double end_ns() const { return end_ns_; }
  [[nodiscard]] std::uint64_t memory_peak_bytes() const { return memory_peak_bytes_; }

  /// Why work is missing from it, as a clause: "the program was interrupted". Empty if it is whole.
  std::string partial_reason;

  std::shared_ptr<Detail> detail;
  std::shared_ptr<Trace> trace;
  std::shared_ptr<Evidence> evidence;
  std::shared_ptr<StepProfile> step;  ///< Null unless something was trained.

  /// For run_archive.h. It leaves out the indices, so a loaded run is only fit to be read or appended to another.
  void serialize(auto& archive) {
    archive(launches_, copies_, findings_, kernels_, totals_, by_label_, by_range_, by_copy_kind_, end_ns_,
            memory_peak_bytes_, host_records_, host_, host_evidence_, evidence, detail, trace, step, partial_reason);
  }

 private:
  using FindingKey = std::tuple<std::string, std::string, SourceLine, std::optional<SourceLine>>;

  KernelProfile& profile_of(const LaunchRecord& launch);
  Totals& totals_of_label(Label label);
  Totals& totals_of_range(const std::string& range);

  DeviceSpec device_;
  Mode mode_;
  std::vector<LaunchRecord> launches_;
  std::vector<CopyRecord> copies_;
  std::vector<HostRecord> host_records_;
  HostProfile host_;
  HostEvidence host_evidence_;
  std::vector<Finding> findings_;
  std::map<FindingKey, std::size_t> finding_indices_;
  std::vector<KernelProfile> kernels_;
  std::map<std::string, std::size_t> kernel_indices_;
  Totals totals_;
  std::map<Label, Totals> by_label_;  // Without their ranges.
  std::map<std::string, Totals> by_range_;
  std::map<CopyKind, Totals> by_copy_kind_;
  double end_ns_ = 0;
  std::uint64_t memory_peak_bytes_ = 0;
};

/// Every metric that the launch's kind of timing gives.
Metrics metrics_of(const LaunchRecord& launch, const DeviceSpec& device);

/// The run in the format of `--json`. To add to it, see simt/instruments/profile/json.h.
std::string to_json_text(const Run& run);

}  // namespace warpglass::simt
