#include "simt/estimate/reach.h"

#include <algorithm>
#include <bit>

#include "simt/estimate/page_set.h"
#include "simt/exec/block.h"
#include "simt/exec/block_shape.h"
#include "simt/gpu/touch_recorder.h"

namespace warpglass::simt::estimate {
namespace {

constexpr AddressRange kNoBytes{~std::uint64_t{0}, 0};
constexpr std::uint64_t kMostExactReads = 1 << 22;
constexpr std::uint64_t kHeaviestExactWrites = 1 << 19;  // As AddressSet::weight.

void widen(AddressRange& range, AddressRange more) {
  range = {std::min(range.begin, more.begin), std::max(range.end, more.end)};
}

}  // namespace

class ReachRecorder::BlockRecorder final : public Instrument {
 public:
  BlockRecorder(ReachRecorder& owner, const exec::Block& block) : owner_(owner), block_(block) {}

  void access_global(const exec::Warp& warp, Pc pc, const exec::AccessPattern& pattern, std::uint64_t address,
                     const std::byte* /*memory*/) override {
    const unsigned bytes = owner_.code_.steps[pc].access.bytes;
    const AddressRange span{address, address + pattern.last_offset + bytes};
    record(*warp.worker, pc, pattern, span, std::popcount(pattern.lanes),
           [&](AddressSet::Builder& to) { add_lanes(to, pattern, address, bytes); });
  }

  void access_constant(const exec::Warp& warp, Pc pc, const exec::AccessPattern& pattern,
                       std::uint64_t address) override {
    access_global(warp, pc, pattern, address, nullptr);
  }

  void access_by_block(Pc pc, const exec::BlockShape& shape, std::uint64_t address,
                       const std::byte* /*memory*/) override {
    if (shape.space != Space::Global && shape.space != Space::Const) return;
    const exec::Worker& worker = *block_.warps[0].worker;
    const exec::AccessPattern& region = worker.patterns[owner_.code_.steps[pc].pattern];
    unsigned threads = 0;
    if (owner_.workers_[worker.index].reads <= kMostExactReads) {
      for (const exec::BlockShape::Part& part : shape.parts) threads += count_ones(part.pattern->lanes);
    }
    record(worker, pc, region, {address, address + shape.extent}, threads, [&](AddressSet::Builder& to) {
      for (const exec::BlockShape::Run& run : shape.runs)
        to.add(address + run.offset, address + run.offset + run.bytes);
    });
  }

 private:
  template <class AddTo>
  void record(const exec::Worker& worker, Pc pc, const exec::AccessPattern& region, AddressRange span, unsigned threads,
              AddTo add_to) {
    OfWorker& own = owner_.workers_[worker.index];
    const isa::Effect effect = owner_.code_.steps[pc].effect;
    widen(own.spans[pc], span);
    own.has_host_memory |= is_shared_with_host(region.region_kind);
    if (effect != isa::Effect::Load) add_to(own.written);
    if (effect == isa::Effect::Store) return;
    own.reads += threads;
    if (own.reads <= kMostExactReads) add_to(own.read);
  }

  ReachRecorder& owner_;
  const exec::Block& block_;
};

ReachRecorder::ReachRecorder(const exec::Executable& code, unsigned threads) : code_(code), workers_(threads) {
  launch_restarted();
}

void ReachRecorder::launch_restarted() {
  for (OfWorker& worker : workers_) worker = {.spans = std::vector(code_.steps.size(), kNoBytes)};
}

std::unique_ptr<Instrument> ReachRecorder::instrument_for(const exec::Block& block) {
  return std::make_unique<BlockRecorder>(*this, block);
}

Reach ReachRecorder::finish(bool exactly) {
  OfWorker& all = workers_.front();
  for (OfWorker& worker : std::span(workers_).subspan(1)) {
    for (Pc pc = 0; pc < all.spans.size(); ++pc) widen(all.spans[pc], worker.spans[pc]);
    all.read.add(worker.read.build());
    all.written.add(worker.written.build());
    all.reads += worker.reads;
    all.has_host_memory |= worker.has_host_memory;
  }
  const AddressSet written = all.written.build();
  Reach reach{.written = written.ranges(exactly || written.weight() <= kHeaviestExactWrites ? 1 : kSectorBytes),
              .has_host_memory = all.has_host_memory};
  if (all.reads <= kMostExactReads) reach.read = all.read.build().ranges();
  for (Pc pc = 0; pc < all.spans.size(); ++pc) {
    if (all.spans[pc] == kNoBytes) continue;
    reach.spans.push_back({pc, all.spans[pc]});
    if (all.reads > kMostExactReads && code_.steps[pc].effect != isa::Effect::Store)
      reach.read.push_back(all.spans[pc]);
  }
  return reach;
}

}  // namespace warpglass::simt::estimate
