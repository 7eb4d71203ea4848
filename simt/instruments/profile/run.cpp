#include "simt/instruments/profile/run.h"

#include <algorithm>

#include "simt/instruments/profile/metrics.h"
#include "simt/instruments/profile/speed_of_light.h"
#include "simt/instruments/trace/trace.h"

namespace warpglass::simt {

void Totals::add(const LaunchRecord& launch) {
  ++launches;
  counters += launch.counters;
  if (launch.timing == Timing::Estimated) estimated_cycles += launch.counters[Counter::ElapsedCycles];
}

Totals& Totals::operator+=(const Totals& other) {
  launches += other.launches;
  counters += other.counters;
  estimated_cycles += other.estimated_cycles;
  copies += other.copies;
  copy_bytes += other.copy_bytes;
  copy_ns += other.copy_ns;
  return *this;
}

double Totals::kernel_ns(const DeviceSpec& device) const {
  return nanoseconds(counters[Counter::ElapsedCycles], device);
}

Limit KernelProfile::limit() const {
  return static_cast<Limit>(std::ranges::max_element(cycles_by_limit) - cycles_by_limit.begin());
}

Run::Run(DeviceSpec device, Mode mode) : device_(std::move(device)), mode_(mode) {}

KernelProfile& Run::profile_of(const LaunchRecord& launch) {
  const auto [entry, is_new] = kernel_indices_.try_emplace(launch.kernel, kernels_.size());
  if (is_new) kernels_.push_back({.largest = launch});
  return kernels_[entry->second];
}

void Run::add(const LaunchRecord& launch, std::span<const SourceLine> lines, std::span<const Counters> line_counters) {
  if (launches_.size() < kMostListed) launches_.push_back(launch);
  if (trace) trace->add(launch, totals_.launches);
  totals_.add(launch);
  by_label_[launch.label].add(launch);

  KernelProfile& kernel = profile_of(launch);
  kernel.totals.add(launch);
  kernel.launches_differ |= launch.config != kernel.largest.config;
  if (launch.counters[Counter::Instructions] > kernel.largest.counters[Counter::Instructions]) kernel.largest = launch;
  for (std::size_t i = 0; i < lines.size(); ++i) kernel.lines[lines[i]] += line_counters[i];

  if (launch.timing == Timing::None) return;
  const std::uint64_t cycles = launch.counters[Counter::ElapsedCycles];
  kernel.timed = true;
  kernel.cycles_by_limit[static_cast<std::size_t>(limit_of(launch, device_))] += cycles;
  end_ns_ = std::max(end_ns_, launch.start_ns + nanoseconds(cycles, device_));
}

void Run::add(const CopyRecord& copy) {
  if (copies_.size() < kMostListed) copies_.push_back(copy);
  if (trace) trace->add(copy);
  for (Totals* totals : {&totals_, &by_label_[copy.label], &by_copy_kind_[copy.kind]}) {
    ++totals->copies;
    totals->copy_bytes += copy.bytes;
    if (timed()) totals->copy_ns += copy.duration_ns;
  }
  if (timed()) end_ns_ = std::max(end_ns_, copy.start_ns + copy.duration_ns);
}

void Run::add(const Finding& finding) {
  const auto [entry, is_new] =
      finding_indices_.try_emplace({finding.kind, finding.kernel, finding.where, finding.other}, findings_.size());
  if (is_new) {
    findings_.push_back(finding);
    return;
  }
  Finding& first = findings_[entry->second];
  const std::uint64_t count = first.count + finding.count;
  if (finding.severity > first.severity) first = finding;  // An error must not hide behind a warning.
  first.count = count;
}

void Run::note_memory(std::uint64_t bytes) { memory_peak_bytes_ = std::max(memory_peak_bytes_, bytes); }

bool Run::has_errors() const {
  return std::ranges::find(findings_, Severity::Error, &Finding::severity) != findings_.end();
}

std::map<std::string, Totals> Run::totals_by(std::string Label::* part) const {
  std::map<std::string, Totals> groups;
  for (const auto& [label, totals] : by_label_) groups[label.*part] += totals;
  return groups;
}

}  // namespace warpglass::simt
