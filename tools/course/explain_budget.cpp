#include <algorithm>
#include <cmath>

#include "simt/base/error.h"
#include "simt/base/text.h"
#include "simt/instruments/profile/format.h"
#include "simt/instruments/profile/metrics.h"
#include "tools/course/access_pictures.h"

namespace warpglass::course {
namespace {

using simt::Counter;
using simt::Counters;

constexpr std::size_t kBarCells = 16;
constexpr std::size_t kBarsShown = 3;

std::string share_bar(double part, double whole) {
  const double share = simt::percent(part, whole);
  return fmt::format("  {:>4} {:<{}}", simt::format_percent(share), simt::format_bar(share, kBarCells), kBarCells);
}

/// Chooses the picture by what the budget's metrics count.
class BudgetExplainer {
 public:
  BudgetExplainer(const Scene& scene, const Budget& budget)
      : scene_(scene),
        budget_(budget),
        profile_(scene.execution.profile(budget.kernel)),
        device_(scene.execution.gpu->spec()) {}

  [[nodiscard]] std::string text() const {
    if (mentions({"launch__shared_mem"})) return residency();
    if (mentions({"occupancy", "warps_active", "maximum_warps", "launch__"})) return residency() + waiting_lines();
    if (mentions({"time_duration", "cycles", "throughput", "stalled"})) return waiting_lines() + stalls();
    std::string picture;
    if (mentions({"thread_inst_executed", "branch"})) picture = masks();
    if (mentions({"mem_shared"})) picture = banks();
    if (mentions({"sectors", "dram__bytes"}) && !mentions({"mem_local"})) picture = sectors();
    return picture.empty() ? costliest_lines("most of it comes from this line.", budget_.metrics) : picture;
  }

 private:
  using Ranking = std::vector<std::pair<double, simt::SourceLine>>;

  [[nodiscard]] bool mentions(std::initializer_list<std::string_view> words) const {
    return std::ranges::any_of(budget_.metrics, [&](const std::string& metric) {
      return std::ranges::any_of(words, [&](std::string_view word) { return metric.find(word) != std::string::npos; });
    });
  }

  /// The lines that cost something, the costliest first.
  [[nodiscard]] Ranking rank(const std::function<double(const Counters&)>& cost) const {
    Ranking ranking;
    for (const auto& [line, counters] : profile_.lines) {
      if (cost(counters) > 0) ranking.emplace_back(cost(counters), line);
    }
    std::ranges::stable_sort(ranking, std::greater(), &Ranking::value_type::first);
    return ranking;
  }

  [[nodiscard]] std::string masks() const {
    const Ranking idle = rank([](const Counters& line) {
      return simt::kWarpSize * line[Counter::Instructions] - line[Counter::ThreadInstructions];
    });
    return idle.empty() ? "" : draw_masks(scene_, idle.front().second);
  }

  [[nodiscard]] std::string banks() const {
    const Ranking conflicts = rank(
        [](const Counters& line) { return line[Counter::SharedLoadConflicts] + line[Counter::SharedStoreConflicts]; });
    return conflicts.empty() ? "" : draw_banks(scene_, conflicts.front().second);
  }

  /// Only where scattered accesses are to blame, and not their number.
  [[nodiscard]] std::string sectors() const {
    using enum Counter;
    const Counters& all = profile_.totals.counters;
    if (2 * (all[GlobalLoadSectors] + all[GlobalStoreSectors] + all[GlobalAtomicSectors]) < 3 * all[GlobalIdealSectors])
      return "";
    const bool either = mentions({"op_ld"}) == mentions({"op_st"});
    const bool stores = either ? all[GlobalStoreSectors] > all[GlobalLoadSectors] : mentions({"op_st"});
    const Ranking lines =
        rank([&](const Counters& line) { return line[stores ? GlobalStoreSectors : GlobalLoadSectors]; });
    if (lines.empty()) return "";
    return draw_sectors(scene_, lines.front().second, stores ? simt::isa::Effect::Store : simt::isa::Effect::Load);
  }

