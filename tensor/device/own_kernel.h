// A user's .cu file, standing in for the float32 kernels of map, zip, reduce or matmul. docs/lessons.md has the
// signatures.
#pragma once

#include <span>

#include "simt/base/embedded.h"
#include "tensor/backend/op_table.h"
#include "tensor/device/shape_functions.h"

namespace warpglass {

/// The text of kernels/portable.h and kernels/ops.h.
std::span<const EmbeddedFile> op_headers();

/// Whether a choice of variant is the name of such a file.
bool names_own_kernel(std::string_view variant);

/// `op` is "map", "zip", "reduce" or "matmul". The file is compiled with our ops, for each of them.
std::string compile_own_kernel(std::string_view op, const std::string& file,
                               const std::vector<std::string>& flags = {});

/// One launch, but for its arrays.
struct OwnCall {
  std::string_view op;
  std::string_view function;        ///< "relu"; empty for a matmul.
  std::vector<std::int64_t> sizes;  ///< The kernel's int arguments.

  [[nodiscard]] std::string kernel() const;
  /// Those of the sizes that grid_for and block_for get.
  [[nodiscard]] std::vector<std::int64_t> extents() const;
  auto operator<=>(const OwnCall&) const = default;
};

class OwnKernel {
 public:
  OwnKernel(const simt::Device& device, const std::string& ptx, const std::string& file);

  /// The result's address comes first.
  void launch(const OwnCall& call, const std::vector<std::uint64_t>& arrays);
  /// How often each has been launched.
  [[nodiscard]] const std::map<OwnCall, std::uint64_t>& calls() const { return calls_; }

 private:
  simt::Device device_;
  simt::Module module_;
  ShapeFunctions shapes_;
  std::map<std::string_view, simt::Kernel> kernels_;  ///< By function.
  std::map<OwnCall, std::uint64_t> calls_;
};

}  // namespace warpglass
