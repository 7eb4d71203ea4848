#include "simt/instruments/profile/run.h"

#include <algorithm>

#include "simt/instruments/advice/advice_evidence.h"
#include "simt/instruments/profile/limit.h"
#include "simt/instruments/profile/metrics.h"
#include "simt/instruments/recording/recordings.h"
#include "simt/instruments/report/detail.h"
#include "simt/instruments/step/step_profile.h"
#include "simt/instruments/trace/trace.h"

namespace warpglass::simt {
namespace {

bool is_larger(const KernelProfile& one, const KernelProfile& other) {
  return one.largest.counters[Counter::Instructions] > other.largest.counters[Counter::Instructions];
}

void add_profile(KernelProfile& whole, const KernelProfile& part) {
  whole.totals += part.totals;
  whole.timed |= part.timed;
  whole.author = part.author;
  whole.full_name = part.full_name;
  whole.launches_differ |= part.launches_differ || part.largest.config != whole.largest.config;
  if (is_larger(part, whole)) whole.largest = part.largest;
  std::ranges::transform(whole.cycles_by_limit, part.cycles_by_limit, whole.cycles_by_limit.begin(), std::plus{});
  for (const auto& [line, counters] : part.lines) whole.lines[line] += counters;
}

template <class T>
T& created_if_null(std::shared_ptr<T>& pointer) {
  if (!pointer) pointer = std::make_shared<T>();
  return *pointer;
}

template <class Record>
void list_later(std::vector<Record>& whole, const std::vector<Record>& part, double delay_ns) {
  for (const Record& record : part) {
    if (whole.size() < Run::kMostListed) whole.emplace_back(record).start_ns += delay_ns;
  }
}

}  // namespace

void Totals::add(const LaunchRecord& launch, const DeviceSpec& device) {
  ++launches;
  counters += launch.counters;
  if (launch.timing == Timing::Estimated) estimated_cycles += launch.counters[Counter::ElapsedCycles];
  if (launch.timing == Timing::None) return;
  host_memory_ns += launch.host_memory_ns;
  sharing_ns += launch.sharing_ns;
  polling_ns += launch.polling_ns;
  graph_saved_ns += device.nanoseconds_in(device.launch_overhead()) - launch.overhead_ns;
}

Totals& Totals::operator+=(const Totals& other) {
  launches += other.launches;
  counters += other.counters;
  estimated_cycles += other.estimated_cycles;
  copies += other.copies;
  copy_bytes += other.copy_bytes;
  copy_ns += other.copy_ns;
  host_memory_ns += other.host_memory_ns;
  sharing_ns += other.sharing_ns;
  polling_ns += other.polling_ns;
  graph_saved_ns += other.graph_saved_ns;
  return *this;
}

double Totals::kernel_ns(const DeviceSpec& device) const {
  return nanoseconds(counters[Counter::ElapsedCycles], device);
}

double Totals::launch_ns(const DeviceSpec& device) const {
  return kernel_ns(device) - graph_saved_ns + host_memory_ns + sharing_ns + polling_ns;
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

Totals& Run::totals_of_label(Label label) {
  label.range.clear();
  return by_label_[std::move(label)];
}

Totals& Run::totals_of_range(const std::string& range) {
  const bool has_room = range.empty() || by_range_.size() < kMostRanges || by_range_.contains(range);
  return by_range_[has_room ? range : "(later ranges)"];
}

void Run::note_author(const std::string& kernel, Author author, const std::string& full_name) {
  KernelProfile& profile = kernels_[kernel_indices_.at(kernel)];
  profile.author = author;
  profile.full_name = full_name;
}

bool Run::uses_pytorch() const { return std::ranges::count(kernels_, Author::PyTorch, &KernelProfile::author) != 0; }

void Run::add(const LaunchRecord& launch, std::span<const SourceLine> lines, std::span<const Counters> line_counters) {
  if (launches_.size() < kMostListed) launches_.push_back(launch);
  if (trace) trace->add(launch, totals_.launches);
  totals_.add(launch, device_);
  totals_of_label(launch.label).add(launch, device_);
  totals_of_range(launch.label.range).add(launch, device_);

  KernelProfile& kernel = profile_of(launch);
  kernel.totals.add(launch, device_);
  kernel.launches_differ |= launch.config != kernel.largest.config;
  if (launch.counters[Counter::Instructions] > kernel.largest.counters[Counter::Instructions]) kernel.largest = launch;
  for (std::size_t i = 0; i < lines.size(); ++i) kernel.lines[lines[i]] += line_counters[i];

  if (launch.timing == Timing::None) return;
  const std::uint64_t cycles = launch.counters[Counter::ElapsedCycles];
  kernel.timed = true;
  kernel.cycles_by_limit[static_cast<std::size_t>(limit_of(launch, device_))] += cycles;
  host_evidence_.add(launch);
  end_ns_ = std::max(end_ns_, launch.start_ns + launch.duration_ns);
}

void Run::add(const CopyRecord& copy) {
  if (copies_.size() < kMostListed) copies_.push_back(copy);
  if (trace) trace->add(copy);
  for (Totals* totals :
       {&totals_, &totals_of_label(copy.label), &totals_of_range(copy.label.range), &by_copy_kind_[copy.kind]}) {
    ++totals->copies;
    totals->copy_bytes += copy.bytes;
    if (timed() && !lies_within_launch(copy.kind, copy.route)) totals->copy_ns += copy.duration_ns;
  }
  host_.add(copy);
  if (!timed()) return;
  host_evidence_.add(copy, device_);
  end_ns_ = std::max(end_ns_, copy.start_ns + copy.duration_ns);
}

void Run::add(const HostRecord& record) {
  if (host_records_.size() < kMostListed) host_records_.push_back(record);
  if (trace) trace->add(record);
  host_.add(record);
  host_evidence_.add(record);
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

void Run::append(Run later) {
  const double delay_ns = std::max(end_ns_, host_.end_ns);  // A host's last wait outlasts the work.
  list_later(launches_, later.launches_, delay_ns);
  list_later(copies_, later.copies_, delay_ns);
  list_later(host_records_, later.host_records_, delay_ns);
  host_.append(later.host_, delay_ns);
  host_evidence_.append(later.host_evidence_);
  for (const Finding& finding : later.findings_) add(finding);
  for (const KernelProfile& kernel : later.kernels_) {
    KernelProfile& sum = profile_of(kernel.largest);
    // What was recorded in the process with the kernel's largest launch stands for the kernel in all.
    if (sum.totals.launches == 0 || is_larger(kernel, sum)) {
      const std::string& name = kernel.name();
      if (later.evidence && later.evidence->kernels.contains(name))
        created_if_null(evidence).kernels[name] = later.evidence->kernels.at(name);
      if (later.detail && later.detail->kernels.contains(name)) {
        KernelDetail& taken = created_if_null(detail).kernels[name] = later.detail->kernels.at(name);
        taken.launch += totals_.launches;
      }
    }
    add_profile(sum, kernel);
  }
  // A kernel that never finished a launch has no profile, but the report shows its code.
  if (later.detail) created_if_null(detail).kernels.merge(later.detail->kernels);
  if (later.detail) append_recordings(*detail, *later.detail, totals_.launches);
  if (later.trace) created_if_null(trace).append(std::move(*later.trace), delay_ns, totals_.launches);
  if (later.step) {
    const std::uint64_t earlier = step ? step->steps : 0;
    step = std::make_shared<StepProfile>(*later.step);
    step->number += earlier;
    step->steps += earlier;
  }
  if (partial_reason.empty()) partial_reason = std::move(later.partial_reason);
  totals_ += later.totals_;
  for (const auto& [label, totals] : later.by_label_) by_label_[label] += totals;
  for (const auto& [range, totals] : later.by_range_) totals_of_range(range) += totals;
  for (const auto& [kind, totals] : later.by_copy_kind_) by_copy_kind_[kind] += totals;
  if (later.end_ns_ > 0) end_ns_ = delay_ns + later.end_ns_;
  note_memory(later.memory_peak_bytes_);
}

bool Run::has_errors() const {
  return std::ranges::find(findings_, Severity::Error, &Finding::severity) != findings_.end();
}

std::map<std::string, Totals> Run::totals_by(std::string Label::* part) const {
  if (part == &Label::range) return by_range_;
  std::map<std::string, Totals> groups;
  for (const auto& [label, totals] : by_label_) groups[label.*part] += totals;
  return groups;
}

}  // namespace warpglass::simt
