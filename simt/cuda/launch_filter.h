// Choosing launches, and naming their kernels, as NVIDIA's tools do.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "simt/cuda/process.h"

namespace warpglass::simt::cuda {

/// As in "scale", "void ns::scale<float>(const float *, int)" and "_ZN2ns5scaleIfEEvPKT_i".
enum class NameBase { Function, Demangled, Mangled };

std::string name_as(NameBase base, const std::string& mangled_name);

/// `wanted` is a whole name, "regex:" and what to search for, or empty for any. Throws ErrorKind::Input for a bad
/// expression.
std::function<bool(const std::string&)> name_matcher(const std::string& wanted);

/// Which launches to profile, by Nsight Compute's rules. Each process counts its own.
struct LaunchChoice {
  std::string kernel;  ///< For name_matcher.
  NameBase name_base = NameBase::Function;
  std::uint64_t invocation = 0;  ///< Of each kernel, from 1. 0 for any.
  std::uint64_t skip_before_match = 0;
  std::uint64_t skip = 0;  ///< Of those that match.
  std::uint64_t count = ~std::uint64_t{0};
  bool from_start = true;  ///< Or else from cudaProfilerStart.
  Words ranges_included;   ///< NVTX's, as "outer/inner". Empty for any launch.
  Words ranges_excluded;
  bool ends_program = false;  ///< After `count` launches.
};

/// Is asked about each launch of a process in turn.
class LaunchFilter {
 public:
  explicit LaunchFilter(LaunchChoice choice);

  /// `range` is the launch's open NVTX ranges, as in Label.
  bool chooses(const std::string& mangled_name, const std::string& range);
  [[nodiscard]] bool ends_program() const { return choice_.ends_program && choice_.count == 0; }

  bool is_started;

 private:
  LaunchChoice choice_;  // Counts down.
  std::function<bool(const std::string&)> matches_;
  std::map<std::string, std::uint64_t> invocations_;
};

}  // namespace warpglass::simt::cuda
