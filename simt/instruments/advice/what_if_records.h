#pragma once

#include "warpglass/instrument.h"

namespace warpglass::simt {

/// Flaws that the timing model is not shown. Values and exact counts stay as they are.
struct Ideal {
  bool coalesced = false;            ///< A global access needs no more sectors than its bytes fill.
  bool conflict_free = false;        ///< No two lanes meet in a bank of shared memory.
  bool uncontended_atomics = false;  ///< No two lanes or warps update the same word.
  bool no_local_memory = false;      ///< Local accesses cost what a constant does.
};

/// Rewrites the record of each access as it is made. It is the one instrument that changes cycles, and is only ever
/// attached to a rerun.
class RecordRewriter final : public Instrument {
 public:
  explicit RecordRewriter(Ideal ideal) : ideal_(ideal) {}

  std::unique_ptr<Instrument> instrument_for(const exec::Block& /*block*/) override {
    return std::make_unique<RecordRewriter>(ideal_);
  }
  void access_shared(const exec::Warp& warp, std::uint32_t pc, const exec::AccessPattern& pattern, std::uint32_t offset,
                     const std::byte* memory) override;
  void access_global(const exec::Warp& warp, std::uint32_t pc, const exec::AccessPattern& pattern,
                     std::uint64_t address, const std::byte* memory) override;
  void access_local(const exec::Warp& warp, std::uint32_t pc) override;

 private:
  void rewrite_atomic(const exec::Warp& warp, unsigned bytes) const;

  Ideal ideal_;
};

}  // namespace warpglass::simt
