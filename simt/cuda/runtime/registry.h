// The PTX, kernels and variables that compilers register before main begins. A module is loaded when it is first used.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "simt/cuda/compiler/ptx_linking.h"
#include "simt/cuda/runtime/cubin.h"
#include "simt/cuda/runtime/lazy_module.h"
#include "simt/instruments/instrumented_gpu.h"

namespace warpglass::simt::cuda {

/// A variable of modules from nvcc that sync their grid: the address of the barrier's state, and then that state.
inline constexpr std::string_view kGridWorkspace = "__wg_grid_workspace";

/// Nvcc's grid barrier finds its state at an address that the driver leaves in two special registers. Here each launch
/// leaves it in a variable.
std::string with_grid_workspace(std::string_view original);

/// The PTX of an image, which is plain text or a fat binary. Throws ErrorKind::Unsupported if it has only machine code.
std::string ptx_in(const char* image, const DeviceSpec& device);

/// What a fat binary's machine code for the device says of its kernels. Any other image says nothing.
Cubin cubin_in(const char* image, const DeviceSpec& device);

struct RegisteredModule {
  const char* contents = nullptr;
  bool is_relocatable = false;
  std::string name = "program.ptx";  ///< Stands for its source if the PTX has no lines.
  LoadedModule* loaded = nullptr;
  Renames renames;                 ///< If it has been linked with others.
  std::optional<LazyModule> lazy;  ///< In place of `loaded`, for a large fat binary.
  std::optional<Cubin> cubin;      ///< Read when the module is first used.
  bool is_unregistered = false;

  LoadedModule& load(InstrumentedGpu& gpu);
  /// Loads all of it, or at least what the kernel or variable of this name needs.
  LoadedModule& part_with(InstrumentedGpu& gpu, const std::string& symbol);
};

struct RegisteredName {
  RegisteredModule* module = nullptr;
  std::string name;  ///< In the PTX.
  std::size_t bytes = 0;

  /// Nothing if no kernel uses the variable and the compiler has dropped it.
  [[nodiscard]] std::optional<LoadedVariable> variable(InstrumentedGpu& gpu) const;
  [[nodiscard]] LoadedKernel& kernel(InstrumentedGpu& gpu) const;
};

/// Programs name kernels and variables by the address of their stand-ins on the host.
struct Registry {
  std::deque<RegisteredModule> modules;
  std::map<const void*, RegisteredName> kernels;
  std::map<const void*, RegisteredName> variables;
  /// From nvcc: where the host keeps its pointer to each managed variable.
  std::map<void**, RegisteredName> managed_pointers;
  /// From clang: the beginning and end of the section that holds the host's copies of managed variables.
  std::map<const void*, const void*> managed_sections;
  /// Those variables. The device uses the host's copy too, but knows it by another address.
  std::map<const void*, LoadedVariable> managed_variables;

  std::deque<std::string> copies;  ///< The texts of modules that were given to the driver.

  RegisteredModule& add_copy(std::string_view ptx, std::string name);
  /// The same address, unless it is in one of `managed_variables`.
  [[nodiscard]] DeviceAddress device_address_of(const void* pointer) const;
  /// Whether some library's only PTX is for a later architecture than the device's.
  [[nodiscard]] bool has_only_later_ptx(const DeviceSpec& device) const;
  /// Gives variables their first values again.
  void reload(InstrumentedGpu& gpu);
};

Registry& registry();

}  // namespace warpglass::simt::cuda
