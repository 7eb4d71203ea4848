#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/test/unit_test.hpp>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "simt/base/files.h"
#include "warpglass/simt.h"

namespace warpglass::testing {

inline constexpr std::array kAllModes{simt::Mode::Functional, simt::Mode::Timed};

/// A kernel `k(out, in)` around some lines of PTX. It has the registers %p, %h, %r, %rd, %f and %fd, 64 of each; its
/// arguments are in %out and %in, and its thread's index in %t. `body` starts on line 2.
inline std::string ptx_kernel(std::string_view body) {
  return fmt::format(
      ".version 8.0 .target sm_80 .address_size 64 .visible .entry k(.param .u64 out, .param .u64 in) {{ "
      ".reg .pred %p<64>; .reg .b16 %h<64>; .reg .b32 %r<64>, %t; .reg .b64 %rd<64>, %out, %in; .reg .f32 %f<64>; "
      ".reg .f64 %fd<64>; ld.param.u64 %out, [out]; ld.param.u64 %in, [in]; mov.u32 %t, %tid.x;\n{}\nret; }}\n",
      body);
}

/// A .cu file under tests/, compiled once.
class CudaFile {
 public:
  explicit CudaFile(const std::string& path, const std::vector<std::string>& flags = {})
      : source_(read_file(TESTS_DIR "/" + path)), ptx_(simt::compile_cuda(source_, "test.cu", flags)) {}

  [[nodiscard]] const std::string& ptx() const { return ptx_; }

  /// The number of the line that holds this text.
  [[nodiscard]] int line_of(std::string_view text) const {
    const std::size_t position = source_.find(text);
    BOOST_REQUIRE_MESSAGE(position != std::string::npos, text);
    return 1 + static_cast<int>(std::ranges::count(std::string_view(source_).substr(0, position), '\n'));
  }

 private:
  std::string source_;
  std::string ptx_;
};

class TestGpu : public simt::Device {
 public:
  explicit TestGpu(simt::Mode mode = simt::Mode::Timed, std::map<std::string, std::string> set = {},
                   std::string name = "tiny")
      : Device({.device = std::move(name), .set = std::move(set), .mode = mode}) {}
  explicit TestGpu(const simt::DeviceOptions& options) : Device(options) {}

  simt::Metrics run(const CudaFile& file, std::string_view kernel, const simt::LaunchConfig& config,
                    const std::vector<simt::Argument>& arguments) {
    const auto module =
        modules_.contains(&file) ? modules_.find(&file) : modules_.emplace(&file, load_ptx(file.ptx())).first;
    return launch(module->second.kernel(kernel), config, arguments).metrics;
  }

  /// Runs the body of a `ptx_kernel`.
  simt::Metrics run(std::string_view body, const simt::LaunchConfig& config = {}) const {
    return launch(load_ptx(ptx_kernel(body), "k.ptx").kernel("k"), config, {out, in}).metrics;
  }

  simt::Buffer out = allocate(1 << 16);
  simt::Buffer in = allocate(1 << 16);

 private:
  std::map<const CudaFile*, simt::Module> modules_;
};

inline simt::LaunchConfig blocks_of(std::uint32_t blocks, std::uint32_t threads, std::uint32_t shared_bytes = 0) {
  return {.grid = {blocks}, .block = {threads}, .shared_bytes = shared_bytes};
}

/// The finding that `action` must end with.
template <class Action>
simt::Finding fault_of(Action action) {
  try {
    action();
  } catch (const simt::KernelError& error) {
    return error.finding();
  }
  BOOST_FAIL("the kernel ran to its end");
  return {};
}

}  // namespace warpglass::testing
