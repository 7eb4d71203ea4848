/* Many programs include the driver API's header and call nothing from it. The API itself is not supported. */
#ifndef __WG_CUDA_H__
#define __WG_CUDA_H__

#include <stdint.h>
#include <stdlib.h>

#define CUDA_VERSION 13000

#endif
