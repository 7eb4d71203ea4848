#include "tests/support/process.h"

namespace warpglass {
namespace {

BOOST_FIXTURE_TEST_SUITE(scripts, testing::Shell)

BOOST_AUTO_TEST_CASE(includes_must_point_to_earlier_layers) {
  const auto layers_of = [&](const std::string& source, const std::string& header) {
    return shell("rm -rf root; mkdir -p root/$(dirname " + source + "); echo '#include \"" + header + "\"' > root/" +
                 source + "; '" TESTS_DIR "/../tools/check-layers' root");
  };
  BOOST_TEST(layers_of("simt/timing/sm.cpp", "simt/exec/warp.h").status == 0);
  BOOST_TEST(layers_of("tensor/ops/add.cpp", "warpglass/simt.h").status == 0);
  for (const auto& [source, header] : {std::pair{"simt/exec/warp.h", "simt/timing/sm.h"},
                                       {"simt/gpu/gpu.cpp", "warpglass/tensor.h"},
                                       {"simt/timing/sm.h", "simt/estimate/sampler.h"},
                                       {"simt/timing/sm.h", "thinning.h"},
                                       {"simt/gpu/gpu.h", "simt/instruments/profile/run.h"},
                                       {"workloads/a.cpp", "tools/cli/commands.h"},
                                       {"simt/exec/warp.h", "../timing/sm.h"},
                                       {"include/warpglass/simt.h", "simt/base/units.h"},
                                       {"simt/unlisted/a.h", "vector"}}) {
    const testing::Finished finished = layers_of(source, header);
    BOOST_TEST(finished.status != 0, source << " may include " << header);
    testing::check_contains(finished.out, {std::string(source) + ":1: "});
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace warpglass
