#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "simt/base/units.h"
#include "simt/compile/lower.h"

namespace warpglass::simt {

/// A launch that the device refuses.
class LaunchError : public Error {
 public:
  enum class Cause { Configuration, SharedMemory, Registers };

  LaunchError(Cause cause, const std::string& message) : Error(ErrorKind::Input, message), cause_(cause) {}
  [[nodiscard]] Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

class DeviceMemory;
class LaunchPolicy;
class LoadedModule;
namespace exec {
struct Executable;
}
namespace timing {
struct MachineCode;
}

class LoadedKernel {
 public:
  LoadedKernel(Program program, const DeviceSpec& device);
  ~LoadedKernel();

  [[nodiscard]] const std::string& name() const;  ///< As in the source: "scale", "sum<float, 256>".
  [[nodiscard]] std::span<const KernelParameter> parameters() const;
  [[nodiscard]] std::uint32_t parameter_bytes() const;
  [[nodiscard]] std::uint32_t registers_per_thread() const;
  [[nodiscard]] std::uint32_t static_shared_bytes() const;
  [[nodiscard]] std::uint32_t local_bytes() const;
  [[nodiscard]] std::optional<std::uint32_t> max_threads() const;  ///< From __launch_bounds__.
  [[nodiscard]] const Program& program() const;
  [[nodiscard]] const exec::Executable& executable() const;
  [[nodiscard]] const timing::MachineCode& machine_code() const;
  [[nodiscard]] std::string listing() const;  ///< The lowered program, as text.
  void shorten_name(std::string name);

  /// The most dynamic shared memory of a launch. If 0, what the device allows by default.
  std::uint32_t opted_in_shared_bytes = 0;
  std::optional<std::uint32_t> carveout_percent;  ///< As cudaFuncAttributePreferredSharedMemoryCarveout.
  /// It stands in for a kernel of NVIDIA's libraries, and gets no advice: the user cannot change it, and the real one
  /// differs.
  bool is_stand_in = false;
  /// It is one of a tensor library's own. Someone who trains a model is advised on the step, and not on its lines.
  bool is_of_framework = false;
  /// PyTorch has launched it, so it is taken to be right: only its bounds are checked, against whole allocations. It
  /// has no source, and the profile does not go into its lines.
  bool is_trusted = false;
  std::string full_name;  ///< If `name` has been shortened.

  // What it was lowered from.
  LoadedModule* module = nullptr;
  const ptx::Function* function = nullptr;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

struct LoadedVariable {
  DeviceAddress address = 0;
  std::uint64_t bytes = 0;
};

/// By PTX name.
using VariableTable = std::map<std::string, LoadedVariable, std::less<>>;

class LoadedModule {
 public:
  /// Parts of one module are given one table, and so share their variables.
  LoadedModule(ptx::Module module, const DeviceSpec& device, DeviceMemory& memory, const lower::Passes& passes,
               LaunchPolicy& policy, VariableTable* shared = nullptr);

  /// By PTX name, or by source name if that is unique. Lowers it on first use, which throws if it is not supported.
  LoadedKernel& kernel(std::string_view name);
  [[nodiscard]] std::vector<std::string> kernel_names() const;
  /// A global or constant variable, by PTX name. Managed ones are mapped on the host.
  [[nodiscard]] std::optional<LoadedVariable> variable(std::string_view name) const;
  [[nodiscard]] const ptx::Module& parsed() const { return module_; }

  /// The kernel as its source has it, on the same variables. None unless our compiler made the PTX.
  std::optional<Program> lower_debug_build(const ptx::Function& kernel);

  /// Gives the report the text of a source file that is not on disk, under the name that the PTX has for it.
  void add_source(const std::string& file, std::string_view text) { sources[file] = text; }

  /// Of `ptx_text`.
  const std::vector<std::string_view>& ptx_lines();

  std::map<std::string, std::string> sources;
  std::string ptx_text;

 private:
  [[nodiscard]] const ptx::Function& find_kernel(std::string_view name);
  std::vector<DeviceAddress> load_variables(const ptx::Module& module);

  ptx::Module module_;
  const DeviceSpec& device_;
  DeviceMemory& memory_;
  lower::Passes passes_;
  LaunchPolicy& policy_;
  std::vector<DeviceAddress> addresses_;  // By Module::variables.
  std::map<const ptx::Function*, LoadedKernel> kernels_;
  std::optional<ptx::Module> debug_module_;
  std::vector<std::string_view> ptx_lines_;
  // A module may have thousands of kernels, so none is searched for.
  std::map<std::string_view, const ptx::Function*> by_ptx_name_;
  std::map<std::string_view, const ptx::Function*> debug_twins_;
  std::multimap<std::string, const ptx::Function*, std::less<>> by_source_name_;  // Filled when first needed.
  VariableTable variables_;
  std::vector<DeviceAddress> debug_addresses_;
};

}  // namespace warpglass::simt
