#include "simt/instruments/advice/advice_host.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "simt/instruments/advice/advice_rules.h"
#include "simt/instruments/profile/format.h"
#include "simt/instruments/profile/metrics.h"

namespace warpglass::simt {
namespace {

struct HostFlaw {
  std::string_view kind;
  std::map<SourceLine, double> lines;  ///< With each one's part in it.
  double lost_ns = 0;
  std::string message;
  std::string_view cure;
  std::string_view idealised;  ///< Empty if the cure's gain cannot be worked out from `lost_ns`.
};

/// A line of 0 is a caller without line information, such as a library or Python, where there is nothing to point at.
bool is_known(const SourceLine& place) { return place.line != 0; }

bool matters_to(const Run& run, double lost_ns) {
  constexpr double kLeastShare = 0.1;
  constexpr double kLeastNs = 50'000;  // In a run of a few calls, any one of them is a large share.
  return lost_ns >= kLeastNs && lost_ns >= kLeastShare * run.end_ns();
}

std::string share_text(const Run& run, double ns) {
  return fmt::format("{}, {} of the run", format_time(ns), format_percent(percent(ns, run.end_ns())));
}

/// The copies or migrations of several lines.
struct Traffic {
  void add(const Run& run, const CopySite& site) {
    all += run.host().copies.at(site);
    if (site.kind == CopyKind::DeviceToHost) to_host += run.host().copies.at(site);
    exposed_ns += run.host_evidence().exposed_ns.at(site);
  }
  /// Where streams overlap, a part of their time adds less than itself to the run's.
  [[nodiscard]] double on_the_clock(double ns) const { return ns * ratio(exposed_ns, all.ns); }

