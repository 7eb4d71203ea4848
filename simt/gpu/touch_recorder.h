#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "simt/gpu/launch.h"
#include "simt/gpu/managed_pages.h"
#include "simt/gpu/touch.h"

namespace warpglass::simt {

/// Adds the bytes of a warp's access, in which each lane has so many.
inline void add_lanes(AddressSet::Builder& to, const exec::AccessPattern& pattern, std::uint64_t address,
                      unsigned bytes) {
  if (pattern.dense_halves) {
    for (unsigned half = 0; half < 2; ++half)
      to.add(address + pattern.half_first[half], address + pattern.half_first[half] + pattern.half_bytes[half]);
    return;
  }
  isa::for_each_lane(pattern.lanes, [&](unsigned lane) {
    to.add(address + pattern.offsets[lane], address + pattern.offsets[lane] + bytes);
  });
}

/// What a launch has moved over PCIe by itself.
struct ZeroCopyTraffic {
  Bytes read = 0;
  Bytes written = 0;
};

/// Notes every byte of global and constant memory that a launch touches. The result is the same on any number of
/// threads.
class TouchRecorder final : public Instrument {
 public:
  enum class Of : std::uint8_t { HostMemory, DeviceMemory, AllMemory };

  TouchRecorder(const exec::Executable& code, const ManagedPages& managed, Of which, unsigned threads);

  [[nodiscard]] bool needs_one_thread() const override { return false; }
  [[nodiscard]] bool follows_warps() const override { return false; }
  void launch_restarted() override;
  std::unique_ptr<Instrument> instrument_for(const exec::Block& block) override;

  /// These two are of the launch so far, and are for when no block is running.
  std::vector<Touch> touches();
  /// A block is taken to move each sector once, since L1 serves its repeats.
  [[nodiscard]] ZeroCopyTraffic zero_copy() const;

 private:
  class BlockRecorder;

  /// A Touch, less its bytes.
  struct Kind {
    std::uint32_t line = 0;
    DeviceAddress shared_with_host = 0;
    bool writes = false;
    Scope scope{};
    bool polls = false;

    auto operator<=>(const Kind&) const = default;
  };
  /// Where an op's bytes go for as long as it stays in one allocation.
  struct Target {
    DeviceAddress allocation = 0;
    AddressSet::Builder* bytes = nullptr;  ///< Null if they are not wanted.
    bool may_be_remote = false;
  };
  struct alignas(64) OfWorker {
    std::map<Kind, AddressSet::Builder> bytes;
    std::vector<Target> targets;  ///< By Step::pattern.
    ZeroCopyTraffic zero_copy;
    std::vector<std::uint64_t> recent;  ///< Hashes of whole blocks' accesses, which neighbouring blocks often repeat.
  };

  Target target_of(OfWorker& worker, const exec::Step& step, const exec::AccessPattern& region) const;

  const exec::Executable& code_;
  const ManagedPages& managed_;
  Of which_;
  bool has_system_fence_;
  bool has_fence_;
  std::vector<OfWorker> workers_;
};

}  // namespace warpglass::simt
