# Programs include Thrust by these names, and each leads to all of ours. NVIDIA's nvcc searches the CPATH that
# `warpglass env` sets ahead of its own Thrust, so for that compiler they step aside.
set(names
  adjacent_difference advance binary_search copy count device_free device_malloc device_ptr device_reference
  device_vector distance equal execution_policy extrema fill find for_each functional gather generate host_vector
  inner_product logical memory merge pair partition random reduce remove replace reverse scan scatter sequence sort swap
  system_error tabulate transform transform_reduce transform_scan tuple unique version
  iterator/constant_iterator iterator/counting_iterator iterator/discard_iterator iterator/iterator_traits
  iterator/permutation_iterator iterator/reverse_iterator iterator/transform_iterator iterator/zip_iterator
  random/linear_congruential_engine random/normal_distribution random/uniform_int_distribution
  random/uniform_real_distribution system/cuda/error system/cuda/execution_policy)
foreach(name IN LISTS names ITEMS complex)
  set(ours all)
  if(name STREQUAL complex)
    set(ours complex)  # It stands alone, since every PyTorch extension includes it.
  endif()
  file(CONFIGURE OUTPUT ${toolkit}/include/thrust/${name}.h @ONLY CONTENT [[
#pragma GCC system_header
#if defined(__CUDACC__) && !defined(__WARPGLASS__)
#include_next <thrust/@name@.h>
#else
#include <wg/thrust/@ours@.h>
#endif
]])
endforeach()
