// The bytes that a launch reads and writes.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "simt/gpu/address_set.h"
#include "simt/gpu/launch.h"

namespace warpglass::simt::estimate {

struct Reach {
  /// From the lowest byte that an op touched to the highest.
  struct Span {
    Pc pc = 0;
    AddressRange range;
  };

  std::vector<Span> spans;
  std::vector<AddressRange> read;     ///< If it read much, the spans of its loads, gaps and all.
  std::vector<AddressRange> written;  ///< In order.
  bool has_host_memory = false;
};

/// The instrument that finds a Reach. It is the same on any number of threads.
class ReachRecorder final : public Instrument {
 public:
  ReachRecorder(const exec::Executable& code, unsigned threads);

  [[nodiscard]] bool needs_one_thread() const override { return false; }
  [[nodiscard]] bool follows_warps() const override { return false; }
  void launch_restarted() override;
  std::unique_ptr<Instrument> instrument_for(const exec::Block& block) override;

  /// Once the launch has ended, however it did. Unless `exactly`, many scattered writes are widened to their sectors.
  Reach finish(bool exactly);

 private:
  class BlockRecorder;

  struct alignas(64) OfWorker {
    std::vector<AddressRange> spans;  ///< By op.
    AddressSet::Builder read;
    AddressSet::Builder written;
    std::uint64_t reads = 0;  ///< By threads.
    bool has_host_memory = false;
  };

  const exec::Executable& code_;
  std::vector<OfWorker> workers_;
};

}  // namespace warpglass::simt::estimate