  CopyTotals all;
  CopyTotals to_host;
  double exposed_ns = 0;
};

std::optional<HostFlaw> find_needless_waits(const Run& run) {
  constexpr std::uint64_t kLeastWaits = 10;
  HostFlaw flaw{.kind = "needless-wait",
                .cure =
                    "Remove the call: work in a stream runs in order, and cudaMemcpy waits by itself. Wait once, "
                    "before the host reads a result or a clock. A kernel's error is then reported by that wait.",
                .idealised = "without the gaps that these waits leave"};
  std::uint64_t waits = 0;
  std::pair<double, std::string> worst;
  for (const auto& [site, idle_ns] : run.host_evidence().idle_ns) {
    if (!is_known(site.where)) continue;
    flaw.lines[site.where] += idle_ns;
    flaw.lost_ns += idle_ns;
    waits += run.host().calls.at(site).needless;
    worst = std::max(worst, {idle_ns, site.call});
  }
  if (waits < kLeastWaits || !matters_to(run, flaw.lost_ns)) return std::nullopt;
  flaw.message = fmt::format(
      "The host waited {} times, in {}, only to enqueue work that would have waited its turn anyway. That left the "
      "device idle for {}.",
      format_count(waits), worst.second, share_text(run, flaw.lost_ns));
  return flaw;
}

/// What it would save to run the kernels and the copies each way side by side.
double overlap_gain_ns(const Rounds& rounds) {
  constexpr std::uint64_t kLeastRounds = 3;
  if (rounds.count < kLeastRounds) return 0;
  // As much as one round is left to fill and drain the pipeline, and gains only by its pinned memory.
  return std::min(rounds.ns - rounds.busiest_ns, rounds.copying_ns) +
         rounds.staging_ns / static_cast<double>(rounds.count);
}

/// The loop that would gain most, if that matters.
const Rounds* find_loop_of_copies(const Run& run, std::map<SourceLine, double>& lines) {
  const Rounds* best = nullptr;
  for (const auto& [site, rounds] : run.host_evidence().rounds) {
    if (!is_known(site.where) || !matters_to(run, overlap_gain_ns(rounds))) continue;
    lines[site.where] += run.host().copies.at(site).ns;
    if (best == nullptr || overlap_gain_ns(rounds) > overlap_gain_ns(*best)) best = &rounds;
  }
  return best;
}

HostFlaw serial_copies(const Rounds& loop, std::map<SourceLine, double> lines) {
  const auto each = [&](double ns) { return format_time(ns / static_cast<double>(loop.count)); };
  return {.kind = "serial-copies",
          .lines = std::move(lines),
          .lost_ns = overlap_gain_ns(loop),
          .message = fmt::format("Copies and kernels take turns, for {} rounds of {} each. The device can run a "
                                 "kernel, a copy in and a copy out at once, and the longest of those needs {} a round.",
                                 format_count(loop.count + 1), each(loop.ns), each(loop.busiest_ns)),
          .cure =
              "If a round does not need the result of the one before, give rounds their own streams and buffers, "
              "copy with cudaMemcpyAsync from memory of cudaMallocHost, and wait only after the loop.",
          .idealised = "with pinned memory, and each round's copies beside other rounds' kernels"};
}

bool is_asynchronous_copy(const Run& run, const SourceLine& place) {
  return std::ranges::any_of(run.host().calls, [&](const auto& entry) {
    const CallSite& site = entry.first;
    return site.where == place && site.call.find("Memcpy") != std::string::npos &&
           site.call.find("Async") != std::string::npos;
  });
}

/// `loop` is one that already has its streams, or null.
std::optional<HostFlaw> find_pageable_copies(const Run& run, const Rounds* loop) {
  HostFlaw flaw{.kind = "pageable-async-copy",
                .cure =
                    "Allocate the host's buffer with cudaMallocHost, or pin it with cudaHostRegister. The call "
                    "then returns at once, so wait for its stream before the host touches the buffer."};
  Traffic traffic;
  const CopyTotals& all = traffic.all;
  bool changes_stream = false;
  for (const auto& [site, totals] : run.host().copies) {
    if (site.route != CopyRoute::Staged || !is_known(site.where) || !is_asynchronous_copy(run, site.where)) continue;
    flaw.lines[site.where] += totals.ns;
    traffic.add(run, site);
    const auto rounds = run.host_evidence().rounds.find(site);
    changes_stream |= rounds != run.host_evidence().rounds.end() && rounds->second.changes_stream;
  }
  if (all.count == 0) return std::nullopt;
  const double pinned_ns = static_cast<double>(all.count) * pinned_copy_ns(all.bytes / all.count, run.device());
  flaw.lost_ns = std::min(all.ns - pinned_ns, traffic.exposed_ns);
  if (loop != nullptr) {
    flaw.lost_ns = std::max(flaw.lost_ns, overlap_gain_ns(*loop));
    flaw.idealised = "with pinned memory, and each round's copies beside other rounds' kernels";
  } else if (!changes_stream) {  // With several streams and no loop, it is not known how much would overlap.
    flaw.idealised = "with these copies at the speed of pinned memory";
  }
  if (!matters_to(run, flaw.lost_ns)) return std::nullopt;
  flaw.message = fmt::format(
      "The host memory of this asynchronous copy is pageable, so it goes through the driver's own buffer, and the host "
      "waits for all but the smallest. Moving {} in {} took {}, and would take {} from pinned memory.",
      format_bytes(all.bytes), format_counted(all.count, "copy", "copies"), format_time(all.ns),
      format_time(pinned_ns));
  return flaw;
}

std::optional<HostFlaw> find_copies_that_could_overlap(const Run& run) {
  std::map<SourceLine, double> lines;
  const Rounds* loop = find_loop_of_copies(run, lines);
  if (loop == nullptr || loop->changes_stream) {
    if (std::optional<HostFlaw> pageable = find_pageable_copies(run, loop)) return pageable;
  }
  return loop != nullptr ? std::optional(serial_copies(*loop, std::move(lines))) : std::nullopt;
}

/// What a prefetch in place of each of these migrations would save.
double prefetch_gain_ns(const CopyTotals& totals, const DeviceSpec& device) {
  return std::max(0.0, static_cast<double>(totals.faults) * device.page_fault_ns -
                           static_cast<double>(totals.count) * device.copy_overhead_ns);
}

std::string host_faults_text(const Traffic& traffic) {
  if (traffic.to_host.faults == 0) return "";
  return fmt::format(" The host's own code made {} of the faults; those are told at the line of the allocation.",
                     format_count(traffic.to_host.faults));
}

std::optional<HostFlaw> find_thrashing(const Run& run) {
  constexpr std::uint64_t kLeastReturns = 4;
  HostFlaw flaw{.kind = "thrashing",
                .cure =
                    "Leave the data on the device between launches: do the host's step in a kernel, or look at the "
                    "data less often, and move it with cudaMemPrefetchAsync. If the host only reads what kernels "
                    "also only read, cudaMemAdviseSetReadMostly gives each a copy.",
                .idealised = "if each page crosses once each way, by a prefetch"};
  Traffic traffic;
  const CopyTotals& all = traffic.all;
  for (const auto& [site, totals] : run.host().copies) {
    if (site.route != CopyRoute::Fault || !is_known(site.where)) continue;
    if (totals.returns != 0) flaw.lines[site.where] += totals.returning_ns;
    traffic.add(run, site);
  }
  const double returning_ns = traffic.on_the_clock(all.returning_ns);
  if (all.returns < kLeastReturns || !matters_to(run, returning_ns)) return std::nullopt;
  const double first_time = 1 - all.returning_ns / all.ns;
  flaw.lost_ns = returning_ns + traffic.on_the_clock(first_time * prefetch_gain_ns(all, run.device()));
  flaw.message = fmt::format(
      "Managed memory goes back and forth, because the host and kernels touch it in turn. {} moved {}, of which {} had "
      "crossed the same way before. That cost {}.{}",
      format_counted(all.faults, "page fault", "page faults"), format_bytes(all.bytes),
      format_bytes(all.returning_bytes), share_text(run, returning_ns), host_faults_text(traffic));
  return flaw;
}

std::optional<HostFlaw> find_page_faults(const Run& run) {
  constexpr std::uint64_t kLeastFaults = 4;  // A result or a small array in managed memory is a convenience.
  HostFlaw flaw{.kind = "page-faults",
                .cure =
                    "Call cudaMemPrefetchAsync for each array before the launch, and with cudaCpuDeviceId before "
                    "the host reads it again.",
                .idealised = "with a prefetch in place of these faults"};
  Traffic traffic;
  for (const auto& [site, totals] : run.host().copies) {
    if (totals.most_faults < kLeastFaults || !is_known(site.where)) continue;
    flaw.lines[site.where] += totals.ns;
    traffic.add(run, site);
  }
  flaw.lost_ns = traffic.on_the_clock(prefetch_gain_ns(traffic.all, run.device()));
  if (!matters_to(run, flaw.lost_ns)) return std::nullopt;
  flaw.message = fmt::format(
      "Managed memory is elsewhere when it is touched, and comes a few pages at a time. {} page faults moved {} and "
      "cost {}.{}",
      format_count(traffic.all.faults), format_bytes(traffic.all.bytes), share_text(run, traffic.exposed_ns),
      host_faults_text(traffic));
  return flaw;
}

std::optional<HostFlaw> find_flaw_of_managed_memory(const Run& run) {
  std::optional<HostFlaw> thrashing = find_thrashing(run);
  return thrashing ? thrashing : find_page_faults(run);
}

Advice advice_for(const HostFlaw& flaw, const Run& run) {
  const std::vector<SourceLine> lines = worst_lines(flaw.lines);
  Advice advice{.kind = std::string(flaw.kind),
                .where = lines.front(),
                .also = {lines.begin() + 1, lines.end()},
                .message = flaw.message,
                .cure = std::string(flaw.cure),
                .weight = flaw.lost_ns * run.device().clock_mhz / 1000};
  if (const double after_ns = run.end_ns() - flaw.lost_ns; !flaw.idealised.empty() && after_ns > 0) {
    advice.ceiling = run.end_ns() / after_ns;
    advice.ceiling_basis = fmt::format("{:.2f}x. The run's {} would be {} {}.", *advice.ceiling,
                                       format_time(run.end_ns()), format_time(after_ns), flaw.idealised);
  }
  return advice;
}

}  // namespace

std::vector<Advice> advise_on_host(const Run& run) {
  std::vector<Advice> list;
  // These cures are calls of the runtime, which are not for a user of PyTorch to make.
  if (!run.has_host() || run.uses_pytorch()) return list;
  for (const auto rule : {find_needless_waits, find_copies_that_could_overlap, find_flaw_of_managed_memory}) {
    if (const std::optional<HostFlaw> flaw = rule(run)) list.push_back(advice_for(*flaw, run));
  }
  return list;
}

}  // namespace warpglass::simt
