#include <nvrtc.h>

nvrtcResult nvrtcVersion(int* major, int* minor) {
  if (major == nullptr || minor == nullptr) return NVRTC_ERROR_INVALID_INPUT;
  *major = WARPGLASS_NVRTC_MAJOR;
  *minor = WARPGLASS_NVRTC_MINOR;
  return NVRTC_SUCCESS;
}
