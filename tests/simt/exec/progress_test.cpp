// Kernels that finish, though they look as if they might not, and warps that must stay whole.
#include "tests/simt/exec/kernels.h"

namespace warpglass::testing {

BOOST_AUTO_TEST_SUITE(progress)

BOOST_AUTO_TEST_CASE(a_warp_that_has_stopped_spinning_is_not_hung) {
  TestGpu gpu;
  gpu.run(exec_kernels(), "wait_then_work", blocks_of(2, 1), {gpu.out, 60000, 200000});
  BOOST_TEST(gpu.out.to_vector<int>()[1] != 0);
}

BOOST_AUTO_TEST_CASE(waiting_for_the_clock_is_not_a_hang) {
  TestGpu gpu;
  BOOST_TEST(gpu.run(exec_kernels(), "wait_with_timeout", {}, {gpu.out, 2'000'000LL}).at("sm__cycles_elapsed.max") >
             2e6);
}

BOOST_AUTO_TEST_CASE(a_lock_with_a_divergent_back_off_works_within_a_warp) {
  on_every_build_and_mode([](TestGpu& gpu, const CudaFile& file) {
    gpu.run(file, "lock_with_back_off", blocks_of(1, 32), {gpu.out, 1});
    BOOST_TEST(gpu.out.to_vector<int>()[1] == 32);
  });
}

BOOST_AUTO_TEST_CASE(lanes_wait_for_a_loop_of_atomics_that_makes_progress) {
  TestGpu gpu;
  gpu.run(exec_kernels(), "one_lane_counts", blocks_of(1, 32), {gpu.out, 500});
  BOOST_TEST(gpu.out.to_vector<int>()[5] == -1);
}

BOOST_AUTO_TEST_CASE(an_early_return_does_not_keep_the_other_lanes_apart) {
  TestGpu gpu;
  gpu.run(exec_kernels(), "return_never_taken", blocks_of(1, 32), {gpu.out, 77});
  BOOST_TEST(gpu.out.to_vector<int>()[5] == -1);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace warpglass::testing
