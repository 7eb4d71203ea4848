// Bounds that keep a short text from costing much memory or stack. Compilers stay far below them.
#pragma once

#include <cstddef>
#include <cstdint>

namespace warpglass::simt::ptx {

/// Of blocks, parentheses and array dimensions.
inline constexpr std::size_t kMaxNesting = 128;
inline constexpr std::uint64_t kMaxGlobalBytes = std::uint64_t{1} << 40;
/// Of a shared, local, constant or parameter variable.
inline constexpr std::uint64_t kMaxOtherBytes = std::uint64_t{1} << 24;
inline constexpr std::uint64_t kMaxAlignment = std::uint64_t{1} << 20;
/// The labels in all of a module's jump tables, counted once for each use.
inline constexpr std::uint64_t kMaxBranchTargets = std::uint64_t{1} << 18;
/// A longer chain of inlined calls loses those next to the innermost.
inline constexpr std::size_t kMaxLocations = 64;

}  // namespace warpglass::simt::ptx
