#include "simt/cuda/runtime/launches.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "simt/cuda/handover.h"
#include "simt/cuda/runtime/ending.h"
#include "simt/cuda/runtime/labels/torch_kernels.h"
#include "simt/cuda/runtime/registry.h"
#include "simt/estimate/rerun.h"
#include "simt/gpu/launch_limits.h"

namespace warpglass::simt::cuda {
namespace {

using PackedArguments = std::vector<std::byte>;

const RegisteredName& registered_kernel(const void* stub) {
  const auto found = registry().kernels.find(stub);
  if (found == registry().kernels.end()) reject(cudaErrorInvalidDeviceFunction, "the function is not a kernel");
  return found->second;
}

/// Running it would leave its outputs unwritten, without a word.
void refuse_if_compiled_out(const RegisteredModule& module, const LoadedKernel& kernel) {
  if (!module.cubin || !module.cubin->is_compiled_out(*kernel.function)) return;
  fail(
      ErrorKind::Unsupported,
      "kernel {} is not supported: the program has it only as machine code, and its PTX, which is for {}, does nothing",
      kernel.name(), kernel.module->parsed().target);
}

PackedArguments pack_arguments(const LoadedKernel& kernel, void** arguments) {
  PackedArguments packed(kernel.parameter_bytes());
  if (!packed.empty() && arguments == nullptr) reject(cudaErrorInvalidValue, "{} takes arguments", kernel.name());
  for (const KernelParameter& parameter : kernel.parameters()) {
    std::memcpy(&packed[parameter.offset], *arguments++, parameter.bytes);
  }
  return packed;
}

/// Turns the host's pointers to managed variables into the device's.
void redirect_to_device_copies(PackedArguments& packed) {
  for (std::size_t offset = 0; offset + sizeof(DeviceAddress) <= packed.size(); offset += sizeof(DeviceAddress)) {
    DeviceAddress address = 0;
    std::memcpy(&address, &packed[offset], sizeof(address));
    address = registry().device_address_of(pointer_to(address));
    std::memcpy(&packed[offset], &address, sizeof(address));
  }
}

/// See cooperative_groups.h.
void prepare_grid_barrier(InstrumentedGpu& gpu, const LoadedModule& module, bool cooperative) {
  if (const std::optional<LoadedVariable> barrier = module.variable("__wg_grid")) {
    const std::array<std::uint32_t, 2> state{cooperative ? 0U : 1U, 0};
    std::memcpy(gpu.memory().bytes(barrier->address, sizeof(state)).data(), state.data(), sizeof(state));
  }
  if (const std::optional<LoadedVariable> workspace = module.variable(kGridWorkspace)) {
    const std::array<DeviceAddress, 2> state{
        cooperative ? workspace->address + sizeof(DeviceAddress) : DeviceAddress{0}, 0};
    std::memcpy(gpu.memory().bytes(workspace->address, sizeof(state)).data(), state.data(), sizeof(state));
  }
}

cudaError_t code_of(const LaunchError& error) {
  if (error.cause() == LaunchError::Cause::Configuration) return cudaErrorInvalidConfiguration;
  return error.cause() == LaunchError::Cause::Registers ? cudaErrorLaunchOutOfResources : cudaErrorInvalidValue;
}

cudaError_t code_of(const Finding& fault) {
  if (fault.kind == "out-of-bounds" || fault.kind == "use-after-free") return cudaErrorIllegalAddress;
  if (fault.kind == "misaligned") return cudaErrorMisalignedAddress;
  return fault.kind.starts_with("assert") ? cudaErrorAssert : cudaErrorLaunchFailure;
}

void run_kernel(Runtime& runtime, LoadedKernel& kernel, const LaunchConfig& config, const PackedArguments& packed,
                StreamId stream) {
  static std::once_flag first_launch;
  std::call_once(first_launch, promise_hand_over);
  try {
    runtime.gpu.launch(kernel, config, packed, stream);
  } catch (const LaunchError& error) {
    throw ApiError{code_of(error), error.what()};
  } catch (const KernelError& error) {
    if (error.kind() != ErrorKind::Fault) throw;
    runtime.fault = code_of(error.finding());
  }
  runtime.hand_over_errors();
  if (runtime.tool && runtime.tool->ends_program()) end_program_for_tool();
}

std::uint32_t saturated(std::uint64_t value) {
  return static_cast<std::uint32_t>(std::min<std::uint64_t>(value, INT32_MAX));
}

}  // namespace

LoadedKernel& kernel_of(Runtime& runtime, const void* stub) { return registered_kernel(stub).kernel(runtime.gpu); }

std::uint32_t resident_blocks(const DeviceSpec& device, const LoadedKernel& kernel, std::uint64_t threads,
                              std::uint64_t dynamic_shared_bytes) {
  const std::uint32_t shared_bytes = kernel.static_shared_bytes() + saturated(dynamic_shared_bytes);
  const bool is_allowed = kernel.opted_in_shared_bytes == 0 ? shared_bytes <= device.shared_without_opt_in_kib * 1024
                                                            : dynamic_shared_bytes <= kernel.opted_in_shared_bytes;
  if (!is_allowed || threads == 0 || threads > device.max_threads_per_block) return 0;
  return occupancy(device, {saturated(threads), kernel.registers_per_thread(), shared_bytes, kernel.carveout_percent})
      .blocks_per_sm;
}

Work launch_work(Runtime& runtime, const void* stub, dim3 grid, dim3 block, void** arguments, std::size_t shared_bytes,
                 bool cooperative) {
  LoadedKernel& kernel = kernel_of(runtime, stub);
  refuse_if_compiled_out(*registered_kernel(stub).module, kernel);
  const LoadedModule& module = *kernel.module;
  const LaunchConfig config{{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, saturated(shared_bytes)};
  if (cooperative) {
    const DeviceSpec& device = runtime.gpu.spec();
    const std::uint64_t most =
        std::uint64_t{device.sm_count} * resident_blocks(device, kernel, config.block.volume(), shared_bytes);
    if (most > 0 && config.grid.volume() > most) {
      reject(cudaErrorCooperativeLaunchTooLarge, "{} has {} blocks, but only {} fit on the device at once",
             kernel.name(), config.grid.volume(), most);
    }
  }
  note_launcher(runtime, kernel);
  try {
    check_launch(runtime.gpu.spec(), kernel.program(), config, kernel.opted_in_shared_bytes, kernel.carveout_percent);
  } catch (const LaunchError& error) {
    throw ApiError{code_of(error), error.what()};
  }
  const auto packed = std::make_shared<PackedArguments>(pack_arguments(kernel, arguments));
  redirect_to_device_copies(*packed);
  Work work{.kind = Work::Kind::Kernel,
            .run =
                [&kernel, &module, config, cooperative, packed](Runtime& running, StreamId stream) {
                  prepare_grid_barrier(running.gpu, module, cooperative);
                  run_kernel(running, kernel, config, *packed, stream);
                },
            .may_wait = kernel.executable().waits_on_other_blocks,
            .name = "kernel " + kernel.name()};
  const exec::Executable& code = kernel.executable();
  const DeviceOptions& options = runtime.options.device;
  if (options.checks == Checks::All && options.mode != Mode::Forecast && !code.calls_runtime &&
      !estimate::is_steered_by_memory(code)) {
    work.find_touches = [&kernel, config, packed](Runtime& running) {
      return running.gpu.find_device_touches(kernel, config, *packed);
    };
  }
  return work;
}

}  // namespace warpglass::simt::cuda
