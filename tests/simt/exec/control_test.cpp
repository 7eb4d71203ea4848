#include <numeric>

#include "simt/instruments/instrumented_gpu.h"
#include "tests/simt/exec/kernels.h"

namespace warpglass::testing {

BOOST_AUTO_TEST_SUITE(control)

BOOST_AUTO_TEST_CASE(lanes_leave_a_loop_apart_and_go_on_together) {
  on_every_build_and_mode([](TestGpu& gpu, const CudaFile& file) {
    gpu.run(file, "collatz", blocks_of(1, 40), {gpu.out});
    const auto out = gpu.out.to_vector<std::uint32_t>();
    BOOST_TEST(out[0] == 0U);
    BOOST_TEST(out[5] == 8U);
    BOOST_TEST(out[26] == 111U);
    BOOST_TEST(out[64] == 0xFFFFFFFFU);
    BOOST_TEST(out[64 + 39] == 0xFFU);
  });
}

// Clang often puts the end of a loop's body above its start, so the last backward branch is not the loop's own.
BOOST_AUTO_TEST_CASE(lanes_rejoin_within_a_loop_that_ends_the_kernel) {
  const TestGpu gpu(simt::Mode::Functional);
  gpu.run(R"(mad.wide.u32 %rd0, %t, 4, %out; mov.u32 %r0, 0; bra HEAD;
             JOIN: activemask.b32 %r2; st.global.u32 [%rd0], %r2; add.u64 %rd0, %rd0, 128;
                   add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 3; @%p0 bra HEAD; ret;
             HEAD: setp.le.u32 %p1, %t, %r0; @%p1 bra JOIN;
                   setp.gt.u32 %p2, %t, 20; @%p2 bra JOIN;
                   st.global.u32 [%in], %r0; bra JOIN;)",
          blocks_of(1, 32));
  const auto out = gpu.out.to_vector<std::uint32_t>();
  BOOST_TEST(std::count(out.begin(), out.end(), 0xFFFFFFFFU) == 3 * 32);
}

BOOST_AUTO_TEST_CASE(exited_threads_release_a_barrier) {
  on_every_build_and_mode([](TestGpu& gpu, const CudaFile& file) {
    gpu.run(file, "reverse_after_early_exit", blocks_of(1, 128), {gpu.out, 45});
    const auto out = gpu.out.to_vector<int>();
    for (int i = 0; i < 45; ++i) BOOST_TEST(out[i] == 3 * (44 - i));
  });
}

BOOST_AUTO_TEST_CASE(barriers_count_and_vote) {
  on_every_build_and_mode([](TestGpu& gpu, const CudaFile& file) {
    gpu.run(file, "voting_barriers", blocks_of(1, 100), {gpu.out});
    const auto out = gpu.out.to_vector<int>();
    BOOST_TEST(out[0] == 34);
    BOOST_TEST(out[1] == 0);
    BOOST_TEST(out[2] == 1);
  });
}

BOOST_AUTO_TEST_CASE(shuffles_and_votes) {
  on_every_build_and_mode([](TestGpu& gpu, const CudaFile& file) {
    gpu.run(file, "exchange", blocks_of(1, 32), {gpu.out});
    const auto out = gpu.out.to_vector<int>();
    for (int lane = 0; lane < 32; ++lane) {
      BOOST_TEST(out[lane] == 1234);
      BOOST_TEST(out[32 + lane] == (lane % 8 < 5 ? lane + 3 : lane));
      BOOST_TEST(out[64 + lane] == (lane >= 2 ? lane - 2 : lane));
      BOOST_TEST(out[96 + lane] == (lane ^ 5));
      BOOST_TEST(out[128 + lane] == 0x22222222);
    }
  });
}

BOOST_AUTO_TEST_CASE(a_shuffle_waits_for_the_other_side_of_a_branch) {
  on_every_build_and_mode([](TestGpu& gpu, const CudaFile& file) {
    gpu.run(file, "exchange_across_branches", blocks_of(1, 32), {gpu.out});
    const auto out = gpu.out.to_vector<int>();
    for (int even = 0; even < 32; even += 2) {
      BOOST_TEST(out[even + 1] == even + 100);
      BOOST_TEST(out[32 + even] == -10 * (even + 1));
    }
  });
}

BOOST_AUTO_TEST_CASE(atomics_hand_out_each_ticket_once_in_an_order_that_threads_do_not_change) {
  for (const simt::Mode mode : kAllModes) {
    std::vector<std::vector<int>> orders;
    for (const int threads : {1, 2}) {
      TestGpu gpu({.mode = mode, .threads = threads});
      const simt::Buffer tickets = gpu.allocate(sizeof(int) << 16);
      gpu.run(exec_kernels(), "take_tickets", blocks_of(256, 256), {gpu.out, tickets});
      orders.push_back(tickets.to_vector<int>());
    }
    BOOST_TEST((orders[0] == orders[1]));
    std::ranges::sort(orders[0]);
    std::iota(orders[1].begin(), orders[1].end(), 0);
    BOOST_TEST((orders[0] == orders[1]));
  }
}

