/* NVTX's ranges, which label the work within them in the profile, and its marks, which do nothing. */
#pragma once

typedef unsigned long long nvtxRangeId_t;

#ifdef __cplusplus
extern "C" {
#endif
/* Weak, since NVTX needs no library to be linked. */
__attribute__((weak)) int __cudaRangePush(const char* name);
__attribute__((weak)) int __cudaRangePop(void);
__attribute__((weak)) nvtxRangeId_t __cudaRangeStart(const char* name);
__attribute__((weak)) void __cudaRangeEnd(nvtxRangeId_t range);
#ifdef __cplusplus
}
#endif

static inline int nvtxRangePushA(const char* name) { return __cudaRangePush ? __cudaRangePush(name) : 0; }
static inline int nvtxRangePop(void) { return __cudaRangePop ? __cudaRangePop() : 0; }
static inline nvtxRangeId_t nvtxRangeStartA(const char* name) { return __cudaRangeStart ? __cudaRangeStart(name) : 0; }
static inline void nvtxRangeEnd(nvtxRangeId_t range) {
  if (__cudaRangeEnd) __cudaRangeEnd(range);
}
static inline void nvtxMarkA(const char* name) { (void)name; }

#define nvtxRangePush nvtxRangePushA
#define nvtxRangeStart nvtxRangeStartA
#define nvtxMark nvtxMarkA
