#include <algorithm>
#include <cmath>

#include "simt/base/error.h"
#include "simt/instruments/profile/format.h"
#include "tools/course/explain.h"
#include "warpglass/instrument.h"

namespace warpglass::course {
namespace {

constexpr char kRight = '.';
constexpr char kUnwritten = '?';
constexpr char kWrong = 'X';

/// The array from afar: a character for each patch, which shows the worst of its elements.
std::string draw_array(const Array& array, const std::string& marks) {
  constexpr std::int64_t kMostColumns = 64;
  constexpr std::int64_t kMostRows = 8;
  const std::int64_t columns = array.shape.back();
  const std::int64_t rows = array.size() / columns;
  const std::int64_t wide = simt::ceil_div(columns, kMostColumns);
  const std::int64_t high = simt::ceil_div(rows, kMostRows);
  std::vector picture(simt::ceil_div(rows, high), std::string(simt::ceil_div(columns, wide), kRight));
  static_assert(kRight < kUnwritten && kUnwritten < kWrong);
  for (std::int64_t i = 0; i < array.size(); ++i) {
    char& patch = picture[i / columns / high][i % columns / wide];
    patch = std::max(patch, marks[i]);
  }
  std::string text;
  for (std::int64_t row = 0; row < std::ssize(picture); ++row) {
    text += fmt::format("{:>9} {}\n", rows == 1 ? array.name : fmt::format("row {}", row * high), picture[row]);
  }
  const std::string scale = rows == 1 ? std::to_string(wide) : fmt::format("{} x {}", high, wide);
  return text + fmt::format("{:9} {} right   {} wrong   {} never written{}\n", "", kRight, kWrong, kUnwritten,
                            wide * high == 1 ? "" : fmt::format("   each stands for {} elements", scale));
}

std::string explain_array(const Annotator& annotator, const Array& array, std::size_t index, const TrialRun& run,
                          CompareOptions tolerance) {
  const std::span<const std::byte> bytes = run.bytes(index);
  const std::vector<double> actual = array.values_of(bytes);
  if (actual == array.expected) return "";
  if (array.type.kind != NpyType::Kind::Float) tolerance.atol = tolerance.rtol = 0;
  const auto data = [&](const std::vector<double>& values) { return TensorData::from_vector(values, array.shape); };
  if (compare(data(actual), data(array.expected), tolerance).passed) return "";

  std::string marks(actual.size(), kRight);
  for (std::int64_t i = 0; i < array.size(); ++i) {
    const double allowed = tolerance.atol + tolerance.rtol * std::abs(array.expected[i]);
    if (std::isfinite(actual[i]) && std::abs(actual[i] - array.expected[i]) <= allowed) continue;
    marks[i] = array.is_unwritten(bytes, i) ? kUnwritten : kWrong;
  }
  const auto first = static_cast<std::int64_t>(std::min(marks.find_first_not_of(kRight), marks.size() - 1));
  const std::string element = array.element_name(first);
  const auto shown = [&](double value) {
    if (std::isnan(value)) return std::string("NaN");
    return array.type.kind == NpyType::Kind::Float ? fmt::format("{:.7g}", value) : fmt::format("{}", value);
  };
  const std::string wanted = shown(array.expected[first]);
  return paragraph(fmt::format("{} of the {} elements of {} are off.",
                               simt::format_count(marks.size() - std::ranges::count(marks, kRight)),
                               simt::format_count(marks.size()), array.name)) +
         run.explain_element(annotator, index, first,
                             fmt::format("{} is {}, and should be {}.", element, shown(actual[first]), wanted),
                             fmt::format("No thread wrote {}, which should be {}.", element, wanted)) +
         draw_array(array, marks);
}

}  // namespace

std::string blame_writer(const Scene& scene, simt::DeviceAddress address, const std::string& wrong,
                         const std::string& missing) {
  std::optional<simt::SourceLine> line;
  std::string writer;
  scene.replay([&](const simt::WarpOp& executed, const simt::Op& op) {
    const auto& [warp, pc, lanes] = executed;
    if (op.effect != simt::isa::Effect::Store && op.effect != simt::isa::Effect::Atomic) return;
    const auto addresses = executed.addresses();
    const auto* found = std::ranges::find_if(addresses, [&](auto first) { return address - first < op.access.bytes; });
    if (found == addresses.end()) return;
    const auto& [xs, ys, zs] = warp.grid.thread_indices[warp.index];
    const auto lane = found - addresses.begin();
    line = line_of(warp, op);
    writer = fmt::format("Thread {} of block {} wrote it last.", to_string(simt::Dim3{xs[lane], ys[lane], zs[lane]}),
                         to_string(warp.block.position));
  });
  return line ? scene.at(*line, wrong + " " + writer) : paragraph(missing);
}

std::string explain_results(const Annotator& annotator, const Trial& trial, const TrialRun& run,
                            const CompareOptions& tolerance) {
  for (std::size_t index = 0; index < trial.arrays.size(); ++index) {
    if (!trial.arrays[index].is_output) continue;
    if (std::string text = explain_array(annotator, trial.arrays[index], index, run, tolerance); !text.empty())
      return text;
  }
  return "";
}

}  // namespace warpglass::course
