// The full names are those of kernels in PyTorch 2.10.
#include "simt/instruments/profile/kernel_names.h"

#include <boost/test/unit_test.hpp>

namespace warpglass::simt {
namespace {

BOOST_FIXTURE_TEST_SUITE(kernel_names, ShortNames)

BOOST_AUTO_TEST_CASE(a_short_name_has_the_innermost_functor_and_its_type) {
  BOOST_TEST(of("at::native::vectorized_elementwise_kernel<4, at::native::CUDAFunctor_add<float>, "
                "std::array<char*, 3ul> >") == "vectorized_elementwise_kernel<add<float>>");
  BOOST_TEST(of("at::native::vectorized_elementwise_kernel<8, at::native::BinaryFunctor<c10::Half, c10::Half, "
                "c10::Half, at::native::binary_internal::MulFunctor<float> >, std::array<char*, 3ul> >") ==
             "vectorized_elementwise_kernel<Mul<half>>");
  BOOST_TEST(of("at::native::vectorized_layer_norm_kernel<float, float, false>") ==
             "vectorized_layer_norm_kernel<float>");
  BOOST_TEST(of("triton_poi_fused_add_0") == "triton_poi_fused_add_0");
}

BOOST_AUTO_TEST_CASE(a_lambda_goes_by_its_function) {
  BOOST_TEST(of("at::native::vectorized_elementwise_kernel<4, at::native::GeluCUDAKernelImpl(at::TensorIteratorBase&, "
                "at::native::GeluType)::{lambda()#2}::operator()() const::{lambda()#4}::operator()() "
                "const::{lambda(c10::BFloat16)#1}, std::array<char*, 2ul> >") ==
             "vectorized_elementwise_kernel<Gelu<bfloat16>>");
}

BOOST_AUTO_TEST_CASE(no_two_kernels_share_a_name_and_each_keeps_its_own) {
  for (int round = 0; round < 2; ++round) {
    BOOST_TEST(of("k<4, Binary<Mul<float> > >") == "k<Mul<float>>");
    BOOST_TEST(of("k<4, Unary<Mul<float> > >") == "k<Unary<Mul<float>>>");
    BOOST_TEST(of("k<2, Binary<Mul<float> > >") == "k<Mul<float>, 2>");
    BOOST_TEST(of("other::k<4, Binary<Mul<float> > >") == "k<Mul<float>> #2");
  }
}

BOOST_AUTO_TEST_CASE(a_name_that_could_not_be_demangled_is_cut) {
  BOOST_TEST(of("_ZN7cutlass" + std::string(2000, 'x')).size() < 80U);
  BOOST_TEST(of("k<(((>") == "k");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace warpglass::simt
