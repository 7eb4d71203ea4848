// The plain values that go into and come out of a simulated device.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "warpglass/error.h"

namespace warpglass::simt {

struct Dim3 {
  std::uint32_t x = 1, y = 1, z = 1;

  [[nodiscard]] std::uint64_t volume() const { return std::uint64_t{x} * y * z; }
  auto operator<=>(const Dim3&) const = default;
};

struct LaunchConfig {
  Dim3 grid;
  Dim3 block;
  std::uint32_t shared_bytes = 0;  ///< Dynamic shared memory.

  auto operator<=>(const LaunchConfig&) const = default;
};

enum class Mode {
  Functional,  ///< Values and exact counts.
  Sampled,     ///< Also time: simulated for launches that are new, estimated for repeats.
  Timed,       ///< Every launch is simulated cycle by cycle.
  Forecast,    ///< As Sampled, but large launches compute no values.
};

enum class Checks {
  Memory,  ///< Bounds and alignment, which are always checked.
  All,     ///< Also races, unwritten reads and misuse of barriers.
};

/// What a launch finds in the caches.
enum class CacheControl {
  None,  ///< Whatever earlier work left there.
  All,   ///< Nothing, as under Nsight Compute.
};

struct DeviceOptions {
  std::string device = "a100";             ///< A built-in name, or the path of a TOML file.
  std::map<std::string, std::string> set;  ///< Figures to change, such as {"sm_count", "56"}.
  Mode mode = Mode::Sampled;
  Checks checks = Checks::Memory;
  std::uint64_t max_instructions = 2'000'000'000;  ///< Warp instructions with no block finishing.
  int threads = 0;                                 ///< Host threads; 0 is all cores.
  /// Warp instructions that the checkers may spend on replaying each new shape of launch unoptimised.
  std::uint64_t replay_instructions = 250'000;
  CacheControl cache_control = CacheControl::None;
};

/// Where a launch's time comes from.
enum class Timing { None, Estimated, Simulated };

/// Figures under Nsight Compute's names, in bytes, nanoseconds, cycles and percent.
using Metrics = std::map<std::string, double, std::less<>>;

struct SourceLine {
  std::string file;
  int line = 0;

  auto operator<=>(const SourceLine&) const = default;
};

enum class Severity { Warning, Error };

/// A bug, or a likely one, in a simulated program.
struct Finding {
  std::string kind;  ///< "out-of-bounds", "misaligned", "hang", ...
  Severity severity = Severity::Error;
  std::string kernel;
  SourceLine where;
  Dim3 block{0, 0, 0};
  Dim3 thread{0, 0, 0};
  std::string message;
  std::optional<SourceLine> other;  ///< The second access of a race.
  std::uint64_t count = 1;          ///< Repeats fold into the first.
};

/// Thrown by a launch that could not finish.
class KernelError : public Error {
 public:
  KernelError(ErrorKind kind, Finding finding);
  [[nodiscard]] const Finding& finding() const { return finding_; }

 private:
  Finding finding_;
};

/// One instruction, as one warp executed it. The views last until the observer returns.
struct WarpInstruction {
  Dim3 block;
  std::uint32_t warp = 0;   ///< Its index within the block.
  std::uint32_t lanes = 0;  ///< Bit i is set if lane i executed it.
  std::string_view text;    ///< The lowered instruction.
  std::string_view file;
  int line = 0;
  std::span<const std::uint64_t> addresses;  ///< One per lane if it accesses memory, else empty.
};

using WarpObserver = std::function<void(const WarpInstruction&)>;

}  // namespace warpglass::simt
