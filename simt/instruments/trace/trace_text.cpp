// Lays a run out on Perfetto's rows.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <map>
#include <tuple>

#include "simt/base/positions.h"
#include "simt/gpu/timeline.h"
#include "simt/instruments/profile/format.h"
#include "simt/instruments/profile/metrics.h"
#include "simt/instruments/trace/trace.h"
#include "simt/instruments/trace/trace_counters.h"
#include "simt/instruments/trace/trace_events.h"
#include "simt/instruments/trace/trace_host.h"
#include "simt/instruments/trace/trace_spans.h"

namespace warpglass::simt {
namespace {

// As PyTorch's profiler has them, in the order of the enumerations.
constexpr auto kTracedCopyNames =
    std::to_array<std::string_view>({"Memcpy HtoD", "Memcpy DtoH", "Memcpy DtoD", "Memset (Device)"});
constexpr auto kTracedTimingNames = std::to_array<std::string_view>({"none", "estimated", "simulated"});

/// Outermost first.
constexpr auto kLabelLevels = std::to_array<std::pair<std::string_view, std::string Label::*>>(
    {{"range", &Label::range}, {"phase", &Label::phase}, {"module", &Label::module}, {"op", &Label::op}});

/// What lies within a stream's launches has rows of its own, below the stream's.
enum class StreamRow : std::uint8_t { Work, Faults, ZeroCopyReads, ZeroCopyWrites };
constexpr auto kStreamRowSuffixes =
    std::to_array<std::string_view>({"", " page faults", " zero-copy reads", " zero-copy writes"});

StreamRow stream_row_of(const TracedWork& work) {
  if (!work.copy || !lies_within_launch(*work.copy, work.route)) return StreamRow::Work;
  if (work.route == CopyRoute::Fault) return StreamRow::Faults;
  return work.copy == CopyKind::HostToDevice ? StreamRow::ZeroCopyReads : StreamRow::ZeroCopyWrites;
}

/// The category and the name of its span.
std::pair<std::string_view, std::string> copy_title(CopyKind kind, CopyRoute route) {
  const std::string_view direction = kind == CopyKind::HostToDevice ? "HtoD" : "DtoH";
  if (route == CopyRoute::Fault) return {"migration", fmt::format("Page faults {}", direction)};
  if (route == CopyRoute::Prefetch) return {"migration", fmt::format("Prefetch {}", direction)};
  if (route == CopyRoute::ZeroCopy) return {"zero_copy", fmt::format("Zero-copy {}", direction)};
  return {kind == CopyKind::Fill ? "gpu_memset" : "gpu_memcpy",
          std::string(kTracedCopyNames[static_cast<std::size_t>(kind)])};
}

/// ", overlap 2", for the rows of a launch that runs beside others.
std::string layer_suffix(std::size_t layer) { return layer == 0 ? "" : fmt::format(", overlap {}", layer); }

std::string addresses_text(const TracedInstruction& instruction) {
  std::string text;
  for (unsigned lane = 0; lane < instruction.addresses.size(); ++lane) {
    text += (instruction.lanes >> lane & 1) != 0 ? fmt::format(" {:#x}", instruction.addresses[lane]) : " -";
  }
  return text.erase(0, 1);
}

class TraceLayout {
 public:
  TraceLayout(const Run& run, std::span<const TracedWork> work) : run_(run), device_(run.device()) {
    std::int64_t untimed_clock = 0;
    for (const TracedWork& item : work) {
      PlacedWork placed{&item, std::llround(item.start_ns), std::llround(item.start_ns + item.duration_ns)};
      if (!run.timed()) {
        placed.start = untimed_clock;
        untimed_clock +=
            static_cast<std::int64_t>(std::max<std::uint64_t>(1, item.instruction_count + item.bytes / kLineBytes));
        placed.end = untimed_clock;
      }
      const StreamRow which = stream_row_of(item);
      std::vector<PlacedWork>& row = rows_[{item.stream, which}];
      if (!row.empty()) placed.start = std::max(placed.start, row.back().end);
      placed.end = std::max(placed.end, placed.start + 1);
      row.push_back(placed);
      if (!item.copy) launches_.push_back(placed);
      if (which == StreamRow::Work) (item.copy ? listed_copy_ns_ : listed_kernel_ns_) += item.duration_ns;
      listed_end_ = std::max(listed_end_, placed.end);
    }
    for (PlacedWork& launch : launches_) place_cycles(launch);
    separate_overlapping_launches();
  }

