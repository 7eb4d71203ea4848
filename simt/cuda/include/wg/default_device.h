// NVRTC's --device-as-default-execution-space: from here on, what has no execution space is the device's.
#pragma clang force_cuda_host_device begin
#pragma clang attribute __wg_default_device.push(__attribute__((device)), apply_to = variable(is_global))
