// Compiling, loading and launching the user's own kernels.
#include <boost/core/demangle.hpp>

#include "simt/base/error.h"
#include "simt/base/files.h"
#include "simt/cuda/compiler/nvcc_flags.h"
#include "simt/ptx/names.h"
#include "tensor/device/launcher.h"
#include "tools/python/native/bindings.h"

namespace warpglass::python {
namespace {

/// PTX on a device, which it keeps alive.
struct Loaded {
  Backend backend;
  simt::LoadedModule* module;
};

using Sizes = std::array<std::uint32_t, 3>;
using DeclaredParameter = std::tuple<std::string, std::string_view, std::uint64_t, bool>;
using DeclaredKernel = std::tuple<std::string, std::string, std::string, std::vector<DeclaredParameter>>;

/// The PTX; LLVM's IR, whose debug information has the names and types that PTX lacks; the compiler's warnings; and the
/// compute capability that it was compiled for.
nb::tuple compile(std::string_view source, std::string_view name, const std::vector<std::string>& flags) {
  const auto [ptx, ir, warnings, capability] = [&] {
    const GilReleasingLock lock;
    simt::cuda::Compiler compiler(simt::cuda::options_for_text(name, flags));
    const simt::cuda::Product product = compiler.ptx_of_text(source, name);
    return std::array{read_file(product.file), read_file(compiler.ir_of_text(source, name).file), product.warnings,
                      compiler.options().compute_capability};
  }();
  return nb::make_tuple(to_text(ptx), to_text(ir), to_text(warnings), capability);
}

Loaded load(const Backend& backend, std::string_view ptx, const std::string& name, const std::string& source) {
  simt::LoadedModule& module = gpu_of(backend).load(ptx, name);
  module.add_source(name, source);
  return {backend, &module};
}

/// Each kernel's name in the PTX and in the source, its demangled signature, and its parameters.
std::vector<DeclaredKernel> declared_kernels(std::string_view ptx, std::string_view name) {
  std::vector<DeclaredKernel> kernels;
  const simt::ptx::Module module = simt::ptx::parse(ptx, name);
  for (const simt::ptx::Function& function : module.functions) {
    if (!function.is_kernel || !function.is_defined) continue;
    std::vector<DeclaredParameter> parameters;
    for (const simt::ptx::Operand& operand : function.parameters) {
      if (operand.kind != simt::ptx::Operand::Kind::Variable)
        fail(ErrorKind::Compile, "{}:{}: a kernel's parameters must be .param", name, function.ptx_line);
      const simt::ptx::Variable& variable = function.variables[operand.index];
      parameters.emplace_back(variable.name, simt::to_string(variable.type), variable.bytes, variable.is_array);
    }
    kernels.emplace_back(function.name, simt::ptx::source_name(function.name),
                         boost::core::demangle(function.name.c_str()), parameters);
  }
  return kernels;
}

std::vector<std::byte> packed(const simt::LoadedKernel& kernel, const std::vector<nb::bytes>& arguments) {
  const auto fits = [](const nb::bytes& argument, const auto& place) { return argument.size() == place.bytes; };
  if (!std::ranges::equal(arguments, kernel.parameters(), fits))
    fail(ErrorKind::Input, "the arguments do not match the parameters of {}", kernel.name());
  std::vector<std::byte> bytes(kernel.parameter_bytes());
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    std::copy_n(static_cast<const std::byte*>(arguments[i].data()), arguments[i].size(),
                bytes.begin() + kernel.parameters()[i].offset);
  }
  return bytes;
}

nb::tuple launch(const Loaded& loaded, std::string_view name, const Sizes& grid, const Sizes& block,
                 std::uint32_t shared_bytes, const std::vector<nb::bytes>& arguments) {
  const simt::LaunchResult result = [&] {
    const GilReleasingLock lock;
    simt::InstrumentedGpu& gpu = gpu_of(loaded.backend);
    simt::LoadedKernel& kernel = loaded.module->kernel(name);
    kernel.opted_in_shared_bytes = shared_bytes;
    const Labelled labelled(gpu);
    const simt::LaunchRecord record = gpu.launch(
        kernel, {{grid[0], grid[1], grid[2]}, {block[0], block[1], block[2]}, shared_bytes}, packed(kernel, arguments));
    return simt::LaunchResult{record.timing, metrics_of(record, gpu.spec()), gpu.last_findings()};
  }();
  nb::list findings;
  for (const simt::Finding& finding : result.findings) findings.append(to_dict(finding));
  return nb::make_tuple(result.timing, result.metrics, findings);
}

void upload(const Backend& backend, std::uint64_t address, const Bytes& bytes) {
  const Labelled labelled(gpu_of(backend));
  gpu_of(backend).copy_to_device(address, span_of(bytes));
}

void download(const Backend& backend, std::uint64_t address, const WritableBytes& bytes) {
  simt::InstrumentedGpu& gpu = gpu_of(backend);
  const Labelled labelled(gpu);
  gpu.copy_to_host(std::as_writable_bytes(std::span(bytes.data(), bytes.size())), address);
  if (const auto finding = gpu.check_copy_to_host(address, bytes.size()); finding && finding->kind == "not-computed") {
    gpu.run().add(*finding);
    note_findings({&*finding, 1});
  }
  gpu.timeline().set_host_time(gpu.timeline().end_of(simt::kDefaultStream));
}

}  // namespace

void bind_kernels(nb::module_& module) {
  nb::enum_<simt::Timing>(module, "Timing")
      .value("none", simt::Timing::None)
      .value("estimated", simt::Timing::Estimated)
      .value("simulated", simt::Timing::Simulated);
  nb::class_<Loaded>(module, "Loaded").def("launch", launch);
  module.def("compile", compile);
  module.def("declared_kernels", declared_kernels, kReleaseGil);
  module.def("load", load, kReleaseGil);
  module.def(
      "allocate", [](const Backend& on, std::uint64_t bytes) { return gpu_of(on).memory().allocate(bytes).value; },
      kKeepGil);
  module.def("free", [](const Backend& on, std::uint64_t address) { gpu_of(on).memory().free(address); }, kKeepGil);
  module.def("take_finding", [] {
    const std::optional<simt::Finding> finding = take_finding();
    return finding ? std::optional(to_dict(*finding)) : std::nullopt;
  });
  module.def("upload", upload, kReleaseGil);
  module.def("download", download, kReleaseGil);
}

}  // namespace warpglass::python
