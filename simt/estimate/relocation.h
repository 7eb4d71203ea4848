// Carries what one launch touched over to another that differs only in its pointers.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "simt/estimate/footprint.h"
#include "simt/estimate/reach.h"

namespace warpglass::simt::estimate {

/// An op's span belongs to the nearest pointer below it, and spans that overlap are one *array*. So pointers into the
/// same tensor, and those that one op takes in turn, must move together.
class Relocation {
 public:
  /// `pointers` are those among the parameters of the launch that had this reach.
  Relocation(const Reach& reach, std::span<const std::uint64_t> pointers, const DeviceMemory& memory);

  /// Turns to a launch with these pointers. False if they tear an array apart, or if one would then not lie within an
  /// allocation of the device's own.
  bool aim_at(std::span<const std::uint64_t> pointers, const DeviceMemory& memory);

  [[nodiscard]] Reach of(const Reach& reach) const;
  /// To the nearest page.
  [[nodiscard]] Footprint of(std::span<const Footprint::Step> steps) const;

 private:
  struct Array {
    AddressRange range;
    std::vector<std::size_t> pointers;  ///< None for a variable, which stays where it is.
    std::uint64_t shift = 0;            ///< It wraps.
  };

  /// Calls `visit` with the part of the range in each array, and with that array's shift.
  template <class Visit>
  void for_parts(AddressRange range, Visit visit) const;
  [[nodiscard]] std::vector<AddressRange> of(std::span<const AddressRange> ranges) const;

  std::vector<std::uint64_t> pointers_;
  std::vector<Array> arrays_;  // In order.
};

}  // namespace warpglass::simt::estimate
