#include "simt/instruments/profile/run_bytes.h"

#include <algorithm>

#include "simt/base/error.h"
#include "simt/instruments/advice/advice_evidence.h"
#include "simt/instruments/report/detail.h"
#include "simt/instruments/trace/trace.h"

namespace warpglass::simt {
namespace {

// The members of each record that cannot be copied byte for byte.
auto tied_members(SourceLine& s) { return std::tie(s.file, s.line); }
auto tied_members(Label& l) { return std::tie(l.op, l.module, l.phase); }
auto tied_members(CopyRecord& c) { return std::tie(c.kind, c.label, c.bytes, c.stream, c.start_ns, c.duration_ns); }
auto tied_members(Finding& f) {
  return std::tie(f.kind, f.severity, f.kernel, f.where, f.block, f.thread, f.message, f.other, f.count);
}
auto tied_members(LaunchRecord& l) {
  return std::tie(l.kernel, l.label, l.config, l.registers_per_thread, l.static_shared_bytes, l.occupancy, l.timing,
                  l.counters, l.stream, l.start_ns);
}
auto tied_members(KernelProfile& k) {
  return std::tie(k.totals, k.timed, k.largest, k.launches_differ, k.cycles_by_limit, k.lines);
}
auto tied_members(CodeFacts::Region& r) { return std::tie(r.condition, r.first, r.end, r.follows_return); }
auto tied_members(CodeFacts& c) {
  return std::tie(c.entry, c.regions, c.middle_op, c.guard_condition, c.accidental_float64, c.spills);
}
auto tied_members(KernelEvidence& k) { return std::tie(k.code, k.buffer_bytes, k.reruns); }
auto tied_members(Evidence& e) { return std::tie(e.kernels); }
auto tied_members(CodeLine& c) { return std::tie(c.where, c.text); }
auto tied_members(KernelCode& k) { return std::tie(k.source, k.ptx, k.lowered); }
auto tied_members(WarpAccess& a) {
  return std::tie(a.where, a.pc, a.space, a.kind, a.block, a.warp, a.lanes, a.bytes, a.addresses, a.cost, a.ideal);
}
auto tied_members(BranchSplit& b) {
  return std::tie(b.where, b.pc, b.block, b.warp, b.lanes, b.taken, b.executed, b.diverged);
}
auto tied_members(WarpPath::Step& s) { return std::tie(s.lanes, s.instructions, s.lines); }
auto tied_members(WarpPath& p) { return std::tie(p.block, p.warp, p.steps, p.cut); }
auto tied_members(SmCycles& s) { return std::tie(s.issues, s.end, s.cut); }
auto tied_members(KernelDetail& k) {
  return std::tie(k.launch, k.config, k.resources, k.instructions, k.finished, k.code, k.accesses, k.branches, k.paths,
                  k.sm, k.left_out);
}
auto tied_members(Detail& d) { return std::tie(d.kernels); }
auto tied_members(TracedOp& o) { return std::tie(o.text, o.where, o.bytes, o.instructions); }
auto tied_members(TracedInstruction& i) { return std::tie(i.block, i.warp, i.pc, i.lanes, i.sm, i.cycle, i.addresses); }
auto tied_members(TracedWork& w) {
  return std::tie(w.label, w.stream, w.start_ns, w.copy, w.bytes, w.copy_ns, w.kernel, w.number, w.config, w.registers,
                  w.shared_bytes, w.timing, w.instruction_count, w.elapsed, w.whole, w.blocks, w.stretches,
                  w.instructions, w.ops);
}
auto tied_members(Trace& t) {
  return std::tie(t.work, t.launches_left_out, t.blocks_left_out, t.instructions_left_out, t.any_warp_chosen);
}

template <class T>
T& emplaced(std::optional<T>& maybe) {
  return maybe.emplace();
}
template <class T>
T& emplaced(std::shared_ptr<T>& maybe) {
  return *(maybe = std::make_shared<T>());
}

template <class T>
concept Maybe = requires(T maybe) { maybe.reset(), *maybe; };

template <class T>
void write_value(std::string& bytes, const T& value) {
  if constexpr (requires { sizeof(std::tuple_size<T>); } && !std::is_trivially_copyable_v<T>) {
    std::apply([&](const auto&... parts) { (write_value(bytes, parts), ...); }, value);
  } else if constexpr (std::is_trivially_copyable_v<T>) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof(T));
  } else if constexpr (Maybe<T>) {
    write_value(bytes, static_cast<bool>(value));
    if (value) write_value(bytes, *value);
  } else if constexpr (std::ranges::range<T>) {
    write_value(bytes, value.size());
    for (const auto& item : value) write_value(bytes, item);
  } else {
    write_value(bytes, tied_members(const_cast<T&>(value)));
  }
}

