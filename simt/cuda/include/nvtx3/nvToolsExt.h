/* NVTX's ranges and marks. As when no profiler is attached, they do nothing. */
#pragma once

static inline int nvtxRangePushA(const char* name) { return (void)name, 0; }
static inline int nvtxRangePop(void) { return 0; }
typedef unsigned long long nvtxRangeId_t;
static inline nvtxRangeId_t nvtxRangeStartA(const char* name) { return (void)name, 0; }
static inline void nvtxRangeEnd(nvtxRangeId_t range) { (void)range; }
static inline void nvtxMarkA(const char* name) { (void)name; }

#define nvtxRangePush nvtxRangePushA
#define nvtxRangeStart nvtxRangeStartA
#define nvtxMark nvtxMarkA
