// CUB's reductions, scans, loads and stores for a warp or a block. Each has one algorithm, made of shuffles.
#pragma once
#pragma GCC system_header

#include <wg/hide_macros.h>

#include <type_traits>

#define CUB_VERSION 300000

#include "operators.h"
#ifdef __CUDACC__
// In order: each part uses only those above it.
// clang-format off
#include "warp.h"
#include "block.h"
#include "tiles.h"
// clang-format on
#endif

#include <wg/restore_macros.h>
