#include "workloads/data/dataset.h"

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>

namespace warpglass::workloads {
namespace {

constexpr auto kPixelValues = [] {
  std::array<float, 256> values{};
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>(i) / 255;
  return values;
}();

std::vector<float> widened(const std::vector<float>& values) { return values; }
std::vector<std::int64_t> widened(const std::vector<Index>& values) { return {values.begin(), values.end()}; }
std::vector<float> widened(const std::vector<Pixel>& values) {
  std::vector<float> wide(values.size());
  std::ranges::transform(values, wide.begin(), [](Pixel pixel) { return kPixelValues[pixel]; });
  return wide;
}

}  // namespace

std::int64_t Rows::row_size() const {
  return std::reduce(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies{});
}

std::int64_t Rows::count() const {
  return std::visit([](const auto& all) { return std::ssize(all); }, values) / row_size();
}

Rows Rows::select(std::span<const std::int64_t> rows) const {
  const std::int64_t size = row_size();
  const auto copy_rows = [&]<class T>(const std::vector<T>& all) {
    std::vector<T> chosen;
    chosen.reserve(rows.size() * static_cast<std::size_t>(size));
    for (const std::int64_t row : rows)
      chosen.insert(chosen.end(), all.begin() + row * size, all.begin() + (row + 1) * size);
    return Rows{shape, std::move(chosen)};
  };
  return std::visit(copy_rows, values);
}

TensorData Rows::to_tensor_data() const {
  Shape whole{count()};
  for (const std::int64_t length : shape) whole.push_back(length);
  return std::visit([&](const auto& all) { return TensorData::from_vector(widened(all), whole); }, values);
}

}  // namespace warpglass::workloads
