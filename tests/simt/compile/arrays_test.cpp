#include <numeric>

#include "simt/instruments/instrumented_gpu.h"
#include "tests/support/gpu.h"

namespace warpglass::testing {
namespace {

const CudaFile& array_kernels() {
  static const CudaFile kFile("simt/compile/arrays.cu");
  return kFile;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(lowering)

BOOST_AUTO_TEST_CASE(arrays_stay_in_local_memory_where_ptxas_leaves_them) {
  // The stack frames of `nvcc -arch=sm_80 -Xptxas -v`, version 13.0.
  const std::map<std::string, unsigned> frames{{"once_of_4", 0},    {"once_of_16", 0},     {"once_of_128", 512},
                                               {"often_of_16", 64}, {"looping_over_4", 0}, {"looping_over_16", 64},
                                               {"doubles", 32},     {"shorts", 16},        {"two_of_4", 32}};
  simt::InstrumentedGpu gpu({.mode = simt::Mode::Functional});
  simt::LoadedModule& module = gpu.load(array_kernels().ptx(), "arrays.ptx");
  for (const auto& [kernel, bytes] : frames) {
    BOOST_TEST_INFO(kernel);
    BOOST_TEST(module.kernel(kernel).local_bytes() == bytes);
  }
}

BOOST_AUTO_TEST_CASE(an_array_in_registers_gives_its_values_and_makes_no_requests) {
  std::vector<float> data(128);
  std::iota(data.begin(), data.end(), 0.0F);
  std::vector<int> index(32);
  for (int lane = 0; lane < 32; ++lane) index[lane] = lane % 4;
  for (const simt::Mode mode : kAllModes) {
    TestGpu gpu(mode);
    const simt::Buffer values = gpu.upload(data);
    const simt::Metrics metrics = gpu.run(array_kernels(), "once_of_4", blocks_of(1, 32), {values, gpu.upload(index)});
    BOOST_TEST(metrics.at("l1tex__t_requests_pipe_lsu_mem_local_op_ld.sum") == 0);
    BOOST_TEST(metrics.at("l1tex__t_requests_pipe_lsu_mem_local_op_st.sum") == 0);
    const std::vector<float> picked = values.to_vector<float>();
    for (int lane = 0; lane < 32; ++lane) BOOST_TEST(picked[lane] == data[lane + 32 * (lane % 4)]);
  }
}

BOOST_AUTO_TEST_CASE(an_index_past_an_array_in_registers_is_still_found) {
  TestGpu gpu;
  const simt::Buffer index = gpu.upload(std::vector<int>(256, 4));
  const simt::Finding finding =
      fault_of([&] { gpu.run(array_kernels(), "looping_over_4", blocks_of(1, 32), {gpu.out, index}); });
  BOOST_TEST(finding.where.line == array_kernels().line_of("// pick"));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace warpglass::testing
