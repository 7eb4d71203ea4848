// Stands for a library that nvcc 12 built: it binds to libcudart.so.12, and registers a compressed fat binary.
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <lz4.h>
#include <zstd.h>

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <string>

extern "C" {
void** __cudaRegisterFatBinary(void* wrapper);
void __cudaRegisterFunction(void** module, const void* stub, char*, const char* name, int, void*, void*, void*, void*,
                            void*);
void __cudaRegisterVar(void** module, void* shadow, char*, const char* name, int, size_t bytes, int, int);
}

template <class... Arguments>
int call_cuda12(const char* name, Arguments... arguments) {
  void* function = dlvsym(dlopen("libcudart.so.12", RTLD_NOW), name, "libcudart.so.12");
  return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
}

// The sizes and offsets are those that CUDA 12.9's headers give.
void abi() {
  int version = 0, words[1032 / 4 + 1];
  call_cuda12("cudaRuntimeGetVersion", &version);
  std::memset(words, -1, sizeof words);
  call_cuda12("cudaGetDeviceProperties_v2", +words, 0);
  std::printf("%d:", version);
  // clockRate, major, multiProcessorCount, surfaceAlignment, l2CacheSize, sharedMemPerBlockOptin, memoryPoolsSupported
  for (const int offset : {348, 360, 388, 568, 616, 696, 744, 1032}) std::printf(" %d", words[offset / 4]);
  std::memset(words, -1, sizeof words);
  call_cuda12("cudaPointerGetAttributes", +words, &version);
  std::printf(", %d %d\n", words[0], words[24 / 4]);
}

void capture() {
  cudaStream_t stream;
  void* memory;
  cudaStreamCreate(&stream);
  cudaMalloc(&memory, 8);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  cudaMemsetAsync(memory, 0, 4, stream);
  cudaMemcpyPeerAsync(static_cast<char*>(memory) + 4, 0, memory, 0, 4, stream);
  cudaStreamCaptureStatus status;
  unsigned long long id = 0;
  cudaGraph_t during, after;
  const cudaGraphNode_t* last;
  size_t count = 0, earlier = 0;
  call_cuda12("cudaStreamGetCaptureInfo_v2", stream, &status, &id, &during, &last, &count);
  call_cuda12("cudaGraphNodeGetDependencies", last[0], nullptr, &earlier);
  cudaStreamEndCapture(stream, &after);
  cudaFree(memory);
  int (*driver_version)(int*), version = 0;
  cudaGetDriverEntryPointByVersion("cuDriverGetVersion", reinterpret_cast<void**>(&driver_version), 12000, 0);
  driver_version(&version);
  std::printf("%d %d %d %zu %zu %d\n", status, id != 0, during == after, count, earlier, version);
}

// Two kernels add to one variable. The third has what we cannot even parse, and is never launched.
std::string large_ptx(unsigned architecture) {
  return ".version 8.8\n.target sm_" + std::to_string(architecture) + R"(
.address_size 64
.global .u32 total = 100;
.visible .entry one() { red.global.add.u32 [total], 1; }
.visible .entry ten() { red.global.add.u32 [total], 10; }
.visible .entry clustered() .reqnctapercluster 2 { ret; }
)" + std::string(1 << 17, ' ');
}

std::string entry(unsigned architecture, const std::string& compression) {
  const std::string text = large_ptx(architecture);
  std::string packed(text.size(), '\0');
  packed.resize(compression == "zstd" ? ZSTD_compress(packed.data(), packed.size(), text.data(), text.size(), 1)
                                      : LZ4_compress_default(text.data(), packed.data(), text.size(), packed.size()));
  const uint64_t header[8] = {64ULL << 32 | 1,
                              packed.size(),
                              packed.size(),
                              uint64_t{architecture} << 32,
                              0,
                              compression == "zstd" ? 0x8011U : 0x2011U,
                              0,
                              text.size() + (compression == "damaged")};
  return std::string(reinterpret_cast<const char*>(header), sizeof header) + packed;
}

void fat_binary(const std::string& compression) {
  const std::string entries = entry(120, compression) + entry(75, compression) + entry(80, compression);
  const uint64_t header[2] = {0x00100001BA55ED50, entries.size()};
  static const std::string image = std::string(reinterpret_cast<const char*>(header), sizeof header) + entries;
  static const void* wrapper[2] = {nullptr, image.data()};
  static int one, ten, total;
  void** module = __cudaRegisterFatBinary(wrapper);
  __cudaRegisterFunction(module, &one, nullptr, "one", 0, nullptr, nullptr, nullptr, nullptr, nullptr);
  __cudaRegisterFunction(module, &ten, nullptr, "ten", 0, nullptr, nullptr, nullptr, nullptr, nullptr);
  __cudaRegisterVar(module, &total, nullptr, "total", 0, sizeof total, 0, 0);
  for (const int* kernel : {&one, &ten, &one}) cudaLaunchKernel(kernel, dim3(1), dim3(1), nullptr, 0, nullptr);
  int sum = 0;
  cudaFuncAttributes attributes;
  cudaMemcpyFromSymbol(&sum, &total, sizeof sum);
  cudaFuncGetAttributes(&attributes, &one);
  std::printf("%d %d\n", sum, attributes.ptxVersion);
}

int main(int, char** argv) {
  const std::string what = argv[1];
  what == "abi" ? abi() : what == "capture" ? capture() : fat_binary(what);
}
