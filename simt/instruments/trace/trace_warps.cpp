#include "simt/instruments/trace/trace_warps.h"

#include <fmt/format.h>

#include "simt/base/positions.h"
#include "simt/exec/block.h"

namespace warpglass::simt {

WarpTracer::WarpTracer(const Launch& launch, const WarpChoice& choice, Trace& trace, bool keeps)
    : choice_(choice),
      trace_(trace),
      keeps_(keeps),
      timed_(launch.is_timed()),
      grid_(launch.record.config.grid),
      launch_members_(
          fmt::format(R"({}{},"kernel":{})", kWarpLogLineStart, launch.number, json_quoted(launch.record.kernel))) {
  const Program& program = launch.executable.program;
  for (const Op& op : program.ops) {
    const TracedOp& traced = ops_.emplace_back(TracedOp{.text = to_string(program, op),
                                                        .where = program.lines[op.line],
                                                        .bytes = op.access.spill ? 0U : op.access.bytes,
                                                        .instructions = op.instructions()});
    std::string& members = op_members_.emplace_back(
        fmt::format(R"("pc":{},"text":{},"file":{},"line":{},"instructions":{})", ops_.size() - 1,
                    json_quoted(traced.text), json_quoted(traced.where.file), traced.where.line, traced.instructions));
    if (traced.bytes != 0)
      members += fmt::format(R"(,"space":"{}","bytes":{})", to_string(op.access.space), traced.bytes);
  }
}

void WarpTracer::executing(const WarpOp& executed) {
  auto [warp, pc, lanes] = executed;
  if (!choice_.warps.admits(warp.index)) return;
  TracedInstruction instruction{
      .block = warp.block.index, .warp = warp.index, .pc = pc, .lanes = lanes, .sm = warp.block.sm};
  if (ops_[pc].bytes != 0) {
    const auto addresses = executed.addresses();
    instruction.addresses.assign(addresses.begin(), addresses.end());
  }
  const std::pair key(instruction.block, instruction.warp);
  Pending& pending = pending_[key];
  if (timed_) {
    pending.executed.push_back(std::move(instruction));
    return pair_up(pending);
  }
  instruction.cycle = std::exchange(pending.untimed_clock, pending.untimed_clock + ops_[pc].instructions);
  emit(instruction, true);
  if (warp.grid.program.ops[pc].effect == isa::Effect::Exit && lanes == warp.live()) pending_.erase(key);
}

void WarpTracer::issued(const timing::Issue& issue) {
  if (!issue.first || !choice_.blocks.admits(issue.block) || !choice_.warps.admits(issue.warp)) return;
  Pending& pending = pending_[{issue.block, issue.warp}];
  pending.issued.push_back(issue.cycle);
  pair_up(pending);
}

void WarpTracer::pair_up(Pending& warp) {
  for (; !warp.executed.empty() && !warp.issued.empty(); warp.executed.pop_front()) {
    TracedInstruction& instruction = warp.executed.front();
    instruction.cycle = warp.issued.front();
    // An op with no machine instruction of its own is a part of the next.
    if (ops_[instruction.pc].instructions != 0) warp.issued.pop_front();
    emit(instruction, true);
  }
}

void WarpTracer::block_ended(const BlockSpan& span) {
  pending_.erase(pending_.lower_bound({span.block, 0}), pending_.lower_bound({span.block + 1, 0}));
}

void WarpTracer::flush() {
  for (auto& [warp, pending] : pending_) {
    for (TracedInstruction& instruction : pending.executed) emit(instruction, false);
  }
}

void WarpTracer::emit(TracedInstruction& instruction, bool has_cycle) {
  if (has_cycle ? !choice_.cycles.admits(instruction.cycle) : !choice_.cycles.spans.empty()) return;
  trace_.any_warp_chosen = true;
  if (trace_.warp_log) log(instruction, has_cycle);
  if (!keeps_ || !has_cycle) return;
  if (trace_.instruction_count + kept_.size() < Trace::kMostInstructions) {
    kept_.push_back(std::move(instruction));
  } else {
    ++trace_.instructions_left_out;
  }
}

void WarpTracer::log(const TracedInstruction& instruction, bool has_cycle) {
  fmt::memory_buffer line;
  const auto out = fmt::appender(line);
  fmt::format_to(out, R"({},"block":{},"warp":{},"sm":{},"cycle":{},{},"mask":{})", launch_members_,
                 json_triple(position_in(grid_, instruction.block)), instruction.warp, instruction.sm,
                 has_cycle ? std::to_string(instruction.cycle) : "null", op_members_[instruction.pc],
                 instruction.lanes);
  for (unsigned lane = 0; lane < instruction.addresses.size(); ++lane) {
    line.append(std::string_view(lane == 0 ? R"(,"addresses":[)" : ","));
    if ((instruction.lanes >> lane & 1) == 0) {
      line.append(std::string_view("null"));
    } else {
      fmt::format_to(out, "{}", instruction.addresses[lane]);
    }
  }
  line.append(std::string_view(instruction.addresses.empty() ? "}\n" : "]}\n"));
  trace_.warp_log->append({line.data(), line.size()});
}

void WarpTracer::move_into(TracedWork& work) {
  if (kept_.empty()) return;
  trace_.instruction_count += kept_.size();
  work.instructions = std::move(kept_);
  work.ops = std::move(ops_);
}

}  // namespace warpglass::simt
