#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "simt/compile/ir/ir.h"

namespace warpglass::simt::lower {

/// The lowest `count` bits of a value are those of `bits`, in every lane and at every point.
struct LowBits {
  std::uint32_t count = 0;
  std::uint32_t bits = 0;

  bool operator==(const LowBits&) const = default;
};

/// What can be proved about the low bits of each register.
class Alignment {
 public:
  explicit Alignment(const Code& code);

  [[nodiscard]] LowBits of(Value value) const { return find(value).value_or(LowBits{}); }

 private:
  [[nodiscard]] std::optional<LowBits> find(Value value) const;
  [[nodiscard]] std::optional<LowBits> first_result_of(const Instruction& instruction) const;

  std::vector<std::optional<LowBits>> known_;  ///< Empty until a definition has been seen.
};

}  // namespace warpglass::simt::lower
