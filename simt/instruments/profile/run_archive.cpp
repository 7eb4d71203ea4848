#include "simt/instruments/profile/run_archive.h"

#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/memory.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/set.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>

#include "simt/base/error.h"
#include "simt/instruments/advice/advice_evidence.h"
#include "simt/instruments/report/detail.h"
#include "simt/instruments/step/step_profile.h"
#include "simt/instruments/trace/trace.h"

namespace warpglass::simt {

// cereal finds these by their name, and uses each both to save a record and to load it.

template <class T, class... Listed>
concept OneOf = (std::same_as<T, Listed> || ...);

/// Records of numbers alone are copied byte for byte.
template <OneOf<Dim3, LaunchConfig, BlockResources, Occupancy, Counters, Totals, CallTotals, CopyTotals, Rounds, Rerun,
                TracedBlock, TracedStretch, StepWork>
              T>
void serialize(auto& archive, T& numbers) {
  static_assert(std::is_trivially_copyable_v<T>);
  archive(cereal::binary_data(&numbers, sizeof numbers));
}
namespace timing {
void serialize(auto& archive, Issue& issue) { archive(cereal::binary_data(&issue, sizeof issue)); }
}  // namespace timing

template <Dimension kD>
void serialize(auto& archive, Quantity<kD>& q) {
  archive(q.value);
}
void serialize(auto& archive, SourceLine& s) { archive(s.file, s.line); }
void serialize(auto& archive, Label& l) { archive(l.op, l.module, l.phase, l.range); }
void serialize(auto& archive, CopyRecord& c) {
  archive(c.kind, c.label, c.bytes, c.stream, c.start_ns, c.duration_ns, c.route, c.caller, c.allocation, c.faults,
          c.returning_bytes);
}
void serialize(auto& archive, HostRecord& h) {
  archive(h.activity, h.call, h.caller, h.stream, h.start_ns, h.duration_ns, h.is_needless, h.thread);
}
void serialize(auto& archive, CallSite& s) { archive(s.where, s.call, s.activity); }
void serialize(auto& archive, CopySite& s) { archive(s.where, s.kind, s.route); }
void serialize(auto& archive, HostProfile& h) { archive(h.calls, h.copies, h.records, h.end_ns); }
void serialize(auto& archive, HostEvidence& e) { archive(e.idle_ns, e.rounds, e.exposed_ns); }
void serialize(auto& archive, Finding& f) {
  archive(f.kind, f.severity, f.kernel, f.where, f.block, f.thread, f.message, f.other, f.count);
}
void serialize(auto& archive, LaunchRecord& l) {
  archive(l.kernel, l.label, l.config, l.registers_per_thread, l.static_shared_bytes, l.occupancy, l.timing, l.counters,
          l.stream, l.start_ns, l.duration_ns, l.overhead_ns, l.host_memory_ns, l.sharing_ns, l.polling_ns, l.caller);
}
void serialize(auto& archive, KernelProfile& k) {
  archive(k.totals, k.timed, k.largest, k.launches_differ, k.cycles_by_limit, k.lines, k.author, k.full_name);
}
void serialize(auto& archive, CodeFacts::Region& r) { archive(r.condition, r.first, r.end, r.follows_return); }
void serialize(auto& archive, CodeFacts& c) {
  archive(c.entry, c.regions, c.middle_op, c.guard_condition, c.accidental_float64, c.spills);
}
void serialize(auto& archive, KernelEvidence& k) { archive(k.code, k.buffer_bytes, k.reruns, k.is_of_framework); }
void serialize(auto& archive, Evidence& e) { archive(e.kernels); }
void serialize(auto& archive, MemoryStretch& s) { archive(s.end_launch, s.end_ns, s.phase, s.bytes); }
void serialize(auto& archive, LiveBlocks& b) { archive(b.contents, b.module, b.op, b.count, b.bytes); }
void serialize(auto& archive, StepMemory& m) { archive(m.over_time, m.peak, m.peak_label, m.at_peak); }
void serialize(auto& archive, StepProfile& s) { archive(s.number, s.steps, s.work, s.memory); }
void serialize(auto& archive, CodeLine& c) { archive(c.where, c.text); }
void serialize(auto& archive, KernelCode& k) { archive(k.source, k.ptx, k.lowered); }
void serialize(auto& archive, WarpAccess& a) {
  archive(a.where, a.pc, a.space, a.kind, a.block, a.warp, a.lanes, a.bytes, a.addresses, a.cost, a.ideal);
}
void serialize(auto& archive, BranchSplit& b) {
  archive(b.where, b.pc, b.block, b.warp, b.lanes, b.taken, b.executed, b.diverged);
}
void serialize(auto& archive, WarpPath::Step& s) { archive(s.lanes, s.instructions, s.lines); }
void serialize(auto& archive, WarpPath& p) { archive(p.block, p.warp, p.steps, p.cut); }
void serialize(auto& archive, SmCycles& s) { archive(s.issues, s.end, s.cut); }
void serialize(auto& archive, KernelDetail& k) {
  archive(k.launch, k.config, k.resources, k.instructions, k.finished, k.code, k.accesses, k.branches, k.paths, k.sm,
          k.left_out);
}
void serialize(auto& archive, BlockRecording& r) { archive(r.launch, r.was_asked_for, r.findings, r.json); }
void serialize(auto& archive, Detail& d) { archive(d.kernels, d.recordings, d.recordings_left_out); }
void serialize(auto& archive, TracedOp& o) { archive(o.text, o.where, o.bytes, o.instructions); }
void serialize(auto& archive, TracedInstruction& i) {
  archive(i.block, i.warp, i.pc, i.lanes, i.sm, i.cycle, i.addresses);
}
void serialize(auto& archive, TracedWork& w) {
  archive(w.label, w.stream, w.start_ns, w.duration_ns, w.caller, w.copy, w.route, w.bytes, w.faults, w.kernel,
          w.number, w.config, w.registers, w.shared_bytes, w.timing, w.instruction_count, w.elapsed, w.overhead_ns,
          w.host_memory_ns, w.sharing_ns, w.polling_ns, w.whole, w.blocks, w.stretches, w.instructions, w.ops);
}
void serialize(auto& archive, Trace& t) {
  archive(t.work, t.host, t.launches_left_out, t.blocks_left_out, t.instructions_left_out, t.any_warp_chosen);
}

std::string to_archive(const Run& run) {
  std::ostringstream stream;
  cereal::BinaryOutputArchive{stream}(run);
  return std::move(stream).str();
}

Run from_archive(const std::string& bytes, const DeviceSpec& device, Mode mode) try {
  Run run(device, mode);
  std::istringstream stream(bytes);
  cereal::BinaryInputArchive{stream}(run);
  return run;
} catch (const cereal::Exception&) {
  fail(ErrorKind::Input, "a process left a run that is cut short");
}

}  // namespace warpglass::simt
