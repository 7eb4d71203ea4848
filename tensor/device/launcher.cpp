#include "tensor/device/launcher.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <stdexcept>

#include "kernels/embedded.h"

namespace warpglass {
namespace {

thread_local std::optional<simt::Finding> untaken_finding;

std::string source_text(DType dtype) { return std::string(info_of(dtype).kernel_type); }
std::string source_text(int number) { return std::to_string(number); }
std::string source_text(const std::string& text) { return text; }
std::string source_text(auto op) { return std::string(info_of(op).type); }

/// As a module knows it, and a run shows it.
std::string source_name(const KernelId& kernel) {
  if (kernel.template_arguments.empty()) return std::string(kernel.name);
  std::vector<std::string> texts;
  texts.reserve(kernel.template_arguments.size());
  for (const TemplateArgument& argument : kernel.template_arguments)
    texts.push_back(std::visit([](const auto& value) { return source_text(value); }, argument));
  return fmt::format("{}<{}>", kernel.name, fmt::join(texts, ", "));
}

}  // namespace

void note_findings(std::span<const simt::Finding> findings) {
  if (!untaken_finding && !findings.empty()) untaken_finding = findings.front();
}

std::optional<simt::Finding> take_finding() { return std::exchange(untaken_finding, std::nullopt); }

simt::LoadedKernel& Launcher::find(const KernelId& kernel) {
  simt::LoadedKernel*& loaded = kernels_[kernel];
  if (loaded != nullptr) return *loaded;
  simt::LoadedModule*& module = modules_[kernel.file];
  if (module == nullptr) {
    const std::string file = std::string(kernel.file) + ".ptx";
    module = &gpu_->load(std::ranges::find(kernels::embedded_ptx(), file, &EmbeddedFile::name)->text, file);
    for (const auto& [name, text] : kernels::embedded_sources()) module->add_source(std::string(name), text);
  }
  loaded = &module->kernel(source_name(kernel));
  loaded->is_of_framework = true;
  return *loaded;
}

const simt::LoadedKernel& Launcher::launch(const KernelId& kernel, const simt::LaunchConfig& config,
                                           std::initializer_list<std::span<const std::byte>> arguments) {
  simt::LoadedKernel& loaded = find(kernel);
  const auto fits = [](const auto& argument, const simt::KernelParameter& place) {
    return argument.size() == place.bytes;
  };
  if (!std::ranges::equal(arguments, loaded.parameters(), fits)) {
    throw std::logic_error("the arguments do not match the parameters of " + loaded.name());
  }
  std::vector<std::byte> packed(loaded.parameter_bytes());
  for (std::size_t i = 0; const std::span<const std::byte> argument : arguments) {
    std::ranges::copy(argument, packed.begin() + loaded.parameters()[i++].offset);
  }
  loaded.opted_in_shared_bytes = config.shared_bytes;  // As cudaFuncSetAttribute does, to go past 48 KiB.
  const Labelled labelled(*gpu_);
  gpu_->launch(loaded, config, packed);
  note_findings(gpu_->last_findings());
  return loaded;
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
