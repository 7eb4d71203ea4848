#include "simt/cuda/runtime/lazy_module.h"

#include <cstring>

#include "simt/cuda/compiler/assembler_options.h"
#include "simt/cuda/runtime/registry.h"

namespace warpglass::simt::cuda {
namespace {

/// Only the latest module's text is kept: PyTorch's come to 1.3 GB, and one unpacks in milliseconds.
struct LatestText {
  const LazyModule* module = nullptr;
  std::string text;

  std::string_view replace(const LazyModule* next, const FatBinary::Entry& ptx) {
    *this = {next, ptx.unpack()};
    text.resize(std::strlen(text.c_str()));  // It is padded.
    return text;
  }
};

LatestText& latest_text() {
  static auto* const latest = new LatestText;  // Outlives the program's destructors.
  return *latest;
}

}  // namespace

LazyModule::LazyModule(const FatBinary::Entry& ptx) : ptx_(ptx), outline_(latest_text().replace(this, ptx)) {}

LoadedModule& LazyModule::part_with(Gpu& gpu, const std::string& symbol, const Cubin& cubin,
                                    std::string_view module_name) {
  LoadedModule*& part = parts_[symbol];
  if (part != nullptr) return *part;
  const auto load = [&](std::string text) {
    text = cubin.with_register_counts(with_register_cap(std::move(text), ptx_.register_cap()));
    return &gpu.load(with_grid_workspace(text), module_name, {}, &variables_);
  };
  const std::string_view text = latest_text().module == this ? latest_text().text : latest_text().replace(this, ptx_);
  if (std::optional<std::string> excerpt = outline_.excerpt(text, symbol)) return *(part = load(std::move(*excerpt)));
  if (whole_ == nullptr) whole_ = load(std::string(text));
  return *(part = whole_);
}

}  // namespace warpglass::simt::cuda