template <class T>
void read_value(std::string_view& bytes, T& value) {
  if constexpr (requires { sizeof(std::tuple_size<T>); } && !std::is_trivially_copyable_v<T>) {
    std::apply([&](auto&... parts) { (read_value(bytes, parts), ...); }, value);
  } else if constexpr (std::is_trivially_copyable_v<T>) {
    if (bytes.size() < sizeof(T)) fail(ErrorKind::Input, "a process left a run that is cut short");
    bytes.copy(reinterpret_cast<char*>(&value), sizeof(T));
    bytes.remove_prefix(sizeof(T));
  } else if constexpr (Maybe<T>) {
    bool is_there = false;
    read_value(bytes, is_there);
    if (is_there) read_value(bytes, emplaced(value));
  } else if constexpr (std::ranges::range<T>) {
    std::size_t size = 0;
    for (read_value(bytes, size); size > 0; --size) {
      if constexpr (requires { typename T::mapped_type; }) {
        typename T::key_type key{};
        read_value(bytes, key);
        read_value(bytes, value[key]);
      } else {
        typename T::value_type item{};
        read_value(bytes, item);
        value.insert(value.end(), std::move(item));
      }
    }
  } else {
    auto tied = tied_members(value);
    read_value(bytes, tied);
  }
}

bool is_larger(const KernelProfile& one, const KernelProfile& other) {
  return one.largest.counters[Counter::Instructions] > other.largest.counters[Counter::Instructions];
}

void add_profile(KernelProfile& whole, const KernelProfile& part) {
  whole.totals += part.totals;
  whole.timed |= part.timed;
  whole.launches_differ |= part.launches_differ || part.largest.config != whole.largest.config;
  if (is_larger(part, whole)) whole.largest = part.largest;
  std::ranges::transform(whole.cycles_by_limit, part.cycles_by_limit, whole.cycles_by_limit.begin(), std::plus{});
  for (const auto& [line, counters] : part.lines) whole.lines[line] += counters;
}

/// What was recorded of a kernel's launch in one process stands for the kernel in all.
template <class Recorded>
auto take_recorded(std::shared_ptr<Recorded>& whole, const std::shared_ptr<Recorded>& part, const std::string& kernel) {
  const bool is_recorded = part && part->kernels.contains(kernel);
  return is_recorded ? &((whole ? *whole : emplaced(whole)).kernels[kernel] = part->kernels.at(kernel)) : nullptr;
}

template <class Record>
void list_later(std::vector<Record>& whole, const std::vector<Record>& part, double delay_ns) {
  for (const Record& record : part) {
    if (whole.size() < Run::kMostListed) whole.emplace_back(record).start_ns += delay_ns;
  }
}

}  // namespace

struct RunBytes {
  static auto tied_members(auto& run) {
    return std::tie(run.launches_, run.copies_, run.findings_, run.kernels_, run.totals_, run.by_label_,
                    run.by_copy_kind_, run.end_ns_, run.memory_peak_bytes_, run.evidence, run.detail, run.trace,
                    run.partial_reason);
  }

  static void append(Run& whole, const Run& part) {
    list_later(whole.launches_, part.launches_, whole.end_ns_);
    list_later(whole.copies_, part.copies_, whole.end_ns_);
    for (const Finding& finding : part.findings_) whole.add(finding);
    for (const KernelProfile& kernel : part.kernels_) {
      KernelProfile& sum = whole.profile_of(kernel.largest);
      if (sum.totals.launches == 0 || is_larger(kernel, sum)) {
        take_recorded(whole.evidence, part.evidence, kernel.name());
        if (KernelDetail* detail = take_recorded(whole.detail, part.detail, kernel.name()))
          detail->launch += whole.totals_.launches;
      }
      add_profile(sum, kernel);
    }
    // A kernel that never finished a launch has no profile, but the report shows its code.
    if (part.detail) (whole.detail ? *whole.detail : emplaced(whole.detail)).kernels.merge(part.detail->kernels);
    if (part.trace) {
      (whole.trace ? *whole.trace : emplaced(whole.trace))
          .append(std::move(*part.trace), whole.end_ns_, whole.totals_.launches);
    }
    if (whole.partial_reason.empty()) whole.partial_reason = part.partial_reason;
    whole.totals_ += part.totals_;
    for (const auto& [label, totals] : part.by_label_) whole.by_label_[label] += totals;
    for (const auto& [kind, totals] : part.by_copy_kind_) whole.by_copy_kind_[kind] += totals;
    whole.end_ns_ += part.end_ns_;
    whole.note_memory(part.memory_peak_bytes_);
  }
};

std::string run_to_bytes(const Run& run) {
  std::string bytes;
  write_value(bytes, RunBytes::tied_members(run));
  return bytes;
}

void append_run_bytes(Run& whole, std::string_view bytes) {
  Run part(whole.device(), whole.mode());
  auto tied = RunBytes::tied_members(part);
  read_value(bytes, tied);
  RunBytes::append(whole, part);
}

}  // namespace warpglass::simt
