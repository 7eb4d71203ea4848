#include "simt/cuda/runtime/lazy_module.h"

#include "simt/cuda/compiler/register_cap.h"
#include "simt/cuda/runtime/registry.h"

namespace warpglass::simt::cuda {
namespace {

/// Valid until the next call. Only the latest text is kept: PyTorch's come to 1.3 GB, and one unpacks in milliseconds.
std::string_view unpacked_text(const FatBinary::Entry& ptx) {
  static auto* const latest = new std::pair<const char*, std::string>;  // Outlives the program's destructors.
  if (latest->first != ptx.payload.data()) *latest = {ptx.payload.data(), ptx.unpack()};
  return latest->second.c_str();
}

}  // namespace

LazyModule::LazyModule(const FatBinary::Entry& ptx) : ptx_(ptx), outline_(unpacked_text(ptx)) {}

LoadedModule& LazyModule::part_with(Gpu& gpu, const std::string& symbol, const Cubin& cubin,
                                    std::string_view module_name) {
  LoadedModule*& part = parts_[symbol];
  if (part != nullptr) return *part;
  const auto load = [&](std::string text) {
    text = cubin.with_register_counts(with_register_cap(std::move(text), ptx_.register_cap()));
    return &gpu.load(with_grid_workspace(text), module_name, {}, &variables_);
  };
  const std::string_view text = unpacked_text(ptx_);
  if (std::optional<std::string> excerpt = outline_.excerpt(text, symbol)) return *(part = load(std::move(*excerpt)));
  if (whole_ == nullptr) whole_ = load(std::string(text));
  return *(part = whole_);
}

}  // namespace warpglass::simt::cuda
