// What a library that NVIDIA's compiler built, such as PyTorch, needs of the runtime.

#include "tests/simt/cuda/cuda_shell.h"
#include "tests/support/gpu.h"

namespace warpglass::testing {
namespace {

std::string cuda12_command(std::string_view scenario, std::string_view device = "a100") {
  return fmt::format("warpglass run cuda12.cpp -l lz4 -l zstd --device {} -- {}", device, scenario);
}

std::string cuda12_output(std::string_view scenario, std::string_view device = "a100") {
  const Finished finished = CudaShell::files().shell(cuda12_command(scenario, device));
  BOOST_TEST(finished.status == 0, finished.err);
  return finished.out;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(cuda12)

// An A100: 1410 MHz, 108 SMs, 40 MiB of L2 and 163 KiB for a block. Nothing is written past either structure.
BOOST_AUTO_TEST_CASE(structures_have_the_layout_of_cuda_12) {
  BOOST_TEST(cuda12_output("abi") == "12090: 1410000 8 108 512 41943040 166912 1 -1, 0 -1\n");
}

BOOST_AUTO_TEST_CASE(a_capture_and_the_driver_can_be_asked_about) {
  BOOST_TEST(cuda12_output("capture") == "1 1 1 1 1 13000\n");
}

BOOST_AUTO_TEST_CASE(kernels_of_a_compressed_module_load_singly_and_share_its_variables) {
  BOOST_TEST(cuda12_output("lz4") == "112 80\n");
  BOOST_TEST(cuda12_output("zstd", "t4") == "112 75\n");
  BOOST_TEST(cuda12_output("lz4", "v100") == "112 75\n");  // None of the three is old enough.
  CudaShell::files().check_fails(cuda12_command("damaged"), 100, {"cannot be decompressed"});
}

BOOST_AUTO_TEST_CASE(an_access_of_32_bytes_is_two_of_16) {
  const TestGpu gpu;
  std::vector<std::uint64_t> words{1, 2, 3, 4};
  gpu.in.write(std::as_bytes(std::span(words)));
  const simt::Metrics metrics = gpu.run(
      "griddepcontrol.wait; ld.global.v4.u64 {%in, %rd1, %rd2, %rd3}, [%in];"
      "st.global.v4.u64 [%out], {%rd3, %rd2, %rd1, %in};");
  gpu.out.read(std::as_writable_bytes(std::span(words)));
  BOOST_TEST(words == (std::vector<std::uint64_t>{4, 3, 2, 1}));
  BOOST_TEST(metrics.at("l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum") == 2);
  BOOST_TEST(fault_of([&] { gpu.run("brkpt;"); }).kind == "trap");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace warpglass::testing
