#include <boost/test/unit_test.hpp>
#include <cstdlib>

#include "simt/isa/simd.h"

namespace warpglass::testing {
namespace {

boost::test_tools::assertion_result has_avx512(boost::unit_test::test_unit_id /*test*/) {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx512vl") != 0;
#else
  return false;
#endif
}

}  // namespace

// The tests that loop over the widths get AVX2 in place of a missing AVX-512. Then this one is reported as skipped.
BOOST_AUTO_TEST_CASE(avx512_is_among_the_widths_tested, *boost::unit_test::precondition(has_avx512)) {
  setenv("WARPGLASS_SIMD", "avx512", 1);
  BOOST_TEST((simt::isa::host_simd() == simt::isa::Simd::Avx512));
  unsetenv("WARPGLASS_SIMD");
}

}  // namespace warpglass::testing
