/* The CUDA runtime API, with its C++ overloads. */
#ifndef __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_H__

#include "wg/hide_macros.h"

#include "cuda_runtime_api.h"
#include "driver_functions.h"
#include "vector_functions.h"

#ifdef __cplusplus
#include "wg/runtime_overloads.h"
#endif

#include "wg/restore_macros.h"

#endif
