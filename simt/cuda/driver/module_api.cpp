// Modules, libraries and the linker. Whatever they are called, images hold PTX, as does `warpglass cc -cubin`'s output.

#include <cstring>
#include <filesystem>

#include "simt/base/files.h"
#include "simt/cuda/driver/call.h"
#include "simt/cuda/driver/device_runtime.h"
#include "simt/cuda/runtime/registry.h"

namespace warpglass::simt::cuda {
namespace {

constexpr const char* kUnnamedImage = "program.ptx";

struct DriverModule {
  RegisteredModule* module = nullptr;
  std::map<std::string, char>
      kernels;  ///< The address of each value is a kernel's handle, and its key in the registry.
};

/// The buffer in which the program wants to be told what is wrong with its PTX.
class ErrorLog {
 public:
  ErrorLog() = default;
  ErrorLog(unsigned count, const CUjit_option* options, void** values) {
    for (unsigned i = 0; i < count; ++i) {
      if (options[i] == CU_JIT_ERROR_LOG_BUFFER) text_ = static_cast<char*>(values[i]);
      if (options[i] == CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES) room_ = static_cast<unsigned>(address_of(values[i]));
    }
  }

  /// Turns malformed PTX into the driver's error.
  template <class Body>
  void around(const Body& body) const {
    try {
      body();
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Compile) throw;
      if (text_ != nullptr) std::snprintf(text_, room_, "%s", error.what());
      reject(CUDA_ERROR_INVALID_PTX, "{}", error.what());
    }
  }

 private:
  char* text_ = nullptr;
  std::size_t room_ = 0;
};

struct Link {
  ErrorLog log;
  std::vector<std::string> inputs;
  std::string image;
};

Handles<CUmodule, DriverModule>& driver_modules() {
  static auto* const all = new Handles<CUmodule, DriverModule>("module");
  return *all;
}

Handles<CUlinkState, Link>& links() {
  static auto* const all = new Handles<CUlinkState, Link>("link");
  return *all;
}

std::string read_image(const char* path) {
  if (!std::filesystem::is_regular_file(&pointee(path))) reject(CUDA_ERROR_FILE_NOT_FOUND, "there is no file {}", path);
  return read_file(path);
}

template <class Handle>
void load_image(Runtime& runtime, Handle* handle, const char* image, const char* name, const ErrorLog& log = {}) {
  pointee(handle) = nullptr;
  RegisteredModule& module = registry().add_copy(ptx_in(&pointee(image), runtime.gpu.spec()), name);
  module.cubin = cubin_in(image, runtime.gpu.spec());
  log.around([&] { module.load(runtime.gpu); });
  *handle = reinterpret_cast<Handle>(driver_modules().add({&module}));
}

template <class Handle>
auto loading_data(Handle* handle, const void* image, ErrorLog log = {}) {
  return [=](Runtime& runtime) { load_image(runtime, handle, static_cast<const char*>(image), kUnnamedImage, log); };
}

template <class Handle>
auto loading_file(Handle* handle, const char* path, ErrorLog log = {}) {
  return [=](Runtime& runtime) { load_image(runtime, handle, read_image(path).c_str(), path, log); };
}

auto unloading(void* handle) {
  return [=](Runtime&) {
    for (const auto& [name, key] : driver_modules().at(handle).kernels) registry().kernels.erase(&key);
    driver_modules().remove(static_cast<CUmodule>(handle));
  };
}

template <class Handle>
auto finding_kernel(Handle* handle, const void* module_handle, const char* name) {
  return [=](Runtime& runtime) {
    DriverModule& module = driver_modules().at(module_handle);
    const RegisteredName registered{module.module, &pointee(name)};
    try {
      ErrorLog().around([&] { static_cast<void>(registered.kernel(runtime.gpu)); });
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::Input) throw;
      reject(CUDA_ERROR_NOT_FOUND, "{}", error.what());
    }
    char* key = &module.kernels[name];
    registry().kernels[key] = registered;
    pointee(handle) = reinterpret_cast<Handle>(key);
  };
}

auto finding_variable(CUdeviceptr* address, size_t* bytes, const void* module, const char* name) {
  return [=](Runtime& runtime) {
    const auto variable = RegisteredName{driver_modules().at(module).module, &pointee(name)}.variable(runtime.gpu);
    if (!variable) answer_no(CUDA_ERROR_NOT_FOUND);
    offer(address, variable->address);
    offer(bytes, variable->bytes);
  };
}

