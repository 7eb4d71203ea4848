// Random shapes and strides: cpu, simt and every kernel variant must agree with the reference backend.
#include <cmath>
#include <numeric>

#include "tests/tensor/support.h"

namespace warpglass::testing {
namespace {

/// Makes inputs and runs cases on them. Views are taken on the backend under test, so that its kernels meet them.
class Trials {
 public:
  explicit Trials(std::uint64_t seed, const std::string& family = {}) : random_(seed) {
    if (family.empty()) return;
    for (const std::string& variant : kernel_variants().at(family))
      backends_.emplace(variant, fresh_simt({{family, variant}}));
  }

  template <class T = std::int64_t>
  T any_of(std::initializer_list<std::type_identity_t<T>> choices) {
    return *(choices.begin() + random_.below(std::ssize(choices)));
  }

  std::int64_t below(std::int64_t count) { return random_.below(count); }

  /// Values of this shape: dense, or permuted, with gaps, off the alignment of a quad, or broadcast.
  TensorData strided(const Shape& shape) {
    const std::int64_t style = below(8);
    std::vector<std::int64_t> order(shape.size());
    std::iota(order.rbegin(), order.rend(), 0);
    if (style >= 4) order = random_.permutation(std::ssize(shape));
    Strides strides(shape.size());
    std::int64_t extent = style == 7 ? 2 : 1;
    for (const std::int64_t dim : order) {
      strides[dim] = style == 6 && below(3) == 0 ? 0 : extent;
      extent = extent * shape[dim] + (style == 2 ? any_of({0, 1, 4}) : 0);
    }
    const std::int64_t offset = style == 3 ? any_of({1, 4}) : 0;
    return {random_.uniform({offset + extent}, -1, 1, dtype_).storage(), shape, strides, offset};
  }

  TensorData labels(const Shape& shape, std::int64_t limit) {
    return random_.uniform(shape, 0, static_cast<double>(limit), DType::Int64);
  }

  /// Checks the output and the gradients. Sums of `terms` values may differ by their rounding.
  void check(const Op& op, const std::vector<TensorData>& inputs, std::int64_t terms = 1) {
    std::string shapes;
    for (const TensorData& x : inputs) shapes += " " + to_string(x.shape()) + " by " + to_string(x.strides());
    const double tolerance = (dtype_ == DType::Float32 ? 1e-5 : 1e-13) * std::sqrt(static_cast<double>(terms + 1));
    const Tensor output = op(placed(inputs, reference_backend()));
    const Tensor seed(strided(output.shape()), reference_backend());
    const Tensors expected = output_and_grads(op, placed(inputs, reference_backend()), seed);
    for (const auto& [name, backend] : backends_) {
      BOOST_TEST_INFO_SCOPE(name << ", " << to_string(dtype_) << shapes);
      const Tensors actual = output_and_grads(op, placed(inputs, backend), placed({seed.data()}, backend)[0]);
      // TF32 keeps 10 bits of each factor's fraction.
      const double allowed = name == "tensor-core" && dtype_ == DType::Float32 ? 100 * tolerance : tolerance;
      for (std::size_t i = 0; i < expected.size(); ++i) check_close(actual.at(i), expected[i], allowed);
    }
    dtype_ = any_of<DType>({DType::Float32, DType::Float32, DType::Float64});
  }

 private:
  /// Copies whole storages, since copying a view would pack it.
  static Tensors placed(const std::vector<TensorData>& inputs, const Backend& backend) {
    Tensors tensors;
    for (const TensorData& x : inputs) {
      std::int64_t end = x.size() == 0 ? 0 : x.offset() + 1;
      for (int dim = 0; dim < x.rank() && x.size() > 0; ++dim) end += (x.size(dim) - 1) * x.strides()[dim];
      const TensorData moved = backend.adopt(TensorData(x.storage(), {end}, {1}));
      tensors.emplace_back(TensorData(moved.storage(), x.shape(), x.strides(), x.offset()), backend);
    }
    return tensors;
  }

