// How programs find the driver's functions other than by linking them, and the functions that only refuse.

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "simt/cuda/driver/call.h"
#include "simt/cuda/runtime/library_api.h"

namespace warpglass::simt::cuda {
namespace {

// These have no symbol, since Numba takes any symbol that ends in _v2 for the older function of that name.
CUresult synchronize_context(CUcontext /*context*/) { return cuCtxSynchronize(); }
CUresult device_of_context(CUdevice* device, CUcontext context) {
  return context != nullptr ? cuDeviceGet(device, 0) : cuCtxGetDevice(device);
}

CUresult contexts_of_stream(CUstream stream, CUcontext* context, void** green_context) {
  offer(green_context, nullptr);
  return cuStreamGetCtx(stream, context);
}

std::filesystem::path library_holding(const void* address) {
  Dl_info found{};
  return ::dladdr(address, &found) != 0 ? found.dli_fname : "";
}

void* driver_symbol(const std::string& name) {
  static void* const library =
      ::dlopen(library_holding(reinterpret_cast<void*>(&synchronize_context)).c_str(), RTLD_NOW | RTLD_NOLOAD);
  return ::dlsym(library, name.c_str());
}

/// The function with the signature that `name` had in that release of CUDA, or null.
void* supported_entry_point(const std::string& name, int version) {
  if (name == "cuCtxSynchronize" && version >= 13000) return reinterpret_cast<void*>(&synchronize_context);
  if (name == "cuCtxGetDevice" && version >= 13000) return reinterpret_cast<void*>(&device_of_context);
  if (name == "cuCtxCreate" && version >= 11040) return version >= 12050 ? driver_symbol(name + "_v4") : nullptr;
  if (name == "cuStreamGetCtx" && version >= 12050) return reinterpret_cast<void*>(&contexts_of_stream);
  if (name == "cuGetProcAddress" && version < 12000) return driver_symbol(name);
  void* newest = driver_symbol(name + "_v2");
  return newest != nullptr ? newest : driver_symbol(name);
}

CUresult refuse_call(std::string_view symbol) {
  __cudaLibraryRefusal(fmt::format("the driver's {}", symbol.substr(0, symbol.find('_'))).c_str());
  return CUDA_ERROR_NOT_SUPPORTED;
}

// Bindings look up every function at start-up, and some give up if one is missing. So each name that we lack gets a
// function of its own, which refuses by that name if it is ever called. CUDA 13 has about 650.
std::array<std::string, 1024> refused_names;

template <std::size_t... Index>
void* refusal_number(std::size_t index, std::index_sequence<Index...> /*all*/) {
  static constexpr std::array<CUresult (*)(), sizeof...(Index)> kRefusals{
      [] { return refuse_call(refused_names[Index]); }...};
  return index < kRefusals.size() ? reinterpret_cast<void*>(kRefusals[index]) : nullptr;
}

void* find_entry_point(const std::string& name, int version) {
  if (!name.starts_with("cu") || std::isupper(static_cast<unsigned char>(name[2])) == 0) return nullptr;
  if (void* supported = supported_entry_point(name, version)) return supported;
  const std::scoped_lock lock(runtime_mutex());
  auto* slot = std::ranges::find_if(refused_names, [&](const auto& taken) { return taken == name || taken.empty(); });
  if (slot != refused_names.end()) *slot = name;
  return refusal_number(slot - refused_names.begin(), std::make_index_sequence<refused_names.size()>());
}

/// NVIDIA's compilers look for a driver and do without one. So does PyTorch, through the runtime that it brings.
bool can_do_without_device(const void* caller) {
  const std::string library = library_holding(caller).filename();
  const bool is_in_python = ::dlsym(RTLD_DEFAULT, "Py_IsInitialized") != nullptr;
  return library.starts_with("libnv") || (library.starts_with("libcu") && is_in_python);
}

}  // namespace

extern "C" {

CUresult cuGetProcAddress_v2(const char* name, void** function, int version, cuuint64_t /*flags*/,
                             CUdriverProcAddressQueryResult* status) {
  if (name == nullptr || function == nullptr) return CUDA_ERROR_INVALID_VALUE;
  *function = find_entry_point(name, version);
  offer(status, *function != nullptr ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND);
  return CUDA_SUCCESS;
}

/// Only NVIDIA's own libraries call this, at their first use, for private functions that we lack.
CUresult cuGetExportTable(const void** /*table*/, const CUuuid* /*id*/) {
  if (can_do_without_device(__builtin_return_address(0))) return CUDA_ERROR_NO_DEVICE;
  const auto refuse = [](Runtime&) {
    fail(ErrorKind::Unsupported,
         "this program has NVIDIA's runtime linked into it, which is not supported.\n"
         "Rebuild it with 'warpglass cc' in place of nvcc, or with 'nvcc -cudart shared'.");
  };
  return driver(refuse, Needs::Nothing);
}

// The symbols that programs built for older releases ask for.
#undef cuGetProcAddress
#undef cuEventElapsedTime
#undef cuDeviceGetUuid

CUresult cuGetProcAddress(const char* name, void** function, int version, cuuint64_t flags) {
  const CUresult result = cuGetProcAddress_v2(name, function, version, flags, nullptr);
  return result == CUDA_SUCCESS && *function == nullptr ? CUDA_ERROR_NOT_FOUND : result;
}
CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  return cuEventElapsedTime_v2(milliseconds, start, end);
}
CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) { return cuDeviceGetUuid_v2(uuid, device); }

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
// NOLINTBEGIN(misc-unused-parameters, readability-non-const-parameter)
#define __WG_REFUSED(symbol, parameters) \
  CUresult symbol parameters { return refuse_call(#symbol); }
#include <wg/driver_api_refused.h>
// NOLINTEND(misc-unused-parameters, readability-non-const-parameter)
#pragma GCC diagnostic pop

}  // extern "C"
}  // namespace warpglass::simt::cuda