  std::string text() && {
    events_.name_group(DeviceGroup, fmt::format("GPU {}", device_.name));
    if (run_.has_host() || rows_.contains({kNoStream, StreamRow::Work}))
      add_host_rows(events_, run_.trace ? run_.trace->host : run_.host_records());
    for (std::uint64_t number = 0; const auto& [key, work] : rows_) {
      const auto [stream, which] = key;
      const TraceEvents::Row row = stream == kNoStream ? kHostRow : TraceEvents::Row{DeviceGroup, number++};
      if (stream != kNoStream)
        events_.name_row(row, fmt::format("stream {}{}", stream, kStreamRowSuffixes[static_cast<std::size_t>(which)]));
      add_nested(row, work, which == StreamRow::Work ? 0 : kLabelLevels.size());
    }
    if (run_.timed()) add_counter_tracks(events_, launches_, device_);
    for (const PlacedWork& launch : launches_) {
      add_blocks(launch);
      add_instructions(launch);
    }
    const std::string notes = add_notes();
    return std::move(events_).finish(fmt::format(
        R"("schemaVersion":1,"displayTimeUnit":"ns","otherData":{{"format":1,"device":{},"mode":"{}","notes":[{}]}})",
        json_quoted(device_.name), to_string(run_.mode()), notes));
  }

 private:
  /// Its page faults come first, and then its overhead.
  void place_cycles(PlacedWork& launch) const {
    launch.first_cycle_ns = static_cast<double>(launch.start);
    if (!run_.timed()) return;
    const TracedWork& work = *launch.work;
    double ready_ns = work.start_ns;
    if (const auto faults = rows_.find({work.stream, StreamRow::Faults}); faults != rows_.end()) {
      const auto later = std::ranges::lower_bound(faults->second, launch.end, {}, &PlacedWork::start);
      if (later != faults->second.begin())
        ready_ns = std::max(ready_ns, std::prev(later)->work->start_ns + std::prev(later)->work->duration_ns);
    }
    launch.first_cycle_ns = ready_ns + work.overhead_ns;
    const Cycles cycles = work.elapsed - std::min(device_.launch_overhead(), work.elapsed);
    launch.ns_per_cycle = ratio(work.start_ns + work.duration_ns - launch.first_cycle_ns, static_cast<double>(cycles));
  }

  /// Each launch was timed alone, so two that overlap would claim the same places on the same SMs.
  void separate_overlapping_launches() {
    std::ranges::stable_sort(launches_, {}, &PlacedWork::start);
    std::vector<std::int64_t> layer_ends;
    for (PlacedWork& launch : launches_) {
      if (launch.work->blocks.empty() && launch.work->instructions.empty()) continue;
      const auto free = std::ranges::find_if(layer_ends, [&](std::int64_t end) { return end <= launch.time_of(0); });
      launch.layer = static_cast<std::size_t>(free - layer_ends.begin());
      layer_ends.resize(std::max(layer_ends.size(), launch.layer + 1));
      layer_ends[launch.layer] = launch.end;
    }
  }

  /// Neighbours that agree in a label's outer parts share their spans.
  void add_nested(TraceEvents::Row row, std::span<const PlacedWork> work, std::size_t level) {
    if (level == kLabelLevels.size()) {
      for (const PlacedWork& placed : work) add_work(row, placed);
      return;
    }
    const auto name_of = [&](const PlacedWork& placed) -> const std::string& {
      return placed.work->label.*kLabelLevels[level].second;
    };
    while (!work.empty()) {
      const std::string& name = name_of(work.front());
      const auto other = std::ranges::find_if(work, [&](const PlacedWork& placed) { return name_of(placed) != name; });
      const std::span alike(work.begin(), other);
      if (!name.empty()) events_.span(row, kLabelLevels[level].first, name, alike.front().start, alike.back().end);
      add_nested(row, alike, level + 1);
      work = work.subspan(alike.size());
    }
  }

