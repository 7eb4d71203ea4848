// Included ahead of every .cu file: the device language, and the standard headers that nvcc brings in unasked.
#pragma once
#pragma clang system_header

#include "hide_macros.h"

#define __CUDACC__ 1
#define __CUDACC_VER_MAJOR__ 13
#define __CUDACC_VER_MINOR__ 0
#define __CUDACC_VER_BUILD__ 0
#define __CUDACC_EXTENDED_LAMBDA__ 1
#define __CUDACC_RELAXED_CONSTEXPR__ 1
#define __WARPGLASS__ 1

// clang-format off
#include "../host_defines.h"
#include "../device_launch_parameters.h"
#include "../vector_functions.h"

// These come before <cmath>, whose constexpr functions would otherwise be compiled for the device as well.
#include "traits.h"
#include "numeric_intrinsics.h"
#include "math.h"
#include "c_library.h"

#include <assert.h>
#include <new>
#ifdef __CUDACC_RTC__
#include "nvrtc_builtins.h"
#else
#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <type_traits>
#include <utility>
#endif

#include "atomics.h"
#include "memory_intrinsics.h"
#include "warp_intrinsics.h"

#include "../cuda_runtime.h"
#include "device_runtime.h"
#include "textures.h"
// clang-format on

#ifndef __CUDA_ARCH__
// Pads the file's __managed__ variables to whole pages, so that the runtime can watch the host's use of them.
asm(".pushsection wg_managed, 1, \"aw\", @progbits\n.balign 4096\n.popsection");
// The linker defines these. The priority runs this before clang's
// constructor, which registers the variables.
extern "C" __attribute__((weak, visibility("hidden"))) char __start_wg_managed[], __stop_wg_managed[];
// Weak, so that a Makefile can link against NVIDIA's libcudart.so.13, for which ours then stands in.
extern "C" __attribute__((weak)) void __cudaRegisterManagedSection(const char* begin, const char* end);
__attribute__((constructor(101))) static void __wg_register_managed() {
  if (__cudaRegisterManagedSection) __cudaRegisterManagedSection(__start_wg_managed, __stop_wg_managed);
}
#ifdef WG_RELOCATABLE
// Clang registers only a file with a kernel or a variable, but others may call this one's functions.
__attribute__((used)) static __device__ char __wg_registers_its_file;
#endif
#endif

#include "restore_macros.h"
