#include "simt/instruments/instrumented_gpu.h"
#include "tests/support/gpu.h"

namespace warpglass::testing {
namespace {

constexpr auto kLocalLoads = "l1tex__t_requests_pipe_lsu_mem_local_op_ld.sum";
constexpr auto kLocalStores = "l1tex__t_requests_pipe_lsu_mem_local_op_st.sum";

const CudaFile& crowded_kernels() {
  static const CudaFile kFile("../tools/calibrate/assembler/arithmetic.cu");
  return kFile;
}

simt::Metrics stir(std::string_view kernel, int steps) {
  TestGpu gpu(simt::Mode::Timed, {}, "a100");
  return gpu.run(crowded_kernels(), kernel, blocks_of(1, 32), {gpu.allocate(280 * 4096), steps});
}

}  // namespace

BOOST_AUTO_TEST_SUITE(lowering)

BOOST_AUTO_TEST_CASE(a_kernel_that_fits_its_registers_does_not_spill) {
  const simt::Metrics metrics = stir("stir_48", 10);
  BOOST_TEST(metrics.at("launch__registers_per_thread") > 48);
  BOOST_TEST(metrics.at(kLocalLoads) + metrics.at(kLocalStores) == 0);
}

BOOST_AUTO_TEST_CASE(values_past_the_limit_are_loaded_and_stored_on_every_trip) {
  for (const auto& [kernel, values, limit] : {std::tuple{"stir_48_in_32_registers", 48, 32}, {"stir_280", 280, 255}}) {
    const simt::Metrics few = stir(kernel, 10);
    const simt::Metrics more = stir(kernel, 11);
    BOOST_TEST(few.at("launch__registers_per_thread") == limit);
    for (const auto* requests : {kLocalLoads, kLocalStores}) {
      BOOST_TEST(more.at(requests) - few.at(requests) >= values - limit);
      BOOST_TEST(more.at(requests) - few.at(requests) <= values);
    }
  }
}

BOOST_AUTO_TEST_CASE(spills_take_time) {
  BOOST_TEST(stir("stir_48_in_32_registers", 200).at("sm__cycles_elapsed.max") >
             1.5 * stir("stir_48", 200).at("sm__cycles_elapsed.max"));
}

BOOST_AUTO_TEST_CASE(maxrregcount_holds_only_kernels_without_launch_bounds) {
  const CudaFile capped("../tools/calibrate/assembler/arithmetic.cu", {"-maxrregcount=40"});
  simt::InstrumentedGpu gpu({.mode = simt::Mode::Functional});
  simt::LoadedModule& module = gpu.load(capped.ptx(), "capped.ptx");
  BOOST_TEST(module.kernel("stir_48").registers_per_thread() == 40U);
  BOOST_TEST(module.kernel("stir_48").local_bytes() >= 4U * (48 - 40));
  BOOST_TEST(module.kernel("stir_80_in_64_registers").registers_per_thread() == 64U);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace warpglass::testing
