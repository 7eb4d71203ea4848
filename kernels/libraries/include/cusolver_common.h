/* Only the types that PyTorch's headers mention, so that its extensions compile. cuSOLVER's functions are refused. */
#ifndef CUSOLVER_COMMON_H_
#define CUSOLVER_COMMON_H_

typedef enum { CUSOLVER_STATUS_SUCCESS = 0, CUSOLVER_STATUS_INVALID_VALUE = 3 } cusolverStatus_t;

#endif