BOOST_AUTO_TEST_CASE(sixteen_million_threads_count_themselves) {
  for (const std::uint32_t threads : {1U << 16, 1U << 24}) {
    const TestGpu gpu(simt::Mode::Functional, {}, "a100");
    gpu.run("red.global.add.u32 [%out], 1;", blocks_of(threads / 256, 256));
    BOOST_TEST(gpu.out.to_vector<std::uint32_t>()[0] == threads);
  }
}

BOOST_AUTO_TEST_CASE(shared_atomics_make_a_histogram) {
  on_every_build_and_mode([](TestGpu& gpu, const CudaFile& file) {
    gpu.run(file, "histogram", blocks_of(50, 100), {gpu.out});
    const auto out = gpu.out.to_vector<int>();
    for (int bin = 0; bin < 7; ++bin) BOOST_TEST(out[bin] == 5000 / 7 + (bin < 5000 % 7 ? 1 : 0));
  });
}

BOOST_AUTO_TEST_CASE(a_lock_works_within_a_warp_and_between_blocks) {
  on_every_build_and_mode([](TestGpu& gpu, const CudaFile& file) {
    gpu.run(file, "lock", blocks_of(2, 32), {gpu.out, true});
    BOOST_TEST(gpu.out.to_vector<int>()[1] == 64);
  });
}

BOOST_AUTO_TEST_CASE(every_resident_block_can_wait_for_the_last) {
  for (const simt::Mode mode : kAllModes) {
    TestGpu gpu(mode, {}, "t4");
    gpu.run(exec_kernels(), "wait_for_last_block", blocks_of(100, 32), {gpu.out});
    BOOST_TEST(gpu.out.to_vector<int>()[1] == 3200);
  }
}

BOOST_AUTO_TEST_CASE(local_arrays_are_private_to_a_thread) {
  on_every_build_and_mode([](TestGpu& gpu, const CudaFile& file) {
    gpu.run(file, "local_table", blocks_of(1, 40), {gpu.out, 3});
    const auto out = gpu.out.to_vector<int>();
    for (int i = 0; i < 40; ++i) BOOST_TEST(out[i] == i * 27 % 40 + i);  // 27 is the inverse of 3, modulo 40.
  });
}

BOOST_AUTO_TEST_CASE(recursion_and_function_pointers) {
  on_every_build_and_mode([](TestGpu& gpu, const CudaFile& file) {
    constexpr std::array kFibonacci{0, 1, 1, 2, 3, 5, 8, 13, 21, 34, 55, 89};
    gpu.run(file, "recursion", blocks_of(1, 48), {gpu.out});
    gpu.run(file, "function_pointers", blocks_of(1, 48), {gpu.in});
    const auto direct = gpu.out.to_vector<int>();
    const auto indirect = gpu.in.to_vector<int>();
    for (int i = 0; i < 48; ++i) {
      const int x = i % 10;
      BOOST_TEST(direct[i] == kFibonacci[i % 12]);
      BOOST_TEST(indirect[i] == (std::array{2 * x, x * x, kFibonacci[x]}[i % 3] + 1));
    }
  });
}

BOOST_AUTO_TEST_CASE(printf_formats_its_arguments_and_comes_in_block_order) {
  on_every_build_and_mode([](TestGpu& gpu, const CudaFile& file) {
    std::string printed;
    gpu.gpu().print = [&](std::string_view text) { printed += text; };
    gpu.run(file, "print", blocks_of(2, 1), {});
    BOOST_TEST(printed ==
               "-7 2.50 1099511627776 text|    0|ff  |z%\n-7 2.50 1099511627776 text\n"
               "-7 2.50 1099511627776 text|    1|ff  |z%\n-7 2.50 1099511627776 text\n");
  });
}

BOOST_AUTO_TEST_CASE(a_struct_parameter_can_be_indexed) {
  struct Table {
    char tag;
    short offset;
    std::array<int, 5> values;
  };
  on_every_build_and_mode([](TestGpu& gpu, const CudaFile& file) {
    gpu.run(file, "index_parameter", blocks_of(1, 32), {gpu.out, Table{-3, -1000, {10, 20, 30, 40, 50}}});
    const auto out = gpu.out.to_vector<int>();
    for (int i = 0; i < 32; ++i) BOOST_TEST(out[i] == 10 * (i % 5 + 1) - 1003);
  });
}

BOOST_AUTO_TEST_CASE(one_generic_load_can_reach_two_spaces) {
  on_every_build_and_mode([](TestGpu& gpu, const CudaFile& file) {
    const simt::Buffer buffer = gpu.upload(std::vector(64, 7));
    gpu.run(file, "either_space", blocks_of(1, 32), {buffer});
    const auto out = buffer.to_vector<int>();
    for (int i = 0; i < 32; ++i) BOOST_TEST(out[32 + i] == (i % 2 != 0 ? 1000 + i : 7));
  });
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace warpglass::testing
