#include <cmath>
#include <set>

#include "tests/tensor/support.h"

namespace warpglass::testing {

BOOST_AUTO_TEST_CASE(views_copy_nothing) {
  const auto data = TensorData::from_vector<float>({0, 1, 2, 3, 4, 5}, {2, 3});
  const TensorData turned = data.permute({1, 0});
  BOOST_TEST((turned.storage() == data.storage() && data.view({3, -1}).storage() == data.storage()));
  BOOST_TEST(turned.strides() == (Strides{1, 3}));
  BOOST_TEST(turned.to_vector<float>() == (std::vector<float>{0, 3, 1, 4, 2, 5}));
  BOOST_TEST(data.slice(1, -2, 9).to_vector<double>() == (std::vector<double>{1, 2, 4, 5}));
  BOOST_TEST(data.slice(1, 0, 3, INT64_MAX).to_vector<double>() == (std::vector<double>{0, 3}));
  BOOST_TEST(data.slice(0, 2, 1).shape() == (Shape{0, 3}));
  BOOST_TEST(!turned.is_contiguous());
  BOOST_TEST(data.view({6, 1}).permute({1, 0}).is_contiguous());
  BOOST_TEST(TensorData::from_vector<double>({7}, {}).shape() == Shape{1});
}

BOOST_AUTO_TEST_CASE(arrays_of_any_order_keep_their_values) {
  const std::vector<double> memory{0, 1, 2, 3, 4, 5};
  const auto read = [](const double* first, const Shape& shape, const Strides& strides) {
    return TensorData::from_strided(first, DType::Float64, shape, strides).to_vector<double>();
  };
  BOOST_TEST(read(memory.data(), {2, 3}, {1, 2}) == (std::vector<double>{0, 2, 4, 1, 3, 5}));
  BOOST_TEST(read(&memory[5], {3}, {-2}) == (std::vector<double>{5, 3, 1}));
}

BOOST_AUTO_TEST_CASE(impossible_views_are_refused) {
  const auto data = TensorData::from_vector<float>({0, 1, 2, 3, 4, 5}, {2, 3});
  check_error(ErrorKind::Input, {"(3, 2)", "(6,)", "contiguous"}, [&] { (void)data.permute({1, 0}).view({6}); });
  check_error(ErrorKind::Input, {"(2, 3)", "(4, -1)"}, [&] { (void)data.view({4, -1}); });
  check_error(ErrorKind::Input, {"(0, 0)", "(2, 3)"}, [&] { (void)data.permute({0, 0}); });
  check_error(ErrorKind::Input, {"(2, 3)", "(3, 3)"}, [&] { (void)data.broadcast_to({3, 3}); });
  check_error(ErrorKind::Input, {"step", "-1"}, [&] { (void)data.slice(0, 0, 1, -1); });
  check_error(ErrorKind::Input, {"6 elements"}, [&] { TensorData(data.storage(), {2, 3}, {3, 1}, 1); });
  check_error(ErrorKind::Input, {"6 elements"}, [&] { TensorData(data.storage(), {3}, {INT64_MAX}); });
  check_error(ErrorKind::Input, {"(2, 2)", "4 values, not 3"},
              [] { TensorData::from_vector<float>({1, 2, 3}, {2, 2}); });
  check_error(ErrorKind::Input, {"host memory"}, [&] { (void)data.device_address(); });
}

BOOST_AUTO_TEST_CASE(backends_offer_their_primitives_by_name) {
  on_each_backend([] {
    const Backend backend = default_backend();
    const TensorData x = values({1, -2, 4, 0}, {2, 2}).data();
    check_close(Tensor(backend.map("inv")(x.slice(0, 0, 1))), values({1, -0.5}, {1, 2}));
    check_close(Tensor(backend.zip("relu_back")(x, values({5, 6}).data())), values({5, 0, 5, 0}, {2, 2}));
    check_close(Tensor(backend.reduce("max")(x, 0)), values({4, 0}, {1, 2}));
    check_close(Tensor(backend.matmul(x, x)), values({-7, -2, 4, -8}, {2, 2}));
    check_close(Tensor(backend.gather(x, indices({1}).data())), values({4, 0}, {1, 2}));
    check_close(Tensor(backend.scatter_add(x, indices({1, 1}).data(), 2)), values({0, 0, 5, -2}, {2, 2}));
    check_error(ErrorKind::Input, {"\"cube\"", "neg"}, [&] { (void)backend.map("cube"); });
  });
}

BOOST_AUTO_TEST_CASE(random_numbers_repeat_and_have_their_distribution) {
  // The first outputs of SplitMix64 for this seed, as its reference implementation gives them.
  const Random known(1234567);
  BOOST_TEST(known.bits() == 6457827717110365317ULL);
  const Random resumed;
  resumed.load_state(known.state());
  BOOST_TEST(resumed.bits() == 3203168211198807973ULL);

  const Tensor normal(known.normal({10000}, 3, 2), cpu_backend());
  BOOST_TEST(std::abs(normal.mean().item() - 3) < 0.06);  // Three deviations of each estimate.
  BOOST_TEST(std::abs(pow(normal - 3, 2).mean().item() - 4) < 0.17);
  const std::vector<std::int64_t> order = known.permutation(50);
  BOOST_TEST(std::set(order.begin(), order.end()).size() == 50U);
  BOOST_TEST(!std::ranges::is_sorted(order));
}

}  // namespace warpglass::testing
