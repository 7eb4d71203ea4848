#include "tests/simt/cuda/cuda_shell.h"

using warpglass::testing::check_contains;
using warpglass::testing::CudaShell;
using warpglass::testing::Finished;

BOOST_FIXTURE_TEST_SUITE(cuda_kernels, CudaShell)

BOOST_AUTO_TEST_CASE(managed_memory_needs_no_copies) { check_prints("kernels", "managed", "1998"); }

BOOST_AUTO_TEST_CASE(a_rotation_becomes_a_funnel_shift) { check_prints("kernels", "rotate", "78123456 78123456"); }

BOOST_AUTO_TEST_CASE(a_shuffle_ignores_the_unset_inputs_of_other_lanes) {
  for (const char* mode : {"--mode functional", "--mode sampled", "--mode timed"})
    check_prints("kernels", "broadcast", "32", mode);
}

BOOST_AUTO_TEST_CASE(printed_lines_arrive_when_the_host_waits) {
  check_prints("kernels", "print",
               "launched\n-7 2.50 1099511627776 first\n-7 2.50 1099511627776 again\nsynchronized\n");
}

BOOST_AUTO_TEST_CASE(a_fault_arrives_at_the_next_wait_and_sticks_until_a_reset) {
  const Finished finished = scenario("kernels", "overrun");
  BOOST_TEST(finished.status == 101);
  BOOST_TEST(finished.out == "0 700 700 700 700 0 0 ");
  const nlohmann::json finding = finding_at("out-of-bounds", "kernels.cu", "overrun");
  BOOST_TEST(finding["thread"][0] == 16);
  check_contains(finding["message"].get<std::string>(), {"4 bytes", "64-byte"});
}

BOOST_AUTO_TEST_CASE(a_lock_works_within_a_warp) { check_prints("kernels", "lock", "64"); }

BOOST_AUTO_TEST_CASE(a_lock_that_is_never_released_is_a_hang) {
  BOOST_TEST(scenario("kernels", "deadlock").status == 102);
  finding_at("hang", "kernels.cu", "spins");
}

BOOST_AUTO_TEST_CASE(a_failed_assertion_has_its_own_code) {
  const Finished finished = scenario("kernels", "assertion");
  BOOST_TEST(finished.status == 101);
  BOOST_TEST(finished.out == "710 ");
  check_contains(finished.err, {"value > 0", fmt::format("kernels.cu:{}", line_of("kernels.cu", "asserts"))});
}

// 100 + 3 * (1 + 10 + 3); then a name in place of a symbol, and a copy larger than its variable.
BOOST_AUTO_TEST_CASE(constant_device_and_managed_variables) { check_prints("kernels", "symbols", "142 4 42 13 1 "); }

BOOST_AUTO_TEST_CASE(recursion_function_pointers_and_lambdas) { check_prints("kernels", "calls", "990 1055"); }

BOOST_AUTO_TEST_CASE(math_agrees_with_the_hosts_for_every_kind_of_argument) { check_prints("kernels", "math", "24"); }

BOOST_AUTO_TEST_CASE(intrinsics_give_their_values) {
  check_prints("kernels", "intrinsics", "4 20 9 0 15 2 3 1 5 8 496 7 15 ");
}

BOOST_AUTO_TEST_CASE(unoptimised_code_gives_the_same_values) {
  check_prints("kernels", "math", "24", "-G");
  check_prints("kernels", "calls", "990 1055", "-G");
}

// Thread 101 is in the tiles 96..103 and 64..127, and third of the odd threads 97..127.
BOOST_AUTO_TEST_CASE(tiles_of_every_kind) {
  check_prints("groups_and_textures", "tiles", "5 12 1 796 490 17 127 38 67 2 1792 ");
}

BOOST_AUTO_TEST_CASE(a_grid_syncs_only_in_a_cooperative_launch_that_fits) {
  check_prints("groups_and_textures", "grid", "720 0 0 192 191");
  const Finished finished = scenario("groups_and_textures", "grid_without_cooperation");
  BOOST_TEST(finished.status == 101);
  check_contains(finished.err, {"cudaLaunchCooperativeKernel"});
}

BOOST_AUTO_TEST_CASE(a_split_barrier_orders_two_warps) { check_prints("groups_and_textures", "split_barrier", "63 1"); }

// The fifth is 0.75 * (1 + 2) / 2 + 0.25 * (3 + 4) / 2.
BOOST_AUTO_TEST_CASE(textures_clamp_wrap_mirror_and_interpolate) {
  check_prints("groups_and_textures", "textures", "2 0 3 2 2 9 ");
}

BOOST_AUTO_TEST_SUITE_END()
