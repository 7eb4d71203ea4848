/* See cusolver_common.h. */
#ifndef CUSOLVERDN_H_
#define CUSOLVERDN_H_

#include <cublas_v2.h>
#include <cusolver_common.h>

typedef struct cusolverDnContext* cusolverDnHandle_t;

#endif
