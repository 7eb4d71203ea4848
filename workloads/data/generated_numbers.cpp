#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "warpglass/random.h"
#include "workloads/data/generated.h"
#include "workloads/data/split.h"

namespace warpglass::workloads {
namespace {

double between(const Random& random, double low, double high) { return low + (high - low) * random.uniform(); }

void hold_out(const Examples& all, const std::string& name, Dataset& into) {
  const Split split = split_by_position(all.count(), name);
  into.train = all.select(split.train);
  into.test = all.select(split.test);
}

struct Figure {
  const char* name;
  /// Whether it covers a point, given in radii from its centre.
  bool (*covers)(double x, double y);
};

constexpr auto kFigures = std::to_array<Figure>({
    {"disc", [](double x, double y) { return x * x + y * y < 1; }},
    {"ring", [](double x, double y) { return x * x + y * y < 1 && x * x + y * y > 0.4; }},
    {"square", [](double x, double y) { return std::max(x * x, y * y) < 1 && std::max(x * x, y * y) > 0.4; }},
    {"cross", [](double x, double y) { return std::max(x * x, y * y) < 1 && std::min(x * x, y * y) < 0.08; }},
});
constexpr int kPictureSide = 16;

void draw(const Figure& figure, const Random& random, std::vector<Pixel>& pixels) {
  const double radius = between(random, 3.5, 6.5);
  const double centre_x = between(random, radius, kPictureSide - radius);
  const double centre_y = between(random, radius, kPictureSide - radius);
  for (int y = 0; y < kPictureSide; ++y) {
    for (int x = 0; x < kPictureSide; ++x) {
      const bool covered = figure.covers((x + 0.5 - centre_x) / radius, (y + 0.5 - centre_y) / radius);
      pixels.push_back(static_cast<Pixel>((covered ? 160 : 0) + random.below(96)));
    }
  }
}

}  // namespace

Dataset spirals() {
  constexpr int kArms = 3;
  constexpr int kPoints = 2400;
  constexpr double kTurns = 1;
  const Random random(1);
  std::vector<float> points;
  std::vector<Index> arms;
  for (int i = 0; i < kPoints; ++i) {
    arms.push_back(static_cast<Index>(i % kArms));
    const double along = between(random, 0.05, 1);
    const double turn = kTurns * along + static_cast<double>(arms.back()) / kArms + between(random, -0.08, 0.08);
    points.push_back(static_cast<float>(3 * along * std::cos(2 * std::numbers::pi * turn)));
    points.push_back(static_cast<float>(3 * along * std::sin(2 * std::numbers::pi * turn)));
  }
  Dataset data{.description = "points on 3 spirals", .classes = {"0", "1", "2"}};
  hold_out({{{2}, std::move(points)}, {{}, std::move(arms)}}, "spirals", data);
  return data;
}

Dataset shapes() {
  constexpr std::size_t kPictures = 4000;
  const Random random(1);
  std::vector<Pixel> pixels;
  std::vector<Index> figures;
  for (std::size_t i = 0; i < kPictures; ++i) {
    figures.push_back(static_cast<Index>(i % kFigures.size()));
    draw(kFigures[figures.back()], random, pixels);
  }
  Dataset data{.description = "16x16 pictures of 4 shapes"};
  for (const Figure& figure : kFigures) data.classes.emplace_back(figure.name);
  hold_out({{{1, kPictureSide, kPictureSide}, std::move(pixels)}, {{}, std::move(figures)}}, "shapes", data);
  return data;
}

}  // namespace warpglass::workloads