  [[nodiscard]] std::string costliest_lines(std::string_view sentence, const std::vector<std::string>& metrics) const {
    const Ranking ranking = rank([&](const Counters& line) {
      simt::Metrics figures = line_metrics_of(profile_, line, device_);
      double sum = 0;
      for (const std::string& metric : metrics) sum += figures[metric];
      return sum;
    });
    if (ranking.empty()) return "";
    double total = 0;
    for (const auto& [cost, line] : ranking) total += cost;
    const simt::SourceLine& first = ranking.front().second;
    scene_.mark(first, sentence);
    std::string text = paragraph(fmt::format("{}:{}: {}", first.file, first.line, sentence));
    for (const auto& [cost, line] : std::span(ranking).first(std::min(ranking.size(), kBarsShown))) {
      text += fmt::format("{} {:>3} | {}\n", share_bar(cost, total), line.line,
                          simt::printable(scene_.submission.line(line), 62));
    }
    return text;
  }

  [[nodiscard]] std::string waiting_lines() const {
    return costliest_lines("warps spend the most cycles on this line.", {"smsp__warps_active.sum"});
  }

  [[nodiscard]] std::string residency() const {
    const simt::Occupancy& occupancy = profile_.largest.occupancy;
    std::string slots(device_.max_warps_per_sm, '.');
    std::fill_n(slots.begin(), occupancy.warps_per_sm, '#');
    std::vector<std::string_view> scarce = occupancy.limited_by();
    for (std::string_view& name : scarce) {
      name = name == "shared"   ? "shared memory"
             : name == "blocks" ? "block slots"
             : name == "warps"  ? "warp slots"
                                : name;
    }
    return paragraph(fmt::format("An SM holds {} of {}, each with {} bytes of shared memory. Then it runs out of {}.",
                                 simt::format_counted(occupancy.blocks_per_sm, "block", "blocks"),
                                 simt::format_counted(profile_.largest.config.block.volume(), "thread", "threads"),
                                 simt::format_count(occupancy.allocated_shared_bytes), join_words(scarce, "and"))) +
           fmt::format("  warp slots [{}] {} of {}\n", slots, occupancy.warps_per_sm, slots.size());
  }

  [[nodiscard]] std::string stalls() const {
    if (!profile_.timed) return "";
    const simt::Metrics figures = metrics_of(profile_, device_);
    std::vector<std::pair<double, std::string_view>> reasons;
    for (const simt::MetricGroup& group : simt::metric_groups()) {
      for (const simt::Metric& metric : group.metrics) {
        if (metric.name.find("issue_stalled") == std::string_view::npos) continue;
        reasons.emplace_back(figures.find(metric.name)->second, metric.description);
      }
    }
    std::ranges::sort(reasons, std::greater());
    std::string text = "What became of a warp's cycles:\n";
    for (const auto& [cycles, reason] : std::span(reasons).first(kBarsShown)) {
      text += fmt::format("{} {}\n", share_bar(cycles, figures.at("smsp__average_warp_latency_per_inst_issued.ratio")),
                          reason);
    }
    return text;
  }

  const Scene& scene_;
  const Budget& budget_;
  simt::KernelProfile profile_;
  const simt::DeviceSpec& device_;
};

}  // namespace

std::string explain_budget(const Scene& scene, const Budget& budget) {
  const SpreadMetric* metric = find_spread_metric(budget.metrics.front());
  if (metric == nullptr) return BudgetExplainer(scene, budget).text();
  const auto& lines = scene.build.spread(scene.trial, scene.execution, budget.kernel).lines_by_metric;
  const auto line = lines.find(metric->name);
  return paragraph(metric->meaning) + (line == lines.end() ? "" : scene.at(line->second, "it ends on this line."));
}

}  // namespace warpglass::course
