#include "workloads/training/requirements.h"

#include <unistd.h>

#include <algorithm>

#include "simt/base/error.h"
#include "simt/instruments/instrumented_gpu.h"
#include "simt/instruments/profile/format.h"
#include "simt/instruments/step/step_profile.h"

namespace warpglass::workloads {
namespace {

/// In bytes, and none too high.
struct MemoryNeed {
  double weights = 0;  ///< The gradients need as much again.
  double optimizer = 0;
  double activations = 0;

  [[nodiscard]] double fixed() const { return 2 * weights + optimizer; }
  [[nodiscard]] double total() const { return fixed() + activations; }
};

std::optional<MemoryNeed> need_of(const Settings& settings, const Dataset& data) {
  if (!settings.gpt2 && settings.workload->footprint == nullptr) return std::nullopt;
  const Footprint footprint =
      settings.gpt2 ? gpt2_footprint(*settings.gpt2, settings.context) : settings.workload->footprint(data);
  const double weights = sizeof(float) * footprint.parameters;
  const double moments = settings.optimizer != "sgd" ? 2 : settings.momentum != 0 ? 1 : 0;
  const auto batch = static_cast<std::size_t>(std::min(settings.batch, data.train.count()));
  const std::size_t value_bytes = size_of(settings.narrow_type().value_or(DType::Float32));
  return MemoryNeed{weights, moments * weights, footprint.activations * static_cast<double>(batch * value_bytes)};
}

std::string bytes_text(double bytes) { return simt::format_bytes(static_cast<std::uint64_t>(std::min(bytes, 0x1p63))); }

void check_fits(const Settings& settings, const MemoryNeed& need, double capacity, const std::string& owner) {
  if (need.total() <= capacity) return;
  const std::string smaller = settings.context > 0 ? "--batch or --context" : "--batch";
  fail(ErrorKind::Limit,
       "{} needs at least {}, and {} has {}\nThat is {} for the weights, as much for their gradients, {} for the state "
       "of {}, and {} for the activations of a batch of {}. {}",
       settings.model_name(), bytes_text(need.total()), owner, bytes_text(capacity), bytes_text(need.weights),
       bytes_text(need.optimizer), settings.optimizer, bytes_text(need.activations), settings.batch,
       need.fixed() < capacity       ? fmt::format("A smaller {} needs less.", smaller)
       : 2 * need.weights < capacity ? "--optimizer sgd keeps no state."
                                     : "No batch or optimizer makes it fit.");
}

}  // namespace

void check_precision(const Settings& settings, const Backend& backend) {
  if (settings.precision == "fp32") return;
  const std::optional<simt::Device> device = backend.device();
  if (!device) {
    if (settings.narrow_type()) return;
    fail(ErrorKind::Input, "--precision tf32 needs the tensor cores of the simt backend, and {} has none",
         backend.name());
  }
  const simt::DeviceSpec& spec = device->gpu().spec();
  const bool is_fp16 = settings.precision == "fp16";
  if (is_fp16 && device->gpu().options().mode == simt::Mode::Forecast) {
    fail(ErrorKind::Input,
         "--mode forecast cannot tell whether a step in fp16 overflows, and so whether it is skipped; use bf16");
  }
  if (has_tensor_cores(spec, !is_fp16)) return;
  fail(ErrorKind::Input, "--precision {} needs the tensor cores of compute capability {}, and {} has {}{}",
       settings.precision, is_fp16 ? "7.0" : "8.0", spec.name, spec.compute_capability,
       has_tensor_cores(spec, false) ? "; fp16 works there" : "");
}

void check_memory(const Settings& settings, const Dataset& data, const Backend& backend) {
  const std::optional<MemoryNeed> need = need_of(settings, data);
  if (!need) return;
  const std::optional<simt::Device> device = backend.device();
  if (device) {
    const simt::DeviceSpec& spec = device->gpu().spec();
    check_fits(settings, *need, 0x1p20 * spec.memory_mib, spec.name);
    if (device->gpu().options().mode == simt::Mode::Forecast) return;
  }
  const double host = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  if (host > 0)
    check_fits(settings, *need, host, device ? "this computer, which holds the device's memory," : "this computer");
}

}  // namespace warpglass::workloads
