#include "simt/instruments/instrumented_gpu.h"
#include "tests/support/errors.h"
#include "tests/support/gpu.h"

namespace warpglass::testing {

BOOST_AUTO_TEST_SUITE(device)

BOOST_AUTO_TEST_CASE(an_impossible_launch_names_the_limit) {
  const TestGpu gpu(simt::Mode::Timed, {}, "a100");
  check_error(ErrorKind::Input, {"cannot launch k", "2048 threads", "1024"}, [&] { gpu.run("", {.block = {64, 32}}); });
  check_error(ErrorKind::Input, {"no dimension may be 0"}, [&] { gpu.run("", blocks_of(0, 32)); });
  check_error(ErrorKind::Input, {"65535"}, [&] { gpu.run("", {.grid = {1, 70000}}); });
  check_error(ErrorKind::Input, {"(1024, 1024, 64)"}, [&] { gpu.run("", {.block = {1, 1, 65}}); });
  check_error(ErrorKind::Input, {"a block is at most"}, [&] { gpu.run("", {.block = {1U << 31, 1U << 31, 4}}); });
  check_error(ErrorKind::Input, {"50000 bytes of shared", "49152"}, [&] { gpu.run("", blocks_of(1, 32, 50000)); });
  const TestGpu cramped(simt::Mode::Timed, {{"registers_per_sm", "2048"}, {"max_registers_per_thread", "32"}});
  check_error(ErrorKind::Input, {"registers"}, [&] { cramped.run("", blocks_of(1, 512)); });
}

BOOST_AUTO_TEST_CASE(arguments_must_match_the_parameters) {
  const TestGpu gpu;
  const simt::Module module = gpu.load_ptx(ptx_kernel(""), "k.ptx");
  check_error(ErrorKind::Input, {"k.ptx has no kernel named 'q'", "it has k"}, [&] { (void)module.kernel("q"); });
  check_error(ErrorKind::Input, {"takes 2 arguments, not 1"}, [&] { gpu.launch(module.kernel("k"), {}, {gpu.out}); });
  check_error(ErrorKind::Input, {"argument 2", "8 bytes, not 4"},
              [&] { gpu.launch(module.kernel("k"), {}, {gpu.out, 1}); });
  check_error(ErrorKind::Input, {"another device"},
              [&] { TestGpu().launch(module.kernel("k"), {}, {gpu.out, gpu.in}); });
}

BOOST_AUTO_TEST_CASE(bad_ptx_is_refused_by_name_and_line) {
  const TestGpu gpu;
  check_error(ErrorKind::Compile, {"k.ptx:2", "not a PTX instruction", "'add'"},
              [&] { gpu.run("addd.u32 %r1, %r1, 1;"); });
  check_error(ErrorKind::Compile, {"k.ptx:3", "3 operands, not 2"}, [&] { gpu.run("\nadd.u32 %r1, %r1;"); });
  check_error(ErrorKind::Compile, {"%r1 is .b32", ".u64"}, [&] { gpu.run("add.u64 %r1, %rd1, 1;"); });
  check_error(ErrorKind::Compile, {"%nothing"}, [&] { gpu.run("mov.u32 %r1, %nothing;"); });
  check_error(ErrorKind::Compile, {"must go to a register"}, [&] { gpu.run("add.u32 4, %r1, 1;"); });
  check_error(ErrorKind::Unsupported, {"k.ptx:2", "wgmma.fence.sync.aligned"},
              [&] { gpu.run("wgmma.fence.sync.aligned;"); });
  check_error(ErrorKind::Unsupported, {"%clusterid.x"}, [&] { gpu.run("mov.u32 %r1, %clusterid.x;"); });
}

BOOST_AUTO_TEST_CASE(memory_is_bounded_and_comes_back) {
  const TestGpu gpu(simt::Mode::Functional, {{"memory_mib", "2"}});
  for (int time = 0; time < 3; ++time) BOOST_TEST(gpu.allocate(1 << 20).size() == 1U << 20);
  check_error(ErrorKind::Limit, {"out of device memory", "3145728"}, [&] { (void)gpu.allocate(3 << 20); });
  std::array<std::byte, 8> bytes{};
  check_error(ErrorKind::Input, {"do not fit"}, [&] { gpu.out.read(bytes, gpu.out.size() - 4); });
}

BOOST_AUTO_TEST_CASE(a_buffer_outlives_its_device_handle) {
  const simt::Buffer buffer = simt::Device({.device = "tiny"}).upload(std::vector{1, 2, 3});
  BOOST_TEST(buffer.to_vector<int>()[2] == 3);
}

BOOST_AUTO_TEST_CASE(an_observer_sees_lanes_and_addresses) {
  for (const simt::Mode mode : kAllModes) {
    const TestGpu gpu(mode);
    int stores = 0;
    gpu.observe([&](const simt::WarpInstruction& instruction) {
      if (instruction.addresses.empty()) return;
      ++stores;
      BOOST_TEST(instruction.line == 3);
      BOOST_TEST(instruction.text.starts_with("st.global.b32"));
      BOOST_TEST(instruction.lanes == (instruction.warp == 0 ? ~0U : 0xFFU));
      BOOST_TEST(instruction.addresses[5] == gpu.out.address() + 8ULL * (32 * instruction.warp + 5));
    });
    gpu.run("mad.wide.u32 %rd1, %t, 8, %out;\nst.global.u32 [%rd1], %t;", blocks_of(3, 40));
    BOOST_TEST(stores == 6);
  }
}

BOOST_AUTO_TEST_CASE(an_interrupt_stops_one_launch) {
  for (const simt::Mode mode : kAllModes) {
    const TestGpu gpu(mode);
    gpu.gpu().interrupt();
    check_error(ErrorKind::Interrupted, {"Ctrl-C"}, [&] { gpu.run("", blocks_of(1000, 32)); });
    BOOST_TEST(gpu.run("", blocks_of(1000, 32)).at("launch__grid_size") == 1000);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace warpglass::testing
