#include "simt/gpu/loaded_module.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "simt/base/error.h"
#include "simt/base/text.h"
#include "simt/compile/resource_limits.h"
#include "simt/exec/device_memory.h"
#include "simt/gpu/launch_policy.h"
#include "simt/ptx/debug_build.h"
#include "simt/ptx/names.h"
#include "simt/timing/machine_code.h"

namespace warpglass::simt {
namespace {

std::map<std::string_view, const ptx::Function*> kernels_of(const ptx::Module& module) {
  std::map<std::string_view, const ptx::Function*> kernels;
  for (const ptx::Function& function : module.functions) {
    if (function.is_kernel && function.is_defined) kernels.emplace(function.name, &function);
  }
  return kernels;
}

}  // namespace

struct LoadedKernel::State {
  State(Program program, const DeviceSpec& device)
      : executable(std::move(program)), machine_code(executable.program, device) {}

  exec::Executable executable;
  timing::MachineCode machine_code;
};

LoadedKernel::LoadedKernel(Program program, const DeviceSpec& device)
    : state_(std::make_unique<State>(std::move(program), device)) {}
LoadedKernel::~LoadedKernel() = default;

const std::string& LoadedKernel::name() const { return state_->executable.program.name; }
void LoadedKernel::shorten_name(std::string name) {
  full_name = std::exchange(state_->executable.program.name, std::move(name));
}
std::span<const KernelParameter> LoadedKernel::parameters() const { return state_->executable.program.parameters; }
std::uint32_t LoadedKernel::parameter_bytes() const { return state_->executable.program.parameter_bytes; }
std::uint32_t LoadedKernel::registers_per_thread() const { return state_->executable.program.registers_per_thread; }
std::uint32_t LoadedKernel::static_shared_bytes() const { return state_->executable.program.static_shared_bytes; }
std::uint32_t LoadedKernel::local_bytes() const { return program().stack_bytes(); }
std::optional<std::uint32_t> LoadedKernel::max_threads() const { return state_->executable.program.max_threads; }
const Program& LoadedKernel::program() const { return state_->executable.program; }
const exec::Executable& LoadedKernel::executable() const { return state_->executable; }
const timing::MachineCode& LoadedKernel::machine_code() const { return state_->machine_code; }
std::string LoadedKernel::listing() const { return simt::listing(state_->executable.program); }

LoadedModule::LoadedModule(ptx::Module module, const DeviceSpec& device, DeviceMemory& memory,
                           const lower::Passes& passes, LaunchPolicy& policy, VariableTable* shared)
    : module_(std::move(module)), device_(device), memory_(memory), passes_(passes), policy_(policy) {
  lower::check_resource_limits(module_);
  if (shared != nullptr) {
    for (const ptx::Variable& declared : module_.variables) {
      if (const auto found = shared->find(declared.name); found != shared->end()) variables_.insert(*found);
    }
  }
  addresses_ = load_variables(module_);
  by_ptx_name_ = kernels_of(module_);
  for (std::size_t index = 0; index < addresses_.size(); ++index) {
    const ptx::Variable& declared = module_.variables[index];
    if (addresses_[index] != 0)
      variables_.try_emplace(declared.name, LoadedVariable{addresses_[index], declared.bytes});
  }
  if (shared != nullptr) shared->insert(variables_.begin(), variables_.end());
}

// The debug build shares the module's variables. Those that the optimiser removed get memory of the checkers'.
std::vector<DeviceAddress> LoadedModule::load_variables(const ptx::Module& module) {
  std::vector<DeviceAddress> addresses;
  std::vector<std::size_t> fresh;
  for (const ptx::Variable& declared : module.variables) {
    const bool in_memory = (declared.space == Space::Global || declared.space == Space::Const) && !declared.is_extern;
    const std::optional<LoadedVariable> shared = variable(declared.name);
    if (!in_memory || (shared && shared->bytes == declared.bytes)) {
      addresses.push_back(in_memory ? shared->address : DeviceAddress{0});
      continue;
    }
    const MemoryKind kind = &module != &module_   ? MemoryKind::Checkers
                            : declared.is_managed ? MemoryKind::Managed
                                                  : MemoryKind::Variable;
    fresh.push_back(addresses.size());
    addresses.push_back(memory_.allocate(declared.bytes, kind, ptx::source_name(declared.name)));
  }
  for (const std::size_t index : fresh) {
    const ptx::Variable& declared = module.variables[index];
    std::ranges::copy(declared.initializer, memory_.bytes(addresses[index], declared.initializer.size()).begin());
    for (const auto& [offset, target, generic] : declared.relocations) {
      const DeviceAddress address = target.kind == ptx::Operand::Kind::Function
                                        ? lower::function_address(module.functions[target.index])
                                        : addresses[target.index] + target.value;
      std::memcpy(memory_.bytes(addresses[index] + offset, sizeof address).data(), &address, sizeof address);
    }
  }
  return addresses;
}

std::optional<Program> LoadedModule::lower_debug_build(const ptx::Function& kernel) try {
  if (!debug_module_) {
    debug_module_.emplace();
    debug_module_ = ptx::parse(ptx::debug_build_of(ptx_text), module_.name);
    debug_addresses_ = load_variables(*debug_module_);
    debug_twins_ = kernels_of(*debug_module_);
  }
  const auto twin = debug_twins_.find(kernel.name);
  if (twin == debug_twins_.end()) return std::nullopt;
  Program program = lower::lower_kernel(*debug_module_, *twin->second, debug_addresses_, device_, lower::kUnoptimised);
  program.is_unoptimised = true;
  return program;
} catch (const Error&) {
  // It may hold dead code that cannot run here, which the optimiser removes.
  return std::nullopt;
}

const ptx::Function& LoadedModule::find_kernel(std::string_view name) {
  if (const auto found = by_ptx_name_.find(name); found != by_ptx_name_.end()) return *found->second;
  if (by_source_name_.empty()) {
    for (const ptx::Function& function : module_.functions) {
      if (function.is_kernel && function.is_defined)
        by_source_name_.emplace(ptx::source_name(function.name), &function);
    }
  }
  std::vector<std::string> matches;
  for (auto [match, end] = by_source_name_.equal_range(name); match != end; ++match)
    matches.push_back(match->second->name);
  if (matches.size() == 1) return find_kernel(matches.front());
  if (!matches.empty()) {
    fail(ErrorKind::Input, "{} has several kernels named '{}'; use one of {}", module_.name, name,
         fmt::join(matches, ", "));
  }
  const std::vector<std::string> names = kernel_names();
  if (names.empty()) fail(ErrorKind::Input, "{} has no kernels, so none named '{}'", module_.name, name);
  fail(ErrorKind::Input, "{} has no kernel named '{}'; it has {}", module_.name, name, fmt::join(names, ", "));
}

LoadedKernel& LoadedModule::kernel(std::string_view name) {
  const ptx::Function& function = find_kernel(name);
  if (const auto found = kernels_.find(&function); found != kernels_.end()) return found->second;
  Program program = policy_.lower(module_, function, addresses_, device_, passes_);
  LoadedKernel& loaded = kernels_.try_emplace(&function, std::move(program), device_).first->second;
  loaded.module = this;
  loaded.function = &function;
  return loaded;
}

std::vector<std::string> LoadedModule::kernel_names() const {
  std::vector<std::string> names;
  for (const ptx::Function& function : module_.functions) {
    if (function.is_kernel && function.is_defined) names.push_back(ptx::source_name(function.name));
  }
  return names;
}

const std::vector<std::string_view>& LoadedModule::ptx_lines() {
  if (ptx_lines_.empty()) ptx_lines_ = split(ptx_text, '\n');
  return ptx_lines_;
}

std::optional<LoadedVariable> LoadedModule::variable(std::string_view name) const {
  const auto found = variables_.find(name);
  return found == variables_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace warpglass::simt
