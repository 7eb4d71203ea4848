#include "simt/cuda/runtime/registry.h"
#include "simt/cuda/runtime/transfers.h"

namespace warpglass::simt::cuda {
namespace {

auto copying(const Copy& copy, cudaStream_t stream = nullptr, Form form = Form::Synchronous) {
  return [=](Runtime& runtime) { submit_copy(runtime, copy, stream, form); };
}

auto copying_rows(const Copy& copy, cudaStream_t stream = nullptr, Form form = Form::Synchronous) {
  return [=](Runtime& runtime) {
    require_pitch(std::min(copy.to.pitch, copy.from.pitch), copy.extent.width);
    submit_copy(runtime, copy, stream, form);
  };
}

auto filling(cudaPitchedPtr to, int value, cudaExtent extent, cudaStream_t stream = nullptr,
             Form form = Form::Synchronous) {
  return [=](Runtime& runtime) { submit_fill(runtime, {to, static_cast<unsigned>(value), extent}, stream, form); };
}

LoadedVariable find_symbol(Runtime& runtime, const void* symbol) {
  const auto found = registry().variables.find(symbol);
  if (found == registry().variables.end()) {
    reject(cudaErrorInvalidSymbol,
           "the symbol must be a __device__ or __constant__ variable itself, not its address or its name");
  }
  const RegisteredName& name = found->second;
  if (registry().managed_variables.contains(symbol)) return {address_of(symbol), name.bytes};
  if (const std::optional<LoadedVariable> variable = name.variable(runtime.gpu)) return *variable;
  reject(cudaErrorInvalidSymbol, "the device code has no variable {}", name.name);
}

void* symbol_range(Runtime& runtime, const void* symbol, std::size_t offset, std::size_t bytes) {
  const LoadedVariable variable = find_symbol(runtime, symbol);
  if (offset > variable.bytes || bytes > variable.bytes - offset) {
    reject(cudaErrorInvalidValue, "{} bytes at offset {} overrun a variable of {} bytes", bytes, offset,
           variable.bytes);
  }
  return pointer_to(variable.address + offset);
}

void require_direction(cudaMemcpyKind kind, cudaMemcpyKind usual) {
  if (kind != usual && kind != cudaMemcpyDeviceToDevice && kind != cudaMemcpyDefault) {
    reject(cudaErrorInvalidMemcpyDirection, "the direction puts the symbol on the host");
  }
}

auto copying_to_symbol(const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind,
                       cudaStream_t stream, Form form) {
  return [=](Runtime& runtime) {
    require_direction(kind, cudaMemcpyHostToDevice);
    submit_copy(runtime, plain_copy(symbol_range(runtime, symbol, offset, bytes), from, bytes, kind), stream, form);
  };
}

auto copying_from_symbol(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind,
                         cudaStream_t stream, Form form) {
  return [=](Runtime& runtime) {
    require_direction(kind, cudaMemcpyDeviceToHost);
    submit_copy(runtime, plain_copy(to, symbol_range(runtime, symbol, offset, bytes), bytes, kind), stream, form);
  };
}

}  // namespace

extern "C" {

cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return api(copying(plain_copy(to, from, bytes, kind)));
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind, cudaStream_t stream) {
  return api(copying(plain_copy(to, from, bytes, kind), stream, Form::Asynchronous));
}

cudaError_t cudaMemcpyPeer(void* to, int to_device, const void* from, int from_device, size_t bytes) {
  return api([&](Runtime& runtime) {
    require_device(to_device);
    require_device(from_device);
    submit_copy(runtime, plain_copy(to, from, bytes, cudaMemcpyDeviceToDevice));
  });
}

cudaError_t cudaMemcpyPeerAsync(void* to, int to_device, const void* from, int from_device, size_t bytes,
                                cudaStream_t stream) {
  return api([&](Runtime& runtime) {
    require_device(to_device);
    require_device(from_device);
    copying(plain_copy(to, from, bytes, cudaMemcpyDeviceToDevice), stream, Form::Asynchronous)(runtime);
  });
}

cudaError_t cudaMemcpy2D(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width, size_t height,
                         cudaMemcpyKind kind) {
  return api(copying_rows({rows_at(to, to_pitch), rows_at(from, from_pitch), {width, height, 1}, kind}));
}

cudaError_t cudaMemcpy2DAsync(void* to, size_t to_pitch, const void* from, size_t from_pitch, size_t width,
                              size_t height, cudaMemcpyKind kind, cudaStream_t stream) {
  return api(copying_rows({rows_at(to, to_pitch), rows_at(from, from_pitch), {width, height, 1}, kind}, stream,
                          Form::Asynchronous));
}

cudaError_t cudaMemcpy3D(const cudaMemcpy3DParms* copy) {
  return api([&](Runtime& runtime) { submit_copy(runtime, copy_of(pointee(copy))); });
}

cudaError_t cudaMemcpy3DAsync(const cudaMemcpy3DParms* copy, cudaStream_t stream) {
  return api([&](Runtime& runtime) { submit_copy(runtime, copy_of(pointee(copy)), stream, Form::Asynchronous); });
}

cudaError_t cudaMemset(void* to, int value, size_t bytes) { return api(filling(rows_at(to), value, {bytes, 1, 1})); }

cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes, cudaStream_t stream) {
  return api(filling(rows_at(to), value, {bytes, 1, 1}, stream, Form::Asynchronous));
}

cudaError_t cudaMemset2D(void* to, size_t pitch, int value, size_t width, size_t height) {
  return api(filling(rows_at(to, pitch), value, {width, height, 1}));
}

cudaError_t cudaMemset2DAsync(void* to, size_t pitch, int value, size_t width, size_t height, cudaStream_t stream) {
  return api(filling(rows_at(to, pitch), value, {width, height, 1}, stream, Form::Asynchronous));
}

cudaError_t cudaMemset3D(cudaPitchedPtr to, int value, cudaExtent extent) { return api(filling(to, value, extent)); }

cudaError_t cudaGetSymbolAddress(void** pointer, const void* symbol) {
  return api([&](Runtime& runtime) { pointee(pointer) = pointer_to(find_symbol(runtime, symbol).address); });
}

cudaError_t cudaGetSymbolSize(size_t* bytes, const void* symbol) {
  return api([&](Runtime& runtime) { pointee(bytes) = find_symbol(runtime, symbol).bytes; });
}

cudaError_t cudaMemcpyToSymbol(const void* symbol, const void* from, size_t bytes, size_t offset, cudaMemcpyKind kind) {
  return api(copying_to_symbol(symbol, from, bytes, offset, kind, nullptr, Form::Synchronous));
}

cudaError_t cudaMemcpyFromSymbol(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind) {
  return api(copying_from_symbol(to, symbol, bytes, offset, kind, nullptr, Form::Synchronous));
}

cudaError_t cudaMemcpyToSymbolAsync(const void* symbol, const void* from, size_t bytes, size_t offset,
                                    cudaMemcpyKind kind, cudaStream_t stream) {
  return api(copying_to_symbol(symbol, from, bytes, offset, kind, stream, Form::Asynchronous));
}

cudaError_t cudaMemcpyFromSymbolAsync(void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind,
                                      cudaStream_t stream) {
  return api(copying_from_symbol(to, symbol, bytes, offset, kind, stream, Form::Asynchronous));
}

}  // extern "C"
}  // namespace warpglass::simt::cuda
