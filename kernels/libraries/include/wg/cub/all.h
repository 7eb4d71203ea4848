// Warpglass's CUB: the collectives, and the algorithms for the whole device, which are made of our Thrust's kernels.
#pragma once
#pragma GCC system_header

#include <wg/thrust/all.h>

#include "collectives.h"

#ifdef __CUDACC__
#include <wg/hide_macros.h>

#include "device.h"

#include <wg/restore_macros.h>
#endif
