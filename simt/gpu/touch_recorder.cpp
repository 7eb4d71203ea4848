#include "simt/gpu/touch_recorder.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "simt/base/hash.h"
#include "simt/exec/block.h"
#include "simt/exec/block_shape.h"

namespace warpglass::simt {

class TouchRecorder::BlockRecorder final : public Instrument {
 public:
  BlockRecorder(TouchRecorder& owner, const exec::Block& block) : owner_(owner), block_(block) {}

  void access_global(const exec::Warp& warp, Pc pc, const exec::AccessPattern& pattern, std::uint64_t address,
                     const std::byte* /*memory*/) override {
    const exec::Step& step = owner_.code_.steps[pc];
    record(*warp.worker, step, pattern,
           [&](AddressSet::Builder& to) { add_lanes(to, pattern, address, step.access.bytes); });
  }

  void access_constant(const exec::Warp& warp, Pc pc, const exec::AccessPattern& pattern,
                       std::uint64_t address) override {
    access_global(warp, pc, pattern, address, nullptr);
  }

  void access_by_block(Pc pc, const exec::BlockShape& shape, std::uint64_t address,
                       const std::byte* /*memory*/) override {
    if (shape.space == Space::Shared) return;
    const exec::Step& step = owner_.code_.steps[pc];
    const exec::Worker& worker = *block_.warps[0].worker;
    record(worker, step, worker.patterns[step.pattern], [&](AddressSet::Builder& to) {
      if (shape.runs.size() > 1 && !remote_ &&
          is_repeat(owner_.workers_[worker.index], mix(mix(shape.hash, pc), address)))
        return;
      for (const exec::BlockShape::Run& run : shape.runs)
        to.add(address + run.offset, address + run.offset + run.bytes);
    });
  }

  void block_finished() override {
    if (!remote_) return;
    ZeroCopyTraffic& traffic = owner_.workers_[block_.grid.worker().index].zero_copy;
    traffic.read += remote_bytes(remote_->front());
    traffic.written += remote_bytes(remote_->back());
    remote_.reset();
  }

 private:
  static bool is_repeat(OfWorker& worker, std::uint64_t hash) {
    constexpr std::size_t kRecent = 1 << 13;
    if (worker.recent.empty()) worker.recent.resize(kRecent);
    return std::exchange(worker.recent[hash % kRecent], hash) == hash;
  }

  template <class AddTo>
  void record(const exec::Worker& worker, const exec::Step& step, const exec::AccessPattern& region, AddTo add_to) {
    OfWorker& own = owner_.workers_[worker.index];
    Target& target = own.targets[step.pattern];
    if (target.allocation != region.region_address) target = owner_.target_of(own, step, region);
    if (target.bytes == nullptr) return;
    if (target.may_be_remote && !remote_) remote_.emplace();
    add_to(*target.bytes);
    if (!target.may_be_remote) return;
    if (step.effect != isa::Effect::Store) add_to(remote_->front());
    if (step.effect != isa::Effect::Load) add_to(remote_->back());
  }

  [[nodiscard]] Bytes remote_bytes(AddressSet::Builder& touched) const {
    Bytes bytes = 0;
    for (const AddressRange& sectors : touched.build().ranges(kSectorBytes))
      bytes += owner_.managed_.stays_on_host(sectors.begin) ? sectors.end - sectors.begin : 0;
    return bytes;
  }

  TouchRecorder& owner_;
  const exec::Block& block_;
  std::optional<std::array<AddressSet::Builder, 2>> remote_;  // What the block has read, and written.
};

TouchRecorder::TouchRecorder(const exec::Executable& code, const ManagedPages& managed, Of which, unsigned threads)
    : code_(code),
      managed_(managed),
      which_(which),
      has_system_fence_(std::ranges::any_of(
          code.steps, [](const Op& op) { return op.effect == isa::Effect::Fence && op.access.system_scope; })),
      has_fence_(std::ranges::any_of(
          code.steps, [](const Op& op) { return op.effect == isa::Effect::Fence || op.access.releases; })),
      workers_(threads) {
  launch_restarted();
}

void TouchRecorder::launch_restarted() {
  for (OfWorker& worker : workers_) worker = {.targets = std::vector<Target>(code_.memory_steps)};
}

std::unique_ptr<Instrument> TouchRecorder::instrument_for(const exec::Block& block) {
  return std::make_unique<BlockRecorder>(*this, block);
}

TouchRecorder::Target TouchRecorder::target_of(OfWorker& worker, const exec::Step& step,
                                               const exec::AccessPattern& region) const {
  const bool is_shared = is_shared_with_host(region.region_kind);
  if (which_ == (is_shared ? Of::DeviceMemory : Of::HostMemory)) return {region.region_address};
  const Access& access = step.access;
  const bool reaches_host = access.system_scope || has_system_fence_;
  const Kind kind{.line = step.line,
                  .shared_with_host = is_shared ? region.region_address : DeviceAddress{0},
                  .writes = step.effect != isa::Effect::Load,
                  .scope = !access.ordered ? Scope::Plain : (reaches_host ? Scope::System : Scope::Device),
                  // Without a fence, a loop round an atomic is an update by compare-and-swap.
                  .polls = step.polls && (step.effect == isa::Effect::Load || has_fence_)};
  return {region.region_address, &worker.bytes[kind], is_shared && managed_.may_stay_on_host(region.region_address)};
}

std::vector<Touch> TouchRecorder::touches() {
  std::map<Kind, AddressSet::Builder> all;
  for (OfWorker& worker : workers_) {
    for (auto& [kind, bytes] : worker.bytes) all[kind].add(bytes.build());
  }
  std::vector<Touch> touches;
  touches.reserve(all.size());
  for (auto& [kind, bytes] : all) {
    touches.push_back(
        {bytes.build(), kind.shared_with_host, kind.writes, kind.scope, kind.polls, code_.program.lines[kind.line]});
  }
  return touches;
}

ZeroCopyTraffic TouchRecorder::zero_copy() const {
  ZeroCopyTraffic all;
  for (const OfWorker& worker : workers_) {
    all.read += worker.zero_copy.read;
    all.written += worker.zero_copy.written;
  }
  return all;
}

}  // namespace warpglass::simt
