# Programs include Thrust and CUB by these names, and each leads to ours. NVIDIA's nvcc searches the CPATH that
# `warpglass env` sets ahead of its own, so for that compiler they step aside.
function(forward_headers pattern ours)
  foreach(name IN LISTS ARGN)
    string(REPLACE * ${name} header ${pattern})
    file(CONFIGURE OUTPUT ${toolkit}/include/${header} @ONLY CONTENT [[
#pragma GCC system_header
#if defined(__CUDACC__) && !defined(__WARPGLASS__)
#include_next <@header@>
#else
#include <wg/@ours@.h>
#endif
]])
  endforeach()
endfunction()

forward_headers(thrust/*.h thrust/all
  adjacent_difference advance binary_search copy count device_free device_malloc device_ptr device_reference
  device_vector distance equal execution_policy extrema fill find for_each functional gather generate host_vector
  inner_product logical memory merge pair partition random reduce remove replace reverse scan scatter sequence sort swap
  system_error tabulate transform transform_reduce transform_scan tuple unique version
  iterator/constant_iterator iterator/counting_iterator iterator/discard_iterator iterator/iterator_traits
  iterator/permutation_iterator iterator/reverse_iterator iterator/transform_iterator iterator/zip_iterator
  random/linear_congruential_engine random/normal_distribution random/uniform_int_distribution
  random/uniform_real_distribution system/cuda/error system/cuda/execution_policy)
# It stands alone, since every PyTorch extension includes it.
forward_headers(thrust/*.h thrust/complex complex)
forward_headers(cub/*.cuh cub/collectives
  block/block_load block/block_reduce block/block_scan block/block_store thread/thread_operators version
  warp/warp_reduce warp/warp_scan)
forward_headers(cub/*.cuh cub/all
  cub device/device_radix_sort device/device_reduce device/device_scan device/device_select)