  void add_copy(TraceEvents::Row row, const PlacedWork& placed, CopyKind kind) {
    const TracedWork& work = *placed.work;
    std::string arguments = work.stream == kNoStream ? "" : fmt::format(R"("stream":{},)", work.stream);
    arguments += fmt::format(R"j("bytes":{},"memory bandwidth (GB/s)":{:.3f})j", work.bytes,
                             ratio(static_cast<double>(work.bytes), work.duration_ns));
    if (work.route == CopyRoute::Staged) arguments += R"(,"pageable":true)";
    if (work.route == CopyRoute::Fault) arguments += fmt::format(R"(,"faults":{})", work.faults);
    const auto [category, name] = copy_title(kind, work.route);
    events_.span(row, category, name, placed.start, placed.end, arguments + source_argument(work.caller));
  }

  void add_work(TraceEvents::Row row, const PlacedWork& placed) {
    const TracedWork& work = *placed.work;
    if (work.copy) return add_copy(row, placed, *work.copy);
    std::string arguments = fmt::format(
        R"("stream":{},"launch":{},"grid":{},"block":{},"registers per thread":{},)"
        R"("shared memory":{},"timing":"{}","warp instructions":{})",
        work.stream, work.number, json_triple(work.config.grid), json_triple(work.config.block), work.registers,
        work.shared_bytes, kTracedTimingNames[static_cast<std::size_t>(work.timing)], work.instruction_count);
    for (const auto& [name, ns] :
         {std::pair("host_memory_ns", work.host_memory_ns), std::pair("sharing_ns", work.sharing_ns),
          std::pair("polling_ns", work.polling_ns)}) {
      if (ns >= 1) arguments += fmt::format(R"(,"{}":{:.0f})", name, ns);
    }
    events_.span(row, "kernel", work.kernel, placed.start, placed.end, arguments + source_argument(work.caller));
  }

  /// Blocks that share an SM overlap in time, so each of its places for a block has a row.
  void add_blocks(const PlacedWork& launch) {
    const TracedWork& work = *launch.work;
    for (const TracedBlock& block : work.blocks) {
      if (sm_rows_.empty()) events_.name_group(SmGroup, "SMs");
      const std::uint64_t place = std::uint64_t{block.sm} * device_.max_blocks_per_sm + block.slot;
      const std::uint64_t spare = std::uint64_t{device_.sm_count} * device_.max_blocks_per_sm + sm_rows_.size();
      const auto [entry, is_new] = sm_rows_.try_emplace({launch.layer, place}, launch.layer == 0 ? place : spare);
      const TraceEvents::Row row{SmGroup, entry->second};
      if (is_new)
        events_.name_row(row, fmt::format("SM {} slot {}{}", block.sm, block.slot, layer_suffix(launch.layer)));
      events_.span(
          row, "block", work.kernel, launch.time_of(block.start), launch.time_of(block.end),
          fmt::format(R"("launch":{},"block":{},"sm":{},"cycles":{})", work.number,
                      json_triple(position_in(work.config.grid, block.block)), block.sm, block.end - block.start));
    }
  }

