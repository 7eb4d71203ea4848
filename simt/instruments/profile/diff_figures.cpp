#include "simt/instruments/profile/diff_figures.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "simt/instruments/profile/format.h"
#include "simt/instruments/profile/metrics.h"
#include "simt/instruments/profile/table.h"

namespace warpglass::simt {
namespace {

std::string figure_text(std::optional<double> figure, std::string_view unit) {
  if (!figure) return "-";
  const double value = *figure;
  if (value < 0 || value >= 0x1p63) return fmt::format("{:.3g}", value);
  const auto whole = static_cast<std::uint64_t>(std::llround(value));
  if (unit == "ns") return format_time(value);
  if (unit == "byte") return format_bytes(whole);
  if (unit == "%") return fmt::format("{:.1f}%", value);
  return value >= 100 || value == std::floor(value) ? format_large(whole) : fmt::format("{:.3g}", value);
}

std::string change_text(const FigurePair& pair) {
  if (!pair.a || !pair.b) return pair.a ? "A only" : "B only";
  if (pair.a == pair.b) return "same";
  if (pair.a == 0 || pair.b == 0) return pair.a == 0 ? "from 0" : "to 0";
  if (pair.factor() >= 2) {
    return fmt::format("{}{:.{}f}", pair.b > pair.a ? "×" : "÷", pair.factor(), pair.factor() < 100 ? 1 : 0);
  }
  const double change = percent(*pair.b - *pair.a, std::abs(*pair.a));
  if (std::abs(change) < 0.1) return "<0.1%";
  return fmt::format("{:+.{}f}%", change, std::abs(change) < 10 ? 1 : 0);
}

}  // namespace

double FigurePair::difference() const { return std::abs(a.value_or(0) - b.value_or(0)); }

double FigurePair::factor() const {
  const auto [less, more] = std::minmax({std::abs(a.value_or(0)), std::abs(b.value_or(0))});
  return more == 0 ? 1 : more / less;
}

std::string_view unit_of_metric(std::string_view name) {
  for (const MetricGroup& group : metric_groups()) {
    const auto metric = std::ranges::find(group.metrics, name, &Metric::name);
    if (metric != group.metrics.end()) return metric->unit;
  }
  return "";
}

std::string figure_table(const std::string& heading, std::span<const FigurePair> rows, std::size_t most,
                         Painter paint) {
  if (rows.empty()) return "";
  Table table(printable(heading, kPageColumns), {{"      A"}, {"      B"}, {"Change"}});
  for (const FigurePair& row : rows.first(std::min(most, rows.size()))) {
    const bool judged = row.unit == "ns" && row.a && row.b && row.a != row.b;
    const std::string change =
        judged ? paint(row.b < row.a ? Style::Green : Style::Red, change_text(row)) : change_text(row);
    table.add_row(row.name, {figure_text(row.a, row.unit), figure_text(row.b, row.unit), change});
  }
  if (rows.size() <= most) return table.text(paint);
  return table.text(paint) + paint(Style::Dim, fmt::format("({} more; --all shows them)", rows.size() - most)) + '\n';
}

}  // namespace warpglass::simt
