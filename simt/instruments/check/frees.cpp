#include "simt/instruments/check/frees.h"

#include <fmt/core.h>

#include <algorithm>

#include "simt/exec/block.h"
#include "simt/exec/device_heap.h"
#include "simt/instruments/check/race_sentence.h"

namespace warpglass::simt::check {
namespace {

struct FreeCheck {
  void visit(const Cell& cell, std::uint64_t address, unsigned bytes) const {
    if (address + bytes <= freed.address.value || address >= freed.address.value + freed.bytes.value) return;
    if (cell.parts != nullptr) {
      const unsigned part = bytes == kLineBytes ? kSectorBytes : bytes == kSectorBytes ? kWordBytes : 1;
      for (unsigned offset = 0; offset < bytes; offset += part)
        visit(cell.parts[offset / part], address + offset, part);
      return;
    }
    const unsigned warp = actor.thread / kWarpSize;
    for (const Stamp earlier : {cell.write, cell.others[0], cell.others[1]}) {
      const bool is_own = earlier.block == actor.block + 1 && earlier.warp() == warp;
      if (earlier.block != 0 && !is_own && launch.sites[earlier.pc].is_plain && !order.precedes_warp(earlier, warp))
        report(earlier, address);
    }
  }

  void report(Stamp earlier, std::uint64_t address) const {
    // A count of references that is kept with atomics, but without fences, shows the intent to come last.
    const bool may_count = std::ranges::any_of(
        launch.program.ops, [](const Op& op) { return op.effect == isa::Effect::Atomic && op.result_count != 0; });
    Findings& findings = launch.findings;
    findings.add(Kind::Race, may_count ? Severity::Warning : Severity::Error, actor, earlier.pc, [&] {
      const auto who = [&](unsigned thread, std::uint64_t block) {
        return fmt::format("thread {} of block {}", findings.thread_name(thread), findings.block_name(block));
      };
      return to_message({.who = {who(actor.thread, actor.block), who(earlier.thread, earlier.block - 1)},
                         .verb = {"frees", launch.sites[earlier.pc].action == Action::Read ? "reads" : "writes"},
                         .where = launch.describe(false, address),
                         .cure = earlier.block == actor.block + 1
                                     ? "Put __syncthreads() before the free."
                                     : "No barrier orders blocks: free it in a later kernel."});
    });
  }

  LaunchState& launch;
  const BlockOrder& order;
  const HeapBlock& freed;
  Actor actor;
};

}  // namespace

void check_free(LaunchState& launch, const BlockOrder& order, const exec::Warp& warp, Pc pc) {
  const Op& op = launch.program.ops[pc];
  isa::for_each_lane(warp.paths().top().lanes & warp.predicate(op.guard), [&](unsigned lane) {
    const std::uint64_t address = std::uint64_t{warp.word(op.source(1))[lane]} << 32 | warp.word(op.source(0))[lane];
    const HeapBlock* block = launch.memory.heap().find(address);
    if (block == nullptr || block->address.value != address) return;  // Null, or about to fault.
    const FreeCheck check{launch, order, *block, {warp.block.index, warp.index * kWarpSize + lane, pc}};
    for (std::uint64_t line = address / kLineBytes; line * kLineBytes < address + block->bytes.value; ++line) {
      if (const Cell* cell = launch.global.cell(line, false)) check.visit(*cell, line * kLineBytes, kLineBytes);
    }
    launch.written.note_free(address);
  });
}

}  // namespace warpglass::simt::check
