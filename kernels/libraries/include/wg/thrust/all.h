// Warpglass's Thrust. Each algorithm is written once, for host and device, from the three steps of primitives.h.
#pragma once
#pragma GCC system_header

#include <wg/hide_macros.h>

#if __cplusplus < 201703L
#error "Thrust needs -std=c++17 or later, as it does in CUDA 13"
#endif

#define THRUST_VERSION 300000
#define THRUST_MAJOR_VERSION 3
#define THRUST_MINOR_VERSION 0
#define THRUST_SUBMINOR_VERSION 0
#define THRUST_PATCH_NUMBER 0

#include <cuda_runtime.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <iterator>
#include <limits>
#include <memory>
#include <stdexcept>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

// In order: each part uses only those above it.
// clang-format off
#include "execution.h"

// These are for both sides. Clang compiles an inline function for a side only once that side calls it.
#pragma clang force_cuda_host_device begin
#include "tuple.h"
#include "functional.h"
#include "iterators.h"
#include "device_ptr.h"
#include "random.h"
#pragma clang force_cuda_host_device end

#include "kernels.h"

#pragma clang force_cuda_host_device begin
#include "primitives.h"
#include "transforms.h"
#include "reductions.h"
#include "scans.h"
#include "compaction.h"
#include "sorting.h"
#pragma clang force_cuda_host_device end

#include "copy.h"
#include "vectors.h"
// clang-format on

#include <wg/restore_macros.h>