  /// An instruction's span lasts until its warp's next. Where several fall in one nanosecond, the later ones move on.
  void add_instructions(const PlacedWork& launch) {
    const TracedWork& work = *launch.work;
    std::map<std::pair<std::uint64_t, std::uint32_t>, std::vector<const TracedInstruction*>> warps;
    for (const TracedInstruction& instruction : work.instructions)
      warps[{instruction.block, instruction.warp}].push_back(&instruction);
    for (const auto& [warp, instructions] : warps) {
      if (warp_rows_.empty()) events_.name_group(WarpGroup, "Warps");
      const auto [entry, is_new] =
          warp_rows_.try_emplace({launch.layer, warp.first, warp.second}, warp_rows_.size(), 0);
      auto& [number, free_at] = entry->second;
      const TraceEvents::Row row{WarpGroup, number};
      if (is_new)
        events_.name_row(row, fmt::format("block {} warp {}{}", warp.first, warp.second, layer_suffix(launch.layer)));
      for (std::size_t index = 0; index < instructions.size(); ++index) {
        const TracedInstruction& instruction = *instructions[index];
        const TracedOp& op = work.ops[instruction.pc];
        const std::int64_t start = std::max(free_at, launch.time_of(instruction.cycle));
        free_at =
            std::max(start + 1, index + 1 < instructions.size() ? launch.time_of(instructions[index + 1]->cycle) : 0);
        std::string arguments =
            fmt::format(R"("launch":{},"pc":{},"source":{},"mask":"{:#010x}")", work.number, instruction.pc,
                        json_quoted(fmt::format("{}:{}", op.where.file, op.where.line)), instruction.lanes);
        if (run_.timed()) arguments += fmt::format(R"(,"sm":{},"cycle":{})", instruction.sm, instruction.cycle);
        if (op.bytes != 0) arguments += fmt::format(R"(,"addresses":"{}")", addresses_text(instruction));
        events_.span(row, "instruction", op.text, start, free_at, arguments);
      }
    }
  }

  /// Returns them as the items of a JSON list.
  std::string add_notes() {
    std::vector<std::string> notes = trace_omissions(run_);
    const auto estimated =
        std::ranges::count(launches_, Timing::Estimated, [](const auto& launch) { return launch.work->timing; });
    if (estimated != 0) {
      notes.push_back(fmt::format(
          "Estimated, with no blocks or those of one SM, and counters at their means: {}. --mode timed has all.",
          format_counted(estimated, "launch", "launches")));
    }
    if (!run_.timed())
      notes.emplace_back(
          "Functional mode has no time: a nanosecond here is a warp instruction, or 128 bytes of a copy.");
    if (!run_.trace && !launches_.empty())
      notes.emplace_back("Blocks were not recorded, and counters are each launch's means.");
    if (notes.empty()) return "";

    events_.name_group(NotesGroup, "Notes");
    std::string list;
    for (std::uint64_t index = 0; index < notes.size(); ++index) {
      events_.name_row({NotesGroup, index}, notes[index]);
      events_.note({NotesGroup, index}, notes[index], 0);
      list += (index == 0 ? "" : ",") + json_quoted(notes[index]);
    }
    add_left_out({NotesGroup, notes.size()});
    return list;
  }

  /// With this span's figures, the trace's sums are the run's however long it is.
  void add_left_out(TraceEvents::Row row) {
    const Totals& totals = run_.totals();
    std::uint64_t listed = 0;
    for (const auto& [key, work] : rows_) listed += work.size();
    if (listed == totals.launches + totals.copies) return;
    events_.name_row(row, "left out");
    events_.span(row, "left_out", "launches and copies left out", listed_end_,
                 std::max<std::int64_t>(listed_end_ + 1, std::llround(run_.end_ns())),
                 fmt::format(R"("launches":{},"copies":{},"kernel_ns":{:.0f},"copy_ns":{:.0f})",
                             totals.launches - launches_.size(), totals.copies - (listed - launches_.size()),
                             std::max(0.0, totals.launch_ns(device_) - listed_kernel_ns_),
                             std::max(0.0, totals.copy_ns - listed_copy_ns_)));
  }

  const Run& run_;
  const DeviceSpec& device_;
  TraceEvents events_;
  std::map<std::pair<std::uint32_t, StreamRow>, std::vector<PlacedWork>> rows_;
  std::vector<PlacedWork> launches_;
  double listed_kernel_ns_ = 0;
  double listed_copy_ns_ = 0;
  std::int64_t listed_end_ = 0;
  /// By layer and place.
  std::map<std::pair<std::size_t, std::uint64_t>, std::uint64_t> sm_rows_;
  /// By layer, block and warp: the row, and when its last span ends.
  std::map<std::tuple<std::size_t, std::uint64_t, std::uint32_t>, std::pair<std::uint64_t, std::int64_t>> warp_rows_;
};

}  // namespace

std::string trace_text(const Run& run) {
  if (run.trace) return TraceLayout(run, run.trace->work).text();
  std::vector<TracedWork> work;
  work.reserve(run.launches().size() + run.copies().size());
  for (const LaunchRecord& launch : run.launches()) work.emplace_back(launch, work.size());
  for (const CopyRecord& copy : run.copies()) work.emplace_back(copy);
  std::ranges::stable_sort(work, {}, &TracedWork::start_ns);
  return TraceLayout(run, work).text();
}

}  // namespace warpglass::simt
