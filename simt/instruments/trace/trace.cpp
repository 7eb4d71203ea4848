#include "simt/instruments/trace/trace.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <fstream>
#include <nlohmann/json.hpp>

#include "simt/base/files.h"
#include "simt/base/terminal.h"
#include "simt/instruments/profile/format.h"

namespace warpglass::simt {

TracedWork::TracedWork(const LaunchRecord& launch, std::uint64_t launch_number)
    : label(launch.label),
      stream(launch.stream),
      start_ns(launch.start_ns),
      duration_ns(launch.duration_ns),
      caller(launch.caller),
      kernel(launch.kernel),
      number(launch_number),
      config(launch.config),
      registers(launch.registers_per_thread),
      shared_bytes(launch.static_shared_bytes + launch.config.shared_bytes),
      timing(launch.timing),
      instruction_count(launch.counters[Counter::Instructions]),
      elapsed(launch.counters[Counter::ElapsedCycles]),
      whole{.bytes_read = static_cast<double>(launch.counters[Counter::DramBytesRead]),
            .bytes_written = static_cast<double>(launch.counters[Counter::DramBytesWritten])},
      overhead_ns(launch.overhead_ns),
      host_memory_ns(launch.host_memory_ns),
      sharing_ns(launch.sharing_ns),
      polling_ns(launch.polling_ns) {
  for (auto stall = static_cast<std::size_t>(kFirstStall); stall < static_cast<std::size_t>(kFirstLaunchCounter);
       ++stall) {
    whole.warp_cycles += static_cast<double>(launch.counters.values[stall]);
  }
}

TracedWork::TracedWork(const CopyRecord& record)
    : label(record.label),
      stream(record.stream),
      start_ns(record.start_ns),
      duration_ns(record.duration_ns),
      caller(record.caller),
      copy(record.kind),
      route(record.route),
      bytes(record.bytes),
      faults(record.faults) {}

void Trace::add(const LaunchRecord& launch, std::uint64_t number) {
  if (work.size() < kMostWork) {
    work.emplace_back(launch, number);
  } else {
    ++launches_left_out;
  }
}

void Trace::add(const CopyRecord& copy) {
  if (work.size() < kMostWork) work.emplace_back(copy);
}

void Trace::add(const HostRecord& record) {
  if (host.size() < kMostHostRecords) host.push_back(record);
}

void Trace::append(Trace later, double delay_ns, std::uint64_t launches_before) {
  launches_left_out += later.launches_left_out;
  blocks_left_out += later.blocks_left_out;
  instructions_left_out += later.instructions_left_out;
  any_warp_chosen |= later.any_warp_chosen;
  for (HostRecord& record : later.host) {
    record.start_ns += delay_ns;
    add(record);
  }
  // Returns how many did not fit.
  const auto cut = [](auto& items, std::size_t& count, std::size_t room) {
    const std::size_t kept = std::min(items.size(), room);
    const std::size_t left_out = items.size() - kept;
    items.resize(kept);
    count += kept;
    return left_out;
  };
  for (TracedWork& item : later.work) {
    if (work.size() == kMostWork) {
      launches_left_out += item.copy ? 0 : 1;
      continue;
    }
    item.start_ns += delay_ns;
    item.number += launches_before;
    blocks_left_out += cut(item.blocks, block_count, kMostBlocks - block_count);
    instructions_left_out += cut(item.instructions, instruction_count, kMostInstructions - instruction_count);
    cut(item.stretches, stretch_count, stretch_count < kMostStretches ? item.stretches.size() : 0);
    work.push_back(std::move(item));
  }
}

std::vector<std::string> trace_omissions(const Run& run) {
  const std::uint64_t all = run.totals().launches + run.totals().copies;
  const std::uint64_t kept = run.trace ? run.trace->work.size() : run.launches().size() + run.copies().size();
  std::vector<std::string> notes;
  if (!run.partial_reason.empty()) notes.push_back(fmt::format("The run is partial: {}.", run.partial_reason));
  if (kept < all) {
    notes.push_back(
        fmt::format("The trace has the first {} of {} launches and copies.", format_count(kept), format_count(all)));
  }
  if (const std::size_t listed = (run.trace ? run.trace->host : run.host_records()).size();
      listed < run.host().records) {
    notes.push_back(fmt::format("The trace has the first {} of the host's {} calls and waits.", format_count(listed),
                                format_count(run.host().records)));
  }
  if (!run.trace) return notes;
  if (run.trace->blocks_left_out != 0) {
    notes.push_back(fmt::format("The trace has the first {} blocks, and leaves out {} that were timed.",
                                format_count(run.trace->block_count), format_count(run.trace->blocks_left_out)));
  }
  if (run.trace->instructions_left_out != 0) {
    notes.push_back(fmt::format("The trace has {} warp instructions, and leaves out {}; --warp-log has no limit.",
                                format_count(run.trace->instruction_count),
                                format_count(run.trace->instructions_left_out)));
  }
  return notes;
}

void write_trace(const Run& run, const SimulationOptions& options) {
  if (run.trace && !options.trace_warps.empty() && !run.trace->any_warp_chosen) {
    print_message("warpglass: note: No warp instruction matches --trace-warps {}.\n", printable(options.trace_warps));
  }
  if (options.trace.empty()) return;
  write_file(options.trace, trace_text(run));
  for (const std::string& note : trace_omissions(run)) print_message("warpglass: note: {}\n", note);
}

void finish_warp_log(const Run& run, const SimulationOptions& options) {
  if (run.trace && run.trace->warp_log) {
    run.trace->warp_log->finish();
  } else if (!options.warp_log.empty() && run.totals().launches == 0) {
    write_file(options.warp_log, "");
  }
}

void append_warp_log(OutputFile& log, const std::filesystem::path& part, std::uint64_t launches_before) {
  std::ifstream lines(part);
  for (std::string line; std::getline(lines, line);) {
    std::uint64_t launch = 0;
    const char* rest = std::from_chars(line.data() + kWarpLogLineStart.size(), line.data() + line.size(), launch).ptr;
    log.append(fmt::format("{}{}{}\n", kWarpLogLineStart, launches_before + launch, rest));
  }
}

std::string json_quoted(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string json_triple(Dim3 value) { return fmt::format("[{},{},{}]", value.x, value.y, value.z); }

}  // namespace warpglass::simt
