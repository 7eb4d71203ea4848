// Loads the kernels of kernels/, and launches them with the current label.
#pragma once

#include <bit>
#include <map>
#include <optional>
#include <variant>

#include "kernels/arguments.h"
#include "simt/base/units.h"
#include "simt/instruments/instrumented_gpu.h"
#include "tensor/backend/labels.h"
#include "tensor/backend/op_table.h"
#include "tensor/storage/shape.h"
#include "tensor/storage/storage.h"

namespace warpglass {

/// Gives the device this thread's label for as long as it lives.
struct Labelled : Scope {
  explicit Labelled(simt::InstrumentedGpu& gpu) : Scope(set_for_now(gpu.label, current_label())) {}
};

/// Keeps the first finding of this thread's ops, such as a read of an `empty` tensor, until it is taken. Their runs
/// have them all, but Python also warns where no run is looked at.
void note_findings(std::span<const simt::Finding> findings);
std::optional<simt::Finding> take_finding();

using TemplateArgument = std::variant<DType, MapOp, ZipOp, ReduceOp, int, std::string>;

/// {"map", "tensor_map_strided", {DType::Float32, MapOp::Relu}} is tensor_map_strided<float, op::Relu> of
/// kernels/map.cu.
struct KernelId {
  std::string_view file;
  std::string_view name;
  std::vector<TemplateArgument> template_arguments{};

  auto operator<=>(const KernelId&) const = default;
};

class Launcher {
 public:
  explicit Launcher(simt::InstrumentedGpu& gpu) : gpu_(&gpu) {}

  /// Each argument is the bytes of one parameter. Returns the kernel that ran.
  const simt::LoadedKernel& launch(const KernelId& kernel, const simt::LaunchConfig& config,
                                   std::initializer_list<std::span<const std::byte>> arguments);

 private:
  simt::LoadedKernel& find(const KernelId& kernel);

  simt::InstrumentedGpu* gpu_;
  std::map<std::string_view, simt::LoadedModule*> modules_;
  std::map<KernelId, simt::LoadedKernel*> kernels_;
};

using simt::kWarpSize;
inline constexpr unsigned kBlockSize = 256;

/// Every length, stride and count on a device fits, since no tensor there reaches 2^31 elements.
inline unsigned narrow(std::int64_t value) { return static_cast<unsigned>(value); }
inline unsigned divided_up(std::int64_t count, std::int64_t each) { return narrow(simt::ceil_div(count, each)); }
inline kernels::Divisor divisor(std::int64_t value) { return kernels::Divisor(narrow(value)); }
inline unsigned count_of(const TensorData& x) { return narrow(x.size()); }
inline unsigned columns_of(const TensorData& x) { return narrow(x.size(-1)); }
inline unsigned rows_of(const TensorData& x) { return count_of(x) / columns_of(x); }

/// A thread for each of `count` things, in as few warps as hold them.
simt::LaunchConfig thread_each(std::int64_t count);
/// A warp for each: threadIdx.y picks the thing.
simt::LaunchConfig warp_each(std::int64_t count);

/// Of the first element. The library's own kernels write only to their results, so this does not expose the storage.
inline std::uint64_t address_of(const TensorData& data) {
  return data.storage()->device_address().value() + data.offset() * size_of(data.dtype());
}

/// For a field of a kernel's argument. The host never follows it.
template <class T>
T* device_pointer(const TensorData& data) {
  return std::bit_cast<T*>(address_of(data));
}

/// `walk` is collapsed, and has at most kernels::kMaxRank dimensions.
template <std::size_t N>
kernels::Layout<N> layout_of(const Walk<N>& walk) {
  const std::int64_t count = element_count(walk.shape);
  kernels::Layout<N> layout{.count = narrow(count), .inner_rank = static_cast<int>(walk.shape.size()) - 1};
  for (int dim = 0; dim < layout.inner_rank; ++dim) {
    layout.inner_length[dim] = divisor(walk.shape[layout.inner_rank - dim]);
    for (std::size_t i = 0; i < N; ++i) layout.inner_stride[dim][i] = narrow(walk.strides[i][layout.inner_rank - dim]);
  }
  for (std::size_t i = 0; i < N; ++i) layout.outer_stride[i] = narrow(walk.strides[i][0]);
  return layout;
}

/// Whether every line along `dim` is dense and starts on a multiple of four elements.
bool lines_start_on_quads(const TensorData& data, int dim);

}  // namespace warpglass
