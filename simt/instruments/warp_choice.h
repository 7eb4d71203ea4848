#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace warpglass::simt {

/// Which warp instructions to trace. Whatever is not named is not restricted.
struct WarpChoice {
  struct Ranges {
    std::vector<std::pair<std::uint64_t, std::uint64_t>> spans;  ///< Both ends belong to each.

    [[nodiscard]] bool admits(std::uint64_t number) const;
  };

  /// "all", or such as "kernel=saxpy,launch=0,block=0-3,7,cycle=100-". Throws ErrorKind::Input, starting with `what`.
  static WarpChoice parse(std::string_view what, std::string_view text);
  /// The same, for a choice of whole blocks, which has no warp= or cycle=.
  static WarpChoice parse_blocks(std::string_view what, std::string_view text);

  /// A template may be named with its arguments or without.
  [[nodiscard]] bool admits_kernel(std::string_view name) const;

  std::vector<std::string> kernels;
  Ranges launches;
  Ranges blocks;
  Ranges warps;
  Ranges cycles;
};

}  // namespace warpglass::simt
