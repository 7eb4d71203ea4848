#include "simt/cuda/runtime/registry.h"

#include <elf.h>

#include <algorithm>
#include <cstring>

#include "simt/compile/passes/passes.h"
#include "simt/cuda/compiler/assembler_options.h"
#include "simt/cuda/runtime/runtime.h"

namespace warpglass::simt::cuda {
namespace {

struct FatBinaryWrapper {
  std::uint32_t magic;
  std::uint32_t version;
  const char* contents;  ///< From our clang, plain PTX. From nvcc, a FatBinary.
};

/// Loads the relocatable modules: as one, if any needs another.
void load_relocatable_modules(InstrumentedGpu& gpu) {
  std::vector<RegisteredModule*> modules;
  std::vector<std::string> texts;
  for (RegisteredModule& module : registry().modules) {
    if (module.loaded != nullptr || !module.is_relocatable) continue;
    modules.push_back(&module);
    texts.push_back(ptx_in(module.contents, gpu.spec()));
  }
  const LinkedPtx linked =
      modules.size() > 1 ? link_ptx(std::vector<std::string_view>(texts.begin(), texts.end())) : LinkedPtx{};
  LoadedModule* whole = linked.is_needed ? &gpu.load(with_grid_workspace(linked.text), "program.ptx") : nullptr;
  for (std::size_t i = 0; i < modules.size(); ++i) {
    modules[i]->loaded = linked.is_needed ? whole : &gpu.load(with_grid_workspace(texts[i]), "program.ptx");
    if (linked.is_needed) modules[i]->renames = linked.renames[i];
  }
}

const std::string& linked_name(const RegisteredName& registered) {
  const auto found = registered.module->renames.find(registered.name);
  return found != registered.module->renames.end() ? found->second : registered.name;
}

/// Gives the host's copy of a managed variable its first value, and has the device use that copy.
void share_variable(InstrumentedGpu& gpu, const void* shadow) {
  const std::optional<LoadedVariable> variable = registry().variables.at(shadow).variable(gpu);
  if (!variable) return;
  gpu.memory().move_to_host(variable->address, static_cast<std::byte*>(const_cast<void*>(shadow)));
  registry().managed_variables[shadow] = *variable;
}

RegisteredModule* module_of(void** handle) { return reinterpret_cast<RegisteredModule*>(handle); }

}  // namespace

std::string with_grid_workspace(std::string_view original) {
  std::string ptx(original);
  constexpr std::string_view kMove = "mov.u32";
  for (const auto& [half, offset] : {std::pair<std::string_view, int>{"%envreg2;", 0}, {"%envreg1;", 4}}) {
    for (std::size_t at = ptx.find(half); at != std::string::npos; at = ptx.find(half, at)) {
      const std::size_t move = ptx.rfind(kMove, at);
      if (move == std::string::npos) break;
      ptx.replace(at, half.size(), fmt::format("[{}+{}];", kGridWorkspace, offset));
      ptx.replace(move, kMove.size(), "ld.global.u32");
    }
  }
  return ptx.size() == original.size() ? ptx : fmt::format("{}\n.global .align 8 .b8 {}[16];\n", ptx, kGridWorkspace);
}

std::string ptx_in(const char* image, const DeviceSpec& device) {
  if (FatBinary::begins(image)) {
    const FatBinary binary(image);
    if (const FatBinary::Entry* ptx = binary.ptx_for(lower::architecture_of(device))) {
      std::string text = ptx->unpack();
      text.resize(std::strlen(text.c_str()));  // It is padded.
      return with_register_cap(std::move(text), ptx->register_cap());
    }
  } else if (std::strncmp(image, ELFMAG, SELFMAG) != 0) {
    return image;
  }
  fail(ErrorKind::Unsupported,
       "the program holds only machine code, which is not supported.\n"
       "Rebuild it with 'warpglass cc' in place of nvcc, or with 'nvcc -cudart shared -arch=compute_80'.");
}

Cubin cubin_in(const char* image, const DeviceSpec& device) {
  if (!FatBinary::begins(image)) return {};
  const FatBinary binary(image);
  const FatBinary::Entry* cubin = binary.cubin_for(lower::architecture_of(device));
  return cubin != nullptr ? Cubin(cubin->unpack()) : Cubin();
}

LoadedModule& RegisteredModule::load(InstrumentedGpu& gpu) {
  if (!cubin) cubin = cubin_in(contents, gpu.spec());
  if (loaded == nullptr && is_relocatable) load_relocatable_modules(gpu);
  if (loaded == nullptr)
    loaded = &gpu.load(with_grid_workspace(cubin->with_register_counts(ptx_in(contents, gpu.spec()))), name);
  return *loaded;
}

LoadedModule& RegisteredModule::part_with(InstrumentedGpu& gpu, const std::string& symbol) {
  if (!cubin) cubin = cubin_in(contents, gpu.spec());
  if (loaded == nullptr && !lazy && !is_relocatable && FatBinary::begins(contents)) {
    const FatBinary binary(contents);
    const FatBinary::Entry* ptx = binary.ptx_for(lower::architecture_of(gpu.spec()));
    if (ptx != nullptr && std::max(ptx->unpacked_bytes, ptx->payload.size()) >= LazyModule::kLeastBytes)
      lazy.emplace(*ptx);
  }
  return lazy ? lazy->part_with(gpu, symbol, *cubin, name) : load(gpu);
}

std::optional<LoadedVariable> RegisteredName::variable(InstrumentedGpu& gpu) const {
  const LoadedModule& loaded = module->part_with(gpu, name);
  return loaded.variable(linked_name(*this));
}

LoadedKernel& RegisteredName::kernel(InstrumentedGpu& gpu) const {
  LoadedModule& loaded = module->part_with(gpu, name);
  return loaded.kernel(linked_name(*this));
}

RegisteredModule& Registry::add_copy(std::string_view ptx, std::string name) {
  return modules.emplace_back(copies.emplace_back(ptx).c_str(), false, std::move(name));
}

DeviceAddress Registry::device_address_of(const void* pointer) const {
  const auto after = managed_variables.upper_bound(pointer);
  if (after == managed_variables.begin()) return address_of(pointer);
  const auto& [shadow, variable] = *std::prev(after);
  const Bytes offset = address_of(pointer) - address_of(shadow);
  return offset < variable.bytes ? variable.address + offset : address_of(pointer);
}

bool Registry::has_only_later_ptx(const DeviceSpec& device) const {
  const unsigned architecture = lower::architecture_of(device);
  return std::ranges::any_of(modules, [&](const RegisteredModule& module) {
    if (module.is_unregistered || !FatBinary::begins(module.contents)) return false;
    const FatBinary binary(module.contents);
    const FatBinary::Entry* ptx = binary.ptx_for(architecture);
    return ptx != nullptr && ptx->architecture > architecture;
  });
}

void Registry::reload(InstrumentedGpu& gpu) {
  if (!managed_pointers.empty()) return;  // The host code of nvcc's programs holds on to their addresses.
  for (RegisteredModule& module : modules) {
    module.loaded = nullptr;
    module.lazy.reset();
  }
  for (const auto& [shadow, variable] : managed_variables) share_variable(gpu, shadow);
}

Registry& registry() {
  static auto* const the_registry = new Registry;  // Outlives the program's destructors.
  return *the_registry;
}

// The names below are those that compilers call.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {

void** __cudaRegisterFatBinary(void* wrapper) {
  const char* contents = static_cast<const FatBinaryWrapper*>(wrapper)->contents;
  const bool is_relocatable = std::strncmp(contents, kRelocatableMark.data(), kRelocatableMark.size()) == 0;
  const std::scoped_lock lock(runtime_mutex());
  return reinterpret_cast<void**>(&registry().modules.emplace_back(contents, is_relocatable));
}

void __cudaRegisterFatBinaryEnd(void** /*module*/) {
  const std::scoped_lock lock(runtime_mutex());
  auto& variables = registry().variables;
  for (const auto& [begin, end] : registry().managed_sections) {
    std::for_each(variables.lower_bound(begin), variables.lower_bound(end), [](const auto& entry) {
      if (!registry().managed_variables.contains(entry.first))
        api([&](Runtime& runtime) { share_variable(runtime.gpu, entry.first); });
    });
  }
}

// In place of the function that nvlink writes for each of nvcc's relocatable objects.
void __cudaRegisterRelocatableBinary(void (*register_names)(void**), void* wrapper) {
  void** handle = __cudaRegisterFatBinary(wrapper);
  module_of(handle)->is_relocatable = true;
  register_names(handle);
}

void __cudaUnregisterFatBinary(void** module) {
  const std::scoped_lock lock(runtime_mutex());
  module_of(module)->is_relocatable = false;  // Its library may be about to go, and its text with it.
  module_of(module)->is_unregistered = true;
}

void __cudaRegisterFunction(void** module, const char* stub, char* /*function*/, const char* name, int /*threads*/,
                            void* /*thread*/, void* /*block*/, void* /*block_size*/, void* /*grid_size*/,
                            void* /*warp_size*/) {
  const std::scoped_lock lock(runtime_mutex());
  registry().kernels[stub] = {module_of(module), name};
}

void __cudaRegisterVar(void** module, char* shadow, char* /*variable*/, const char* name, int /*external*/,
                       std::size_t bytes, int /*constant*/, int /*global*/) {
  const std::scoped_lock lock(runtime_mutex());
  registry().variables[shadow] = {module_of(module), name, bytes};
}

void __cudaRegisterManagedVar(void** module, void** pointer, char* /*variable*/, const char* name, int /*external*/,
                              std::size_t bytes, int /*constant*/, int /*global*/) {
  const std::scoped_lock lock(runtime_mutex());
  registry().managed_pointers[pointer] = {module_of(module), name, bytes};
}

char __cudaInitModule(void** module) {
  api([&](Runtime& runtime) {
    for (const auto& [pointer, name] : registry().managed_pointers) {
      if (name.module != module_of(module)) continue;
      *pointer = pointer_to(name.variable(runtime.gpu).value_or(LoadedVariable{}).address);
      registry().variables[*pointer] = name;
    }
  });
  return 1;
}

void __cudaRegisterManagedSection(const char* begin, const char* end) {
  const std::scoped_lock lock(runtime_mutex());
  if (begin != end) registry().managed_sections[begin] = end;
}

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

}  // namespace warpglass::simt::cuda
