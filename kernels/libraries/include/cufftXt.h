/* cuFFT's plans whose types are given one by one. */
#ifndef _CUFFTXT_H_
#define _CUFFTXT_H_

#include "cufft.h"

#ifdef __cplusplus
extern "C" {
#endif

cufftResult cufftXtMakePlanMany(cufftHandle plan, int rank, long long* lengths, long long* input_room,
                                long long input_stride, long long input_distance, cudaDataType input_type,
                                long long* output_room, long long output_stride, long long output_distance,
                                cudaDataType output_type, long long batch, size_t* work_bytes, cudaDataType compute);
cufftResult cufftXtExec(cufftHandle plan, void* input, void* output, int direction);

#ifdef __cplusplus
}
#endif

#endif
