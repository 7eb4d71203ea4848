#include "simt/instruments/advice/what_if.h"

#include "simt/instruments/advice/advice.h"
#include "simt/instruments/instrumented_gpu.h"
#include "tests/support/gpu.h"

namespace warpglass::simt {
namespace {

/// Each thread adds to a word of a sector of its own, and then to one that all share.
constexpr std::string_view kStridedUpdate = R"(
  mov.u32 %r1, %ctaid.x; mad.lo.u32 %r2, %r1, 128, %t; mul.wide.u32 %rd1, %r2, 32; add.u64 %rd2, %out, %rd1;
  ld.global.u32 %r3, [%rd2]; add.u32 %r3, %r3, %r2; st.global.u32 [%rd2], %r3;
  cvt.rn.f32.u32 %f1, %r3; atom.global.add.f32 %f2, [%in], %f1;
)";

BOOST_AUTO_TEST_CASE(reruns_leave_values_counters_caches_and_cycles_as_they_were) {
  const auto outcome = [](bool with_reruns) {
    // An L2 of half the data, so that what a launch finds there depends on all that came before.
    const testing::TestGpu device(Mode::Timed, {{"l2_kib", "32"}, {"l2_atomic_cycles", "1"}});
    Run& run = device.gpu().run();
    LoadedKernel& kernel = device.gpu().load(testing::ptx_kernel(kStridedUpdate), "k.ptx").kernel("k");
    kernel.is_stand_in = !with_reruns;
    const std::array arguments{device.out.address(), device.in.address()};
    std::vector<Metrics> launches(3);
    for (Metrics& metrics : launches) {
      const LaunchRecord record =
          device.gpu().launch(kernel, testing::blocks_of(16, 128), std::as_bytes(std::span(arguments)));
      metrics = metrics_of(record, device.gpu().spec());
    }
    const std::vector<Advice> advice = advise(run);
    BOOST_TEST(std::ranges::any_of(advice, [](const Advice& item) { return item.ceiling.has_value(); }) == with_reruns);
    return std::tuple(launches, device.out.to_vector<std::uint32_t>(), device.in.to_vector<std::uint32_t>(),
                      run.end_ns());
  };
  BOOST_TEST((outcome(true) == outcome(false)));
}

}  // namespace
}  // namespace warpglass::simt