void add_to_link(Runtime& runtime, CUlinkState link, CUjitInputType type, const std::string& data,
                 std::string_view name) {
  const bool is_device_runtime = type == CU_JIT_INPUT_LIBRARY && name.find("cudadevrt") != std::string_view::npos;
  if (!is_device_runtime && type > CU_JIT_INPUT_FATBINARY)
    fail(ErrorKind::Unsupported, "linking {} is not supported: only PTX can be linked", name);
  links().at(link).inputs.emplace_back(is_device_runtime ? kDeviceRuntimePtx
                                                         : ptx_in(data.c_str(), runtime.gpu.spec()));
}

}  // namespace

extern "C" {

CUresult cuModuleLoad(CUmodule* module, const char* path) { return driver(loading_file(module, path)); }
CUresult cuModuleLoadData(CUmodule* module, const void* image) { return driver(loading_data(module, image)); }
CUresult cuModuleLoadFatBinary(CUmodule* module, const void* image) { return driver(loading_data(module, image)); }
CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned count, CUjit_option* options, void** values) {
  return driver(loading_data(module, image, {count, options, values}));
}
CUresult cuModuleUnload(CUmodule module) { return driver(unloading(module), Needs::Init); }
CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return driver(finding_kernel(function, module, name));
}
CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* bytes, CUmodule module, const char* name) {
  return driver(finding_variable(address, bytes, module, name));
}

CUresult cuLibraryLoadData(CUlibrary* library, const void* image, CUjit_option* options, void** values, unsigned count,
                           CUlibraryOption* /*hints*/, void** /*hint_values*/, unsigned /*hint_count*/) {
  return driver(loading_data(library, image, {count, options, values}), Needs::Init);
}
CUresult cuLibraryLoadFromFile(CUlibrary* library, const char* path, CUjit_option* options, void** values,
                               unsigned count, CUlibraryOption* /*hints*/, void** /*hint_values*/,
                               unsigned /*hint_count*/) {
  return driver(loading_file(library, path, {count, options, values}), Needs::Init);
}
CUresult cuLibraryUnload(CUlibrary library) { return driver(unloading(library), Needs::Init); }
CUresult cuLibraryGetKernel(CUkernel* kernel, CUlibrary library, const char* name) {
  return driver(finding_kernel(kernel, library, name), Needs::Init);
}
CUresult cuLibraryGetGlobal(CUdeviceptr* address, size_t* bytes, CUlibrary library, const char* name) {
  return driver(finding_variable(address, bytes, library, name));
}

CUresult cuLibraryGetModule(CUmodule* module, CUlibrary library) {
  return driver([&](Runtime&) {
    driver_modules().at(library);
    pointee(module) = reinterpret_cast<CUmodule>(library);
  });
}

CUresult cuLinkCreate(unsigned count, CUjit_option* options, void** values, CUlinkState* link) {
  return driver([&](Runtime&) { pointee(link) = links().add({.log = {count, options, values}}); });
}

CUresult cuLinkAddData(CUlinkState link, CUjitInputType type, void* data, size_t bytes, const char* name,
                       unsigned /*count*/, CUjit_option* /*options*/, void** /*values*/) {
  return driver([&](Runtime& runtime) {
    add_to_link(runtime, link, type, {&pointee(static_cast<char*>(data)), bytes},
                name != nullptr ? name : "this input");
  });
}

CUresult cuLinkAddFile(CUlinkState link, CUjitInputType type, const char* path, unsigned /*count*/,
                       CUjit_option* /*options*/, void** /*values*/) {
  return driver([&](Runtime& runtime) {
    const std::string data = read_image(path);
    add_to_link(runtime, link, type, data, path);
  });
}

CUresult cuLinkComplete(CUlinkState handle, void** image, size_t* bytes) {
  return driver([&](Runtime&) {
    Link& link = links().at(handle);
    const std::vector<std::string_view> inputs(link.inputs.begin(), link.inputs.end());
    if (inputs.empty()) reject(CUDA_ERROR_INVALID_VALUE, "nothing has been added to the link");
    link.log.around([&] { link.image = inputs.size() == 1 ? link.inputs.front() : link_ptx(inputs).text; });
    pointee(image) = link.image.data();
    offer(bytes, link.image.size() + 1);
  });
}

CUresult cuLinkDestroy(CUlinkState link) {
  return driver([&](Runtime&) { links().remove(link); }, Needs::Init);
}

}  // extern "C"
}  // namespace warpglass::simt::cuda
