// Devices and their runs. Python holds a device by its `simt` backend.
#include "simt/arch/device_file.h"
#include "simt/arch/keys.h"
#include "simt/base/error.h"
#include "simt/cuda/handover.h"
#include "simt/instruments/options.h"
#include "simt/instruments/profile/summary.h"
#include "simt/instruments/report/page.h"
#include "simt/instruments/trace/trace.h"
#include "simt/instruments/trace/trace_recorder.h"
#include "tensor/backend/stopping.h"
#include "tools/python/native/bindings.h"

namespace warpglass::python {
namespace {

using Texts = std::map<std::string, std::string>;

thread_local std::string kernel_output;

/// `given` holds options as the command line spells them.
Backend open_device(const Texts& given, const Texts& figures, const Texts& kernels, bool from_environment) {
  simt::SimulationOptions options{.device = {.set = figures, .checks = simt::Checks::All}};
  if (from_environment) options = simt::options_from_environment(options);
  for (const simt::SimulationOption& option : simt::simulation_options()) {
    const auto text = given.find(std::string(option.name));
    if (text != given.end()) option.read(options, option.name, text->second);
  }
  const simt::Device device(options.device);
  device.gpu().share_interrupt(stop_requested);
  device.gpu().print = [](std::string_view text) { kernel_output += text; };
  return simt_backend(device, kernels);
}

/// Returns what the device has done so far, and gives it to `warpglass run` if that is there. Its caches stay as they
/// are.
simt::Run restart_run(const Backend& backend) {
  simt::InstrumentedGpu& gpu = gpu_of(backend);
  gpu.timeline() = {};
  simt::Run finished = gpu.restart_run();
  simt::cuda::hand_over_part(finished, gpu.options());
  return finished;
}

std::vector<std::string_view> device_key_names() {
  std::vector<std::string_view> names;
  for (const simt::DeviceKey& key : simt::device_keys()) names.push_back(key.name);
  return names;
}

}  // namespace

simt::InstrumentedGpu& gpu_of(const Backend& backend) {
  const std::optional<simt::Device> device = backend.device();
  if (!device) fail(ErrorKind::Input, "the {} backend has no device", backend.name());
  return device->gpu();
}

void bind_devices(nb::module_& module) {
  nb::class_<simt::Run>(module, "Run")
      .def(
          "json", [](const simt::Run& run) { return simt::to_json_text(run); }, kReleaseGil)
      .def(
          "summary", [](const simt::Run& run) { return simt::summary_text(run); }, kReleaseGil)
      .def("trace", simt::trace_text, kReleaseGil);
  module.def("open_device", open_device, kReleaseGil);
  module.def("is_gathered", simt::cuda::is_gathered);
  module.def("device_names", simt::built_in_device_names);
  module.def("device_keys", device_key_names);
  module.def("empty_run", [](const Backend& on) { return simt::Run(gpu_of(on).spec(), gpu_of(on).options().mode); });
  module.def("run_so_far", [](const Backend& on) { return gpu_of(on).run(); }, kReleaseGil);
  module.def("launch_count", [](const Backend& on) { return gpu_of(on).run().totals().launches; }, kKeepGil);
  module.def("restart_run", restart_run, kReleaseGil);
  module.def(
      "record_detail", [](const Backend& on) { gpu_of(on).record_detail(simt::options_from_environment().step); },
      kReleaseGil);
  module.def(
      "record_trace", [](const Backend& on) { gpu_of(on).add_instrument(simt::trace_recorder(gpu_of(on).run(), {})); },
      kReleaseGil);
  module.def("page", [](std::string_view run) { return simt::page_html_from_text(run); }, kReleaseGil);
  module.def("flush_caches", [](const Backend& on) { gpu_of(on).flush_caches(); }, kReleaseGil);
  module.def("take_output", [] { return to_text(std::exchange(kernel_output, {})); });
}

}  // namespace warpglass::python
