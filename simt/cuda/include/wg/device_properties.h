/* What a program can ask about the device. */
#pragma once

#include <stddef.h>

typedef struct CUuuid_st {
  char bytes[16];
} cudaUUID_t;

/* An extension shares this structure with its PyTorch, which was built for CUDA 12. */
#ifdef TORCH_EXTENSION_NAME
#define __WG_IN_12(field) int field;
#define cudaGetDeviceProperties cudaGetDeviceProperties_v2
#else
#define __WG_IN_12(field)
#endif

/* clang-format off */
/* Laid out as in CUDA 13, so that code from its nvcc can use our runtime. Fields that 13 dropped are at the end. */
typedef struct cudaDeviceProp {
  char name[256];
  cudaUUID_t uuid;
  char luid[8];
  unsigned int luidDeviceNodeMask;
  size_t totalGlobalMem, sharedMemPerBlock;
  int regsPerBlock, warpSize;
  size_t memPitch;
  int maxThreadsPerBlock, maxThreadsDim[3], maxGridSize[3];
  __WG_IN_12(clockRate)
  size_t totalConstMem;
  int major, minor;
  size_t textureAlignment, texturePitchAlignment;
  __WG_IN_12(deviceOverlap)
  int multiProcessorCount;
  __WG_IN_12(kernelExecTimeoutEnabled)
  int integrated, canMapHostMemory;
  __WG_IN_12(computeMode)
  int maxTexture1D, maxTexture1DMipmap;
  __WG_IN_12(maxTexture1DLinear)
  int maxTexture2D[2], maxTexture2DMipmap[2], maxTexture2DLinear[3];
  int maxTexture2DGather[2], maxTexture3D[3], maxTexture3DAlt[3], maxTextureCubemap, maxTexture1DLayered[2];
  int maxTexture2DLayered[3], maxTextureCubemapLayered[2];
  int maxSurface1D, maxSurface2D[2], maxSurface3D[3], maxSurface1DLayered[2], maxSurface2DLayered[3];
  int maxSurfaceCubemap, maxSurfaceCubemapLayered[2];
  size_t surfaceAlignment;
  int concurrentKernels, ECCEnabled, pciBusID, pciDeviceID, pciDomainID, tccDriver, asyncEngineCount;
  int unifiedAddressing;
  __WG_IN_12(memoryClockRate)
  int memoryBusWidth, l2CacheSize, persistingL2CacheMaxSize, maxThreadsPerMultiProcessor;
  int streamPrioritiesSupported, globalL1CacheSupported, localL1CacheSupported;
  size_t sharedMemPerMultiprocessor;
  int regsPerMultiprocessor, managedMemory, isMultiGpuBoard, multiGpuBoardGroupID, hostNativeAtomicSupported;
  __WG_IN_12(singleToDoublePrecisionPerfRatio)
  int pageableMemoryAccess, concurrentManagedAccess, computePreemptionSupported, canUseHostPointerForRegisteredMem;
  int cooperativeLaunch;
  __WG_IN_12(cooperativeMultiDeviceLaunch)
  size_t sharedMemPerBlockOptin;
  int pageableMemoryAccessUsesHostPageTables, directManagedMemAccessFromHost, maxBlocksPerMultiProcessor;
  int accessPolicyMaxWindowSize;
  size_t reservedSharedMemPerBlock;
  int hostRegisterSupported, sparseCudaArraySupported, hostRegisterReadOnlySupported;
  int timelineSemaphoreInteropSupported, memoryPoolsSupported, gpuDirectRDMASupported;
  unsigned int gpuDirectRDMAFlushWritesOptions;
  int gpuDirectRDMAWritesOrdering;
  unsigned int memoryPoolSupportedHandleTypes;
  int deferredMappingCudaArraySupported, ipcEventSupported, clusterLaunch, unifiedFunctionPointers;
#ifdef TORCH_EXTENSION_NAME
  int reserved[63];
#else
  int deviceNumaConfig, deviceNumaId, mpsEnabled, hostNumaId;
  unsigned int gpuPciDeviceID, gpuPciSubsystemID;
  int hostNumaMultinodeIpcSupported;
  int reserved[48];
  int clockRate, memoryClockRate, deviceOverlap, kernelExecTimeoutEnabled, computeMode, maxTexture1DLinear;
  int singleToDoublePrecisionPerfRatio, cooperativeMultiDeviceLaunch;
#endif
} cudaDeviceProp;
/* clang-format on */

