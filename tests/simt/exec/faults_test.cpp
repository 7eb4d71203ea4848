#include "tests/simt/exec/kernels.h"
#include "tests/support/process.h"

namespace warpglass::testing {

BOOST_AUTO_TEST_SUITE(faults)

BOOST_AUTO_TEST_CASE(a_read_past_an_allocation_names_thread_line_and_allocation) {
  on_every_build_and_mode([](TestGpu& gpu, const CudaFile& file) {
    const simt::Buffer small = gpu.allocate(64);
    const auto finding = fault_of([&] { gpu.run(file, "read_then_wait", blocks_of(1, 32), {small, gpu.out}); });
    BOOST_TEST(finding.kind == "out-of-bounds");
    BOOST_TEST(finding.kernel == "read_then_wait");
    BOOST_TEST(finding.thread.x == 16U);
    BOOST_TEST(finding.where.line == file.line_of("value = in[threadIdx.x]"));
    check_contains(finding.message, {"read of 4 bytes", "0 bytes past the end of a 64-byte allocation"});
  });
}

BOOST_AUTO_TEST_CASE(wild_addresses_are_told_apart) {
  TestGpu gpu;
  const auto fault_at = [&](std::uint64_t address) {
    return fault_of([&] { gpu.run(exec_kernels(), "read_then_wait", blocks_of(1, 32), {address, gpu.out}); });
  };
  const float on_host = 0;
  check_contains(fault_at(0).message, {"null pointer"});
  check_contains(fault_at(reinterpret_cast<std::uint64_t>(&on_host)).message, {"host pointer"});
  check_contains(fault_at(gpu.out.address() - 8).message, {"8 bytes before"});
  BOOST_TEST(fault_at(~std::uint64_t{0} - 3).kind == "out-of-bounds");
  BOOST_TEST(fault_at(gpu.in.address() + 2).kind == "misaligned");
  const std::uint64_t freed = gpu.allocate(256).address();
  BOOST_TEST(fault_at(freed).kind == "use-after-free");
}

BOOST_AUTO_TEST_CASE(a_shared_overrun_does_not_land_in_the_next_variable) {
  for (const int index : {8, -1}) {
    TestGpu gpu;
    const auto finding =
        fault_of([&] { gpu.run(exec_kernels(), "overrun_shared", blocks_of(1, 8), {gpu.out, index}); });
    BOOST_TEST(finding.where.line == exec_kernels().line_of("first[index] = 2"));
    check_contains(finding.message,
                   {"shared write", fmt::format("offset {} of the 32-byte shared variable", 4 * index), "first"});
  }
}

BOOST_AUTO_TEST_CASE(the_lowest_faulting_block_is_reported) {
  TestGpu gpu(simt::Mode::Functional);
  BOOST_TEST(fault_of([&] {
               gpu.run(exec_kernels(), "write_from_block", blocks_of(40000, 1), {gpu.out, 19000U});
             }).block.x == 19000U);
}

BOOST_AUTO_TEST_CASE(a_failed_assert_is_quoted) {
  TestGpu gpu;
  const auto finding = fault_of([&] { gpu.run(exec_kernels(), "insist", blocks_of(1, 64), {40}); });
  BOOST_TEST(finding.kind == "assert");
  BOOST_TEST(finding.thread.x == 40U);
  BOOST_TEST(finding.where.line == exec_kernels().line_of("assert(threadIdx.x"));
  check_contains(finding.message, {"threadIdx.x < limit"});
}

BOOST_AUTO_TEST_CASE(a_lock_that_is_never_released_is_a_hang_at_the_spinning_line) {
  on_every_build_and_mode([](TestGpu& gpu, const CudaFile& file) {
    const auto finding = fault_of([&] { gpu.run(file, "lock", blocks_of(2, 32), {gpu.out, false}); });
    BOOST_TEST(finding.kind == "hang");
    BOOST_TEST(finding.where.line == file.line_of("while (atomicCAS"));
    check_contains(finding.message, {"changes nothing"});
  });
}

BOOST_AUTO_TEST_CASE(the_instruction_limit_stops_a_loop_that_keeps_changing) {
  for (const simt::Mode mode : kAllModes) {
    TestGpu gpu({.device = "tiny", .mode = mode, .max_instructions = 50000});
    const auto finding = fault_of([&] { gpu.run(exec_kernels(), "count_for_ever", blocks_of(1, 64), {gpu.out}); });
    check_contains(finding.message, {"50000 warp instructions ran with no block finishing", "warp", "running"});
  }
}

BOOST_AUTO_TEST_CASE(warps_at_different_barriers_are_a_hang) {
  for (const simt::Mode mode : kAllModes) {
    const TestGpu gpu(mode);
    const auto finding = fault_of([&] { gpu.run("shr.u32 %r1, %t, 5;\nbar.sync %r1;", blocks_of(1, 64)); });
    BOOST_TEST(finding.kind == "hang");
    BOOST_TEST(finding.where.line == 3);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace warpglass::testing
