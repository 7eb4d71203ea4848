#include "tensor/device/launcher.h"

#include <algorithm>
#include <stdexcept>

#include "kernels/embedded.h"

namespace warpglass {
namespace {

thread_local std::optional<simt::Finding> untaken_finding;

}  // namespace

void note_findings(std::span<const simt::Finding> findings) {
  if (!untaken_finding && !findings.empty()) untaken_finding = findings.front();
}

std::optional<simt::Finding> take_finding() { return std::exchange(untaken_finding, std::nullopt); }

simt::LoadedKernel& Launcher::find(const KernelName& kernel) {
  simt::LoadedKernel*& loaded = kernels_[kernel.name];
  if (loaded != nullptr) return *loaded;
  simt::LoadedModule*& module = modules_[kernel.file];
  if (module == nullptr) {
    const std::string file = std::string(kernel.file) + ".ptx";
    module = &gpu_->load(std::ranges::find(kernels::embedded_ptx(), file, &EmbeddedFile::name)->text, file);
    for (const auto& [name, text] : kernels::embedded_sources()) module->add_source(std::string(name), text);
  }
  loaded = &module->kernel(kernel.name);
  return *loaded;
}

void Launcher::launch(const KernelName& kernel, const simt::LaunchConfig& config,
                      std::initializer_list<std::span<const std::byte>> arguments) {
  simt::LoadedKernel& loaded = find(kernel);
  const auto fits = [](const auto& argument, const simt::KernelParameter& place) {
    return argument.size() == place.bytes;
  };
  if (!std::ranges::equal(arguments, loaded.parameters(), fits)) {
    throw std::logic_error("the arguments do not match the parameters of " + kernel.name);
  }
  std::vector<std::byte> packed(loaded.parameter_bytes());
  for (std::size_t i = 0; const std::span<const std::byte> argument : arguments) {
    std::ranges::copy(argument, packed.begin() + loaded.parameters()[i++].offset);
  }
  const Labelled labelled(*gpu_);
  gpu_->launch(loaded, config, packed);
  note_findings(gpu_->last_findings());
}

simt::LaunchConfig thread_each(std::int64_t count) {
  return {{divided_up(count, kBlockSize)}, {std::min(divided_up(count, kWarpSize) * kWarpSize, kBlockSize)}};
}

simt::LaunchConfig warp_each(std::int64_t count) {
  constexpr std::int64_t kWarps = 4;
  return {{divided_up(count, kWarps)}, {kWarpSize, narrow(std::min(count, kWarps))}};
}

bool lines_start_on_quads(const TensorData& data, int dim) {
  for (int other = 0; other < data.rank(); ++other) {
    if (other != dim && data.shape()[other] > 1 && data.strides()[other] % 4 != 0) return false;
  }
  return data.strides()[dim] == 1 && data.offset() % 4 == 0;
}

}  // namespace warpglass