  Random random_;
  DType dtype_ = DType::Float32;
  std::map<std::string, Backend> backends_{{"cpu", cpu_backend()}, {"simt", shared_simt()}};
};

Shape small_shape(Trials& trials) {
  Shape shape(trials.any_of({1, 2, 2, 3, 4}));
  for (std::int64_t& length : shape) length = trials.below(25) == 0 ? 0 : trials.any_of({1, 2, 3, 4, 5, 8});
  shape.back() *= trials.any_of({1, 1, 4, 7});
  return shape;
}

/// A shape that broadcasts to this one.
Shape narrowed(Trials& trials, Shape shape) {
  for (std::int64_t& length : shape) length = trials.below(4) == 0 ? 1 : length;
  return {shape.begin() + (trials.below(3) == 0 ? trials.below(std::ssize(shape)) : 0), shape.end()};
}

}  // namespace

BOOST_AUTO_TEST_SUITE(properties)

BOOST_AUTO_TEST_CASE(map_on_random_operands) {
  Trials trials(1, "map");
  for (int i = 0; i < 40; ++i) trials.check(OP((-x[0]).tanh()), {trials.strided(small_shape(trials))});
  for (int i = 0; i < 10; ++i) trials.check(OP(concat({x[0], x[0]}, -1)), {trials.strided(small_shape(trials))});
  trials.check(OP(-x[0].reshape({-1})), {trials.strided({70001})});
  trials.check(OP(-x[0].permute({7, 6, 5, 4, 3, 2, 1, 0})), {trials.strided({2, 3, 2, 2, 2, 2, 3, 2})});
}

BOOST_AUTO_TEST_CASE(zip_on_random_operands) {
  Trials trials(2, "zip");
  for (int i = 0; i < 80; ++i) {
    const Shape shape = small_shape(trials);
    trials.check(OP(x[0] * x[1] - 2),
                 {trials.strided(narrowed(trials, shape)), trials.strided(narrowed(trials, shape))}, 1000);
  }
  trials.check(OP(1 - x[0].contiguous() * 3), {trials.strided({70003})});
  trials.check(OP(x[0] * x[1]), {trials.strided({2, 1, 2, 1, 2, 1, 2}), trials.strided({3, 1, 2, 1, 3, 1})});
}

BOOST_AUTO_TEST_CASE(reduce_on_random_operands) {
  Trials trials(3, "reduce");
  for (int i = 0; i < 60; ++i) {
    Shape shape{trials.any_of({1, 1, 3}), trials.any_of({1, 2, 9, 36})};
    const std::int64_t length = trials.any_of({1, 2, 17, 32, 33, 100, 257, 600});
    const int dim = static_cast<int>(trials.below(3));
    shape.insert(shape.begin() + dim, shape[0] * shape[1] > 3 ? length % 300 + 1 : length * trials.any_of({1, 4, 31}));
    trials.check(OP(x[0].sum(dim)), {trials.strided(shape)}, shape[dim]);
    trials.check(OP(x[0].max(dim) + x[0].argmax(dim)), {trials.strided(shape)});
  }
  trials.check(OP(x[0].contiguous().sum(0)), {trials.strided({1100, 40})}, 1100);
  trials.check(OP(x[0].contiguous().sum()), {trials.strided({50003})}, 50003);
  trials.check(OP(x[0].permute({6, 5, 4, 3, 2, 1, 0}).sum(0)), {trials.strided({2, 3, 2, 2, 3, 2, 2})});
  for (int i = 0; i < 20; ++i) trials.check(OP(x[0].sum()), {trials.strided(small_shape(trials))}, 1000);
}

BOOST_AUTO_TEST_CASE(integers_and_masks_on_random_operands) {
  for (const auto& [family, variants] : kernel_variants()) {
    Trials trials(8, family);
    for (int i = 0; i < 8; ++i) {
      const Shape shape{trials.any_of({1, 3, 16}), trials.any_of({1, 4, 16, 37, 300})};
      const auto integers = [&] { return trials.labels(shape, 1LL << 62); };
      // These wrap around, and their lowest bits show any rounding.
      trials.check(OP((matmul(x[0] + 1, -x[1].transpose()).sum(0) + x[0].sum(1) + (x[1] | 1).max(0).sum()) & 255),
                   {integers(), integers()});
      trials.check(OP(where((x[0] > 0) ^ (x[1] < 0), x[0], x[1]).index(x[0] < 0.5)),
                   {trials.strided(shape), trials.strided(narrowed(trials, shape))}, shape[0] * shape[1]);
    }
  }
}

BOOST_AUTO_TEST_CASE(matrix_products) {
  Trials trials(4, "matmul");
  for (int i = 0; i < 70; ++i) {
    const std::int64_t rows = trials.any_of({1, 1, 3, 16, 20, 33, 64});
    const std::int64_t columns = trials.any_of({1, 4, 10, 16, 32, 61, 64});
    const std::int64_t depth = trials.any_of({0, 1, 4, 9, 16, 36, 50, 200, 203});
    const Shape batch = rows * columns * depth > 20000 ? Shape{} : trials.any_of<Shape>({{}, {2}, {2, 2}});
    const auto matrices = [&](std::int64_t height, std::int64_t width) {
      Shape shape = batch.empty() ? batch : narrowed(trials, batch);
      shape.insert(shape.end(), {height, width});
      return trials.strided(shape);
    };
    trials.check(OP(matmul(x[0], x[1])), {matrices(rows, depth), matrices(depth, columns)}, 256);
  }
  trials.check(OP(matmul(x[0], x[1])),
               {trials.strided({2, 1, 2, 1, 2, 1, 2, 3}), trials.strided({2, 1, 2, 1, 2, 3, 2})}, 64);
}

BOOST_AUTO_TEST_CASE(matrix_products_with_enough_blocks_for_each_register_tile) {
  Trials trials(7);
  for (const Shape& tiles : {Shape{8, 16, 64}, Shape{8, 64, 16}, Shape{8, 32, 32}, Shape{24, 64, 64}}) {
    for (int i = 0; i < 6; ++i) {
      const std::int64_t rows = tiles[1] - trials.any_of({0, 1, 4});
      const std::int64_t columns = tiles[2] - trials.any_of({0, 3, 4});
      const std::int64_t depth = trials.any_of({3, 20, 21});
      trials.check(OP(matmul(x[0], x[1])),
                   {trials.strided({tiles[0], rows, depth}), trials.strided({tiles[0], depth, columns})}, 64);
    }
  }
}

BOOST_AUTO_TEST_CASE(rows_on_random_operands) {
  Trials trials(5);
  for (int i = 0; i < 15; ++i) {
    const std::int64_t count = trials.any_of({1, 3, 9});
    const std::int64_t width = trials.any_of({1, 2, 10, 32, 33, 300});
    const Shape shape{2, count, width};
    trials.check(OP(softmax(x[0])), {trials.strided(shape)}, width);
    trials.check(OP(cross_entropy(x[0], x[1])), {trials.strided(shape), trials.labels({2, count}, width)}, width);
    trials.check(OP(layer_norm(x[0], x[1], x[2], 0.01)),
                 {trials.strided(shape), trials.strided({width}), trials.strided({width})}, 300);
    const Shape past{2, count + trials.any_of({0, 0, 40}), 8};
    trials.check(OP(causal_attention(x[0], x[1], x[2])),
                 {trials.strided({2, count, 8}), trials.strided(past), trials.strided(past)}, 50);
    const std::int64_t lookups = trials.any_of({1, 31, 100});
    trials.check(OP(x[0].embedding(x[1])), {trials.strided({count, width}), trials.labels({lookups}, count)}, lookups);
  }
}

BOOST_AUTO_TEST_CASE(images_on_random_operands) {
  Trials trials(6);
  for (int i = 0; i < 25; ++i) {
    const int size = trials.any_of<int>({1, 2, 3});
    const int stride = trials.any_of<int>({1, 2, 3});
    const int padding = trials.any_of<int>({0, 1, 3});
    const Shape shape{trials.any_of({1, 3}), trials.any_of({1, 2}), 3 + trials.below(7), 3 + trials.below(7)};
    trials.check(OP(conv2d(x[0], x[1], x[2], stride, padding)),
                 {trials.strided(shape), trials.strided({3, shape[1], size, 1 + trials.below(3)}), trials.strided({3})},
                 500);
    trials.check(OP(max_pool2d(x[0], size, stride) + avg_pool2d(x[0], size, stride)), {trials.strided(shape)}, 9);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace warpglass::testing
