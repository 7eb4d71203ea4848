#pragma once

#include <span>

#include "simt/instruments/check/launch_state.h"
#include "simt/instruments/check/stored_values.h"

namespace warpglass::simt::check {

/// Checks one warp's access against the cells that it touches, and records it there.
class RaceCheck {
 public:
  /// `stamp` is that of the warp's lane 0.
  RaceCheck(LaunchState& launch, const BlockOrder& order, Stamp stamp);

  /// A store must first give its values, and the lanes whose readers cannot tell that it happened.
  void set_values(const StoredValues& values, LaneMask kept) {
    values_ = &values;
    kept_ = kept;
  }

  void in_shared(std::span<Cell> lines, const Shape& shape, std::uint32_t offset);
  void in_global(const Shape& shape, DeviceAddress address);

 private:
  template <Action kAction, class CellOf>
  void visit_runs(const Shape& shape, std::uint64_t address, CellOf cell_of);
  template <class CellOf>
  void visit_lines(const Shape& shape, std::uint64_t address, CellOf cell_of);
  template <Action kAction, unsigned kBytes>
  void visit(Cell& cell, std::uint64_t address);
  template <unsigned kBytes>
  bool split(Cell& cell);

  /// Whether no later access can race with it. The cells of shared memory are not cleared between blocks.
  [[nodiscard]] bool is_stale(Stamp earlier) const {
    return in_shared_ ? earlier.block != stamp_.block || order_.is_settled(earlier) : earlier.block == 0;
  }
  [[nodiscard]] bool precedes(Stamp earlier, Stamp own) const;
  template <Action kAction>
  [[nodiscard]] bool is_quiet(const Cell& cell, Stamp own) const;
  [[nodiscard]] bool is_one_element(const Cell& cell, unsigned bytes) const;
  template <Action kAction>
  void record(Cell& cell, Stamp own) const;

  [[nodiscard]] bool races(Stamp earlier, Stamp own, std::uint64_t address) const;
  void resolve_write(Cell& cell, Stamp own, std::uint64_t address);
  void resolve_other(const Cell& cell, Stamp own, std::uint64_t address);
  void report(Stamp earlier, Stamp own, std::uint64_t address, bool same_value);
  void report_unchecked();

  LaunchState& launch_;
  const BlockOrder& order_;
  const Site site_;
  Stamp stamp_;
  bool in_shared_ = false;
  const StoredValues* values_ = nullptr;
  LaneMask kept_ = 0;

  // The run of lanes in hand.
  std::uint64_t begin_ = 0;
  std::uint64_t end_ = 0;
  unsigned first_thread_ = 0;
};

/// The address under which an atomic or volatile access passes on tickets. Each block's shared memory has its own.
inline std::uint64_t signal_address(bool in_shared, Stamp stamp, std::uint64_t address) {
  return in_shared ? std::uint64_t{stamp.block} * kSharedStride + address : address;
}

}  // namespace warpglass::simt::check
