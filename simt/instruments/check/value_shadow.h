// What is known about a warp's values beside their bits: which are undefined, and which point into a local variable.
// A register has one origin for all its lanes, so following a value costs a few operations on masks.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "simt/compile/program.h"

namespace warpglass::simt::check {

/// The lanes in which a value comes from a variable that was never set, or from a shuffle of an absent lane.
struct Undefined {
  [[nodiscard]] Undefined in(LaneMask where) const { return {lanes & where, origin, first_use, may_be_padding}; }
  void add(const Undefined& other);

  LaneMask lanes = 0;
  Pc origin = kNoPc;            ///< The declaration or the shuffle, if the PTX tells.
  Pc first_use = kNoPc;         ///< The first op that computed with it.
  bool may_be_padding = false;  ///< It is part of a struct, and so far has only been copied.
};

/// The lanes in which a word is the low half of a pointer that derives from the address of one local variable.
struct Provenance {
  LaneMask lanes = 0;
  Pc variable = kNoPc;
  std::uint32_t start = 0;  ///< The variable's address.
};

struct ValueShadow {
  /// Takes these lanes of the other, and keeps the rest.
  void assign(const ValueShadow& other, LaneMask lanes);

  Undefined undefined;
  Provenance pointer;
};

/// The shadows of local or shared memory. An access lies within one word.
class MemoryShadow {
 public:
  /// What has not been written has these lanes undefined.
  void reset(LaneMask undefined_at_first);
  [[nodiscard]] bool is_untouched() const { return words_.empty(); }

  /// A value is undefined only if all its bytes are.
  [[nodiscard]] ValueShadow read(std::uint32_t address, unsigned bytes) const;
  void write(std::uint32_t address, unsigned bytes, const ValueShadow& value, LaneMask lanes);

 private:
  struct Word {
    ValueShadow value;
    std::array<LaneMask, kWordBytes> undefined_bytes{};
  };

  Word fresh_;
  std::vector<Word> words_;
};

}  // namespace warpglass::simt::check