/* X(name after cudaDevAttr, number, field of cudaDeviceProp) */
#define __WG_DEVICE_ATTRIBUTES(X)                                                        \
  X(MaxThreadsPerBlock, 1, maxThreadsPerBlock)                                           \
  X(MaxBlockDimX, 2, maxThreadsDim[0])                                                   \
  X(MaxBlockDimY, 3, maxThreadsDim[1])                                                   \
  X(MaxBlockDimZ, 4, maxThreadsDim[2])                                                   \
  X(MaxGridDimX, 5, maxGridSize[0])                                                      \
  X(MaxGridDimY, 6, maxGridSize[1])                                                      \
  X(MaxGridDimZ, 7, maxGridSize[2])                                                      \
  X(MaxSharedMemoryPerBlock, 8, sharedMemPerBlock)                                       \
  X(TotalConstantMemory, 9, totalConstMem)                                               \
  X(WarpSize, 10, warpSize)                                                              \
  X(MaxPitch, 11, memPitch)                                                              \
  X(MaxRegistersPerBlock, 12, regsPerBlock)                                              \
  X(ClockRate, 13, clockRate)                                                            \
  X(TextureAlignment, 14, textureAlignment)                                              \
  X(GpuOverlap, 15, deviceOverlap)                                                       \
  X(MultiProcessorCount, 16, multiProcessorCount)                                        \
  X(KernelExecTimeout, 17, kernelExecTimeoutEnabled)                                     \
  X(Integrated, 18, integrated)                                                          \
  X(CanMapHostMemory, 19, canMapHostMemory)                                              \
  X(ComputeMode, 20, computeMode)                                                        \
  X(MaxTexture1DWidth, 21, maxTexture1D)                                                 \
  X(MaxTexture2DWidth, 22, maxTexture2D[0])                                              \
  X(MaxTexture2DHeight, 23, maxTexture2D[1])                                             \
  X(MaxTexture3DWidth, 24, maxTexture3D[0])                                              \
  X(MaxTexture3DHeight, 25, maxTexture3D[1])                                             \
  X(MaxTexture3DDepth, 26, maxTexture3D[2])                                              \
  X(MaxTexture2DLayeredWidth, 27, maxTexture2DLayered[0])                                \
  X(MaxTexture2DLayeredHeight, 28, maxTexture2DLayered[1])                               \
  X(MaxTexture2DLayeredLayers, 29, maxTexture2DLayered[2])                               \
  X(SurfaceAlignment, 30, surfaceAlignment)                                              \
  X(ConcurrentKernels, 31, concurrentKernels)                                            \
  X(EccEnabled, 32, ECCEnabled)                                                          \
  X(PciBusId, 33, pciBusID)                                                              \
  X(PciDeviceId, 34, pciDeviceID)                                                        \
  X(TccDriver, 35, tccDriver)                                                            \
  X(MemoryClockRate, 36, memoryClockRate)                                                \
  X(GlobalMemoryBusWidth, 37, memoryBusWidth)                                            \
  X(L2CacheSize, 38, l2CacheSize)                                                        \
  X(MaxThreadsPerMultiProcessor, 39, maxThreadsPerMultiProcessor)                        \
  X(AsyncEngineCount, 40, asyncEngineCount)                                              \
  X(UnifiedAddressing, 41, unifiedAddressing)                                            \
  X(MaxTexture1DLayeredWidth, 42, maxTexture1DLayered[0])                                \
  X(MaxTexture1DLayeredLayers, 43, maxTexture1DLayered[1])                               \
  X(PciDomainId, 50, pciDomainID)                                                        \
  X(TexturePitchAlignment, 51, texturePitchAlignment)                                    \
  X(MaxTextureCubemapWidth, 52, maxTextureCubemap)                                       \
  X(MaxSurface1DWidth, 55, maxSurface1D)                                                 \
  X(MaxSurface2DWidth, 56, maxSurface2D[0])                                              \
  X(MaxSurface2DHeight, 57, maxSurface2D[1])                                             \
  X(MaxSurface3DWidth, 58, maxSurface3D[0])                                              \
  X(MaxSurface3DHeight, 59, maxSurface3D[1])                                             \
  X(MaxSurface3DDepth, 60, maxSurface3D[2])                                              \
  X(MaxTexture1DLinearWidth, 69, maxTexture1DLinear)                                     \
  X(MaxTexture2DLinearWidth, 70, maxTexture2DLinear[0])                                  \
  X(MaxTexture2DLinearHeight, 71, maxTexture2DLinear[1])                                 \
  X(MaxTexture2DLinearPitch, 72, maxTexture2DLinear[2])                                  \
  X(ComputeCapabilityMajor, 75, major)                                                   \
  X(ComputeCapabilityMinor, 76, minor)                                                   \
  X(StreamPrioritiesSupported, 78, streamPrioritiesSupported)                            \
  X(GlobalL1CacheSupported, 79, globalL1CacheSupported)                                  \
  X(LocalL1CacheSupported, 80, localL1CacheSupported)                                    \
  X(MaxSharedMemoryPerMultiprocessor, 81, sharedMemPerMultiprocessor)                    \
  X(MaxRegistersPerMultiprocessor, 82, regsPerMultiprocessor)                            \
  X(ManagedMemory, 83, managedMemory)                                                    \
  X(IsMultiGpuBoard, 84, isMultiGpuBoard)                                                \
  X(MultiGpuBoardGroupID, 85, multiGpuBoardGroupID)                                      \
  X(HostNativeAtomicSupported, 86, hostNativeAtomicSupported)                            \
  X(SingleToDoublePrecisionPerfRatio, 87, singleToDoublePrecisionPerfRatio)              \
  X(PageableMemoryAccess, 88, pageableMemoryAccess)                                      \
  X(ConcurrentManagedAccess, 89, concurrentManagedAccess)                                \
  X(ComputePreemptionSupported, 90, computePreemptionSupported)                          \
  X(CanUseHostPointerForRegisteredMem, 91, canUseHostPointerForRegisteredMem)            \
  X(CooperativeLaunch, 95, cooperativeLaunch)                                            \
  X(CooperativeMultiDeviceLaunch, 96, cooperativeMultiDeviceLaunch)                      \
  X(MaxSharedMemoryPerBlockOptin, 97, sharedMemPerBlockOptin)                            \
  X(HostRegisterSupported, 99, hostRegisterSupported)                                    \
  X(PageableMemoryAccessUsesHostPageTables, 100, pageableMemoryAccessUsesHostPageTables) \
  X(DirectManagedMemAccessFromHost, 101, directManagedMemAccessFromHost)                 \
  X(MaxBlocksPerMultiprocessor, 106, maxBlocksPerMultiProcessor)                         \
  X(MaxPersistingL2CacheSize, 108, persistingL2CacheMaxSize)                             \
  X(MaxAccessPolicyWindowSize, 109, accessPolicyMaxWindowSize)                           \
  X(ReservedSharedMemoryPerBlock, 111, reservedSharedMemPerBlock)                        \
  X(HostRegisterReadOnlySupported, 113, hostRegisterReadOnlySupported)                   \
  X(MemoryPoolsSupported, 115, memoryPoolsSupported)                                     \
  X(GPUDirectRDMASupported, 116, gpuDirectRDMASupported)                                 \
  X(MemoryPoolSupportedHandleTypes, 119, memoryPoolSupportedHandleTypes)                 \
  X(ClusterLaunch, 120, clusterLaunch)                                                   \
  X(IpcEventSupport, 125, ipcEventSupported)

#define __WG_ATTRIBUTE_ENUMERATOR(name, number, field) cudaDevAttr##name = number,
typedef enum cudaDeviceAttr { __WG_DEVICE_ATTRIBUTES(__WG_ATTRIBUTE_ENUMERATOR) } cudaDeviceAttr;
