/* The calls that take a stream or use the default one. Each has a twin, for which the default stream is the calling
   thread's own. --default-stream per-thread chooses the twins. */
#pragma once

/* X(function, suffix of its twin) */
/* clang-format off */
#define __WG_PER_THREAD_TWINS(X)                                                                                       \
  X(cudaEventRecord, _ptsz) X(cudaEventRecordWithFlags, _ptsz) X(cudaFreeAsync, _ptsz) X(cudaGraphLaunch, _ptsz)       \
  X(cudaGraphUpload, _ptsz) X(cudaLaunchCooperativeKernel, _ptsz) X(cudaLaunchHostFunc, _ptsz)                         \
  X(cudaLaunchKernel, _ptsz) X(cudaLaunchKernelExC, _ptsz) X(cudaMallocAsync, _ptsz) X(cudaMemPrefetchAsync, _ptsz)    \
  X(cudaMemcpy, _ptds) X(cudaMemcpy2D, _ptds) X(cudaMemcpy2DAsync, _ptsz) X(cudaMemcpy2DFromArray, _ptds)              \
  X(cudaMemcpy2DToArray, _ptds) X(cudaMemcpy3D, _ptds) X(cudaMemcpy3DAsync, _ptsz) X(cudaMemcpyAsync, _ptsz)           \
  X(cudaMemcpyFromArray, _ptds) X(cudaMemcpyFromSymbol, _ptds) X(cudaMemcpyFromSymbolAsync, _ptsz)                     \
  X(cudaMemcpyToArray, _ptds) X(cudaMemcpyToSymbol, _ptds) X(cudaMemcpyToSymbolAsync, _ptsz) X(cudaMemset, _ptds)      \
  X(cudaMemset2D, _ptds) X(cudaMemset2DAsync, _ptsz) X(cudaMemset3D, _ptds) X(cudaMemsetAsync, _ptsz)                  \
  X(cudaStreamAddCallback, _ptsz) X(cudaStreamAttachMemAsync, _ptsz) X(cudaStreamBeginCapture, _ptsz)                  \
  X(cudaStreamEndCapture, _ptsz) X(cudaStreamGetFlags, _ptsz) X(cudaStreamGetPriority, _ptsz)                          \
  X(cudaStreamIsCapturing, _ptsz) X(cudaStreamQuery, _ptsz) X(cudaStreamSetAttribute, _ptsz)                           \
  X(cudaStreamSynchronize, _ptsz) X(cudaStreamWaitEvent, _ptsz) X(cudaStreamGetCaptureInfo, _ptsz)
/* clang-format on */

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define __WG_PRAGMA(text) _Pragma(#text)
#define __WG_CHOOSE_TWIN(name, suffix) __WG_PRAGMA(redefine_extname name name##suffix)
__WG_PER_THREAD_TWINS(__WG_CHOOSE_TWIN)
__WG_CHOOSE_TWIN(__cudaPushCallConfiguration, _ptsz)
#endif
