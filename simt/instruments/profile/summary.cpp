#include "simt/instruments/profile/summary.h"
#include "simt/instruments/debug_session.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "simt/instruments/options.h"
#include "simt/instruments/profile/format.h"
#include "simt/instruments/profile/limit.h"
#include "simt/instruments/profile/migrations.h"
#include "simt/instruments/profile/table.h"
#include "simt/instruments/step/step_outputs.h"

namespace warpglass::simt {
namespace {

constexpr std::size_t kMostRows = 20;
constexpr std::size_t kBarCells = 24;
constexpr const char* kTimeHeading = "   Time";  // As wide as any time, so that tables line up.

// In the order of the enumeration.
constexpr auto kCopyKindTitles =
    std::to_array<std::string_view>({"host to device", "device to host", "device to device", "fill"});

std::uint64_t global_bytes(const Counters& counters) {
  using enum Counter;
  return (counters[GlobalLoadSectors] + counters[GlobalStoreSectors] + counters[GlobalAtomicSectors]) * kSectorBytes;
}

/// The table of migrations has the rest.
Totals kernel_alone(Totals totals) {
  totals.host_memory_ns = 0;
  return totals;
}

class SummaryWriter {
 public:
  SummaryWriter(const Run& run, Painter paint) : run_(run), device_(run.device()), paint_(paint) {
    for (const KernelProfile& kernel : run.kernels()) kernels_.push_back(&kernel);
    std::ranges::stable_sort(kernels_, std::greater(),
                             [&](const auto* kernel) { return cost(kernel_alone(kernel->totals)); });
    for (; kernels_.size() > kMostRows; kernels_.pop_back()) other_kernels_ += kernels_.back()->totals;
  }

  [[nodiscard]] std::string text() const {
    std::string text;
    // A step has a table of modules of its own, without the setting up and the testing.
    const std::string modules = run_.step ? "" : label_table("Module", &Label::module);
    const std::string ops = run_.step || !run_.uses_pytorch() ? "" : label_table("Op", &Label::op);
    const std::string step = run_.step ? step_text(run_, paint_) : "";
    for (const std::string& part :
         {heading(), kernel_table(), limit_legend(), modules, ops, label_table("Phase", &Label::phase),
          label_table("Range", &Label::range), migration_table(), copy_table(), step, footnote()}) {
      if (!part.empty()) text += '\n' + part;
    }
    return text;
  }

 private:
  /// Time, or instructions where there is no time.
  [[nodiscard]] double cost(const Totals& totals) const {
    return run_.timed() ? totals.busy_ns(device_) : static_cast<double>(totals.counters[Counter::Instructions]);
  }
  [[nodiscard]] double share(const Totals& totals) const { return percent(cost(totals), cost(run_.totals())); }

  /// The columns that every table of launches starts with, and then `others`.
  [[nodiscard]] Table cost_table(std::string heading, std::vector<Table::Column> others) const {
    others.insert(others.begin(), {{"Launches"}, {run_.timed() ? kTimeHeading : "Instructions"}, {"Share"}});
    return {std::move(heading), std::move(others)};
  }

  [[nodiscard]] std::vector<std::string> cost_cells(const Totals& totals, std::vector<std::string> others = {}) const {
    const std::string amount =
        run_.timed() ? format_time(cost(totals)) : format_large(totals.counters[Counter::Instructions]);
    others.insert(others.begin(), {format_count(totals.launches), amount, format_percent(share(totals))});
    return others;
  }

  [[nodiscard]] std::string bar(const Totals& totals) const {
    return paint_(Style::Cyan, format_bar(share(totals), kBarCells));
  }

  [[nodiscard]] std::string heading() const {
    const std::string title =
        fmt::format(" Warpglass: {}, {} at {} MHz, {} mode ", printable(device_.name, 32),
                    format_counted(device_.sm_count, "SM", "SMs"), device_.clock_mhz, to_string(run_.mode()));

    const Totals& totals = run_.totals();
    std::string facts = run_.timed()
                            ? timeline_facts()
                            : fmt::format("{} warp instructions in {}",
                                          paint_(Style::Bold, format_large(totals.counters[Counter::Instructions])),
                                          format_counted(totals.launches, "launch", "launches"));
    if (run_.memory_peak_bytes() > 0) facts += fmt::format(". Peak memory {}", format_bytes(run_.memory_peak_bytes()));
    return format_rule(title, paint_) + wrapped(facts + '.') + launch_facts();
  }

  [[nodiscard]] std::string timeline_facts() const {
    const Totals& totals = run_.totals();
    std::string facts =
        fmt::format("Simulated time {}: {} in {}", paint_(Style::Bold, format_time(run_.end_ns())),
                    format_time(totals.launch_ns(device_)), format_counted(totals.launches, "launch", "launches"));
    CopyTotals copies;
    CopyTotals migrations;
    for (const auto& [site, sum] : run_.host().copies) {
      if (!lies_within_launch(site.kind, site.route)) (is_plain_copy(site.route) ? copies : migrations) += sum;
    }
    const auto add = [&](const CopyTotals& sum, std::string_view one, std::string_view many) {
      if (sum.count > 0) facts += fmt::format(", {} in {}", format_time(sum.ns), format_counted(sum.count, one, many));
    };
    add(copies, "copy", "copies");
    add(migrations, "migration between launches", "migrations between launches");
    if (totals.launch_ns(device_) + totals.copy_ns > run_.end_ns() * (1 + 1e-6)) facts += ", overlapping";
    return facts;
  }

  /// Why the launches' time is not the sum of the table of kernels.
  [[nodiscard]] std::string launch_facts() const {
    const Totals& totals = run_.totals();
    std::vector<std::string> parts;
    const auto add = [&](double ns, std::string_view verb, std::string_view cause) {
      if (ns >= 1) parts.push_back(fmt::format("{} {} {}", verb, paint_(Style::Bold, format_time(ns)), cause));
    };
    add(totals.host_memory_ns, "lost", "to memory that was on the host");
    add(totals.sharing_ns, "lost", "to sharing the device");
    add(totals.polling_ns, "waited", "for flags");
    add(totals.graph_saved_ns, "saved", "by being in graphs");
    if (parts.empty()) return "";
    if (parts.size() > 1) parts.back().insert(0, "and ");
    return wrapped(fmt::format("The kernels alone take {}. Their launches {}.", format_time(totals.kernel_ns(device_)),
                               fmt::join(parts, ", ")));
  }

  [[nodiscard]] std::vector<std::string> kernel_cells(const KernelProfile& kernel) const {
    using enum Counter;
    const Counters& counters = kernel.totals.counters;
    const Sample sample{counters, kernel.largest, device_};
    const std::string theoretical = fmt::format("{:.0f}%", theoretical_occupancy(sample));
    const std::string global = format_bytes(global_bytes(counters));
    if (!run_.timed()) {
      return {theoretical, global, fmt::format("{:.1f}", ratio(sample[ThreadInstructions], sample[Instructions])),
              format_large(counters[SharedLoadConflicts] + counters[SharedStoreConflicts])};
    }
    if (!kernel.timed) return {fmt::format("-/{:>4}", theoretical), global, "-", "-"};
    return {fmt::format("{:.0f}%/{:>4}", achieved_occupancy(sample), theoretical), global,
            format_bytes(counters[DramBytesRead] + counters[DramBytesWritten]),
            paint_(Style::Cyan, describe(kernel.limit()).name)};
  }

  /// Template arguments make names too wide for the page, so they are shown only to tell instances apart.
  void add_kernel_rows(Table& table) const {
    const auto stem_of = [](const KernelProfile& kernel) { return kernel.name().substr(0, kernel.name().find('<')); };
    std::set<std::string> shown;
    for (const KernelProfile* costliest : kernels_) {
      const std::string stem = stem_of(*costliest);
      if (!shown.insert(stem).second) continue;
      const bool alone = std::ranges::count(run_.kernels(), stem, stem_of) == 1;
      const std::string mark = costliest->author == Author::StandIn ? " *" : "";
      if (!alone) table.add_row(stem + mark, {});
      for (const KernelProfile* kernel : kernels_) {
        if (stem_of(*kernel) != stem) continue;
        table.add_row(alone ? (kernel->author == Author::PyTorch ? kernel->name() : stem + mark)
                            : "  " + kernel->name().substr(stem.size()),
                      cost_cells(kernel_alone(kernel->totals), kernel_cells(*kernel)));
      }
    }
  }

  [[nodiscard]] std::string kernel_table() const {
    if (kernels_.empty()) return "";
    Table table = run_.timed()
                      ? cost_table("Kernel", {{"Occupancy"}, {"Global"}, {"DRAM"}, {"Limited by", Table::Align::Left}})
                      : cost_table("Kernel", {{"Occupancy"}, {"Global"}, {"Lanes"}, {"Conflicts"}});
    add_kernel_rows(table);
    if (const std::size_t others = run_.kernels().size() - kernels_.size(); others > 0) {
      table.add_row(fmt::format("({} more)", others), cost_cells(kernel_alone(other_kernels_)));
    }
    const bool has_stand_ins = std::ranges::count(kernels_, Author::StandIn, &KernelProfile::author) != 0;
    return table.text(paint_) +
           (has_stand_ins ? note("* Our stand-in for a kernel of NVIDIA's libraries, whose own figures would differ.")
                          : "") +
           note(run_.timed()
                    ? "Occupancy is achieved/theoretical. Global is the traffic that warps ask for; some reaches DRAM."
                    : "Occupancy is theoretical. Global is the traffic that warps ask for. Lanes are those active per "
                      "instruction, of 32. Conflicts are extra passes through the banks of shared memory.");
  }

  [[nodiscard]] std::string limit_legend() const {
    std::set<Limit> explained;
    std::string text;
    for (const KernelProfile* kernel : kernels_) {
      if (!kernel->timed || !explained.insert(kernel->limit()).second) continue;
      const auto [name, meaning] = describe(kernel->limit());
      text += fmt::format("{}{}\n", paint_(Style::Cyan, fmt::format("{:<17}", name)), meaning);
    }
    return text;
  }

  [[nodiscard]] std::string label_table(const std::string& heading, std::string Label::* part) const {
    const auto by_name = run_.totals_by(part);
    if (by_name.size() == by_name.count("")) return "";
    std::vector<std::pair<std::string, Totals>> groups(by_name.begin(), by_name.end());
    std::ranges::stable_sort(groups, std::greater(), [&](const auto& group) { return cost(group.second); });
    if (groups.size() > kMostRows) {
      Totals others;
      for (; groups.size() > kMostRows; groups.pop_back()) others += groups.back().second;
      groups.emplace_back(fmt::format("({} more)", by_name.size() - kMostRows), others);
    }
    Table table = cost_table(padded(heading), {{"", Table::Align::Left}});
    for (const auto& [name, totals] : groups)
      table.add_row(name.empty() ? "(none)" : name, cost_cells(totals, {bar(totals)}));
    return table.text(paint_);
  }

  /// The columns that the tables of copies and of migrations start with.
  [[nodiscard]] std::vector<Table::Column> copy_columns(std::string count) const {
    std::vector<Table::Column> columns = {{std::move(count)}, {"Bytes"}};
    if (run_.timed()) columns.insert(columns.begin() + 1, {{kTimeHeading}, {"Share"}});
    return columns;
  }

  [[nodiscard]] std::vector<std::string> copy_cells(const CopyTotals& totals) const {
    std::vector<std::string> cells = {format_count(totals.count), format_bytes(totals.bytes)};
    if (run_.timed())
      cells.insert(cells.begin() + 1,
                   {format_time(totals.ns), format_percent(percent(totals.ns, cost(run_.totals())))});
    return cells;
  }

  [[nodiscard]] std::string copy_table() const {
    std::map<CopyKind, CopyTotals> by_kind;
    for (const auto& [site, totals] : run_.host().copies) {
      if (is_plain_copy(site.route)) by_kind[site.kind] += totals;
    }
    if (by_kind.empty()) return "";
    Table table(padded("Copy"), copy_columns("  Copies"));
    for (const auto& [kind, totals] : by_kind)
      table.add_row(kCopyKindTitles[static_cast<std::size_t>(kind)], copy_cells(totals));
    return table.text(paint_);
  }

  [[nodiscard]] std::string migration_table() const {
    const std::vector<MigrationRow> rows = migrations_of(run_);
    if (rows.empty()) return "";
    std::vector<Table::Column> columns = copy_columns("   Count");
    columns.insert(columns.end(), {{"Page faults"}, {"Moved again"}});
    Table table("Managed, zero-copy", columns);
    for (const MigrationRow& row : rows) {
      std::vector<std::string> cells = copy_cells(row.totals);
      if (row.route == CopyRoute::Fault)
        cells.insert(cells.end(), {format_count(row.totals.faults), format_bytes(row.totals.returning_bytes)});
      table.add_row(row.title, cells);
    }
    if (run_.totals().host_memory_ns < 1) return table.text(paint_);
    const KernelProfile& worst =
        *std::ranges::max_element(run_.kernels(), {}, [](const auto& kernel) { return kernel.totals.host_memory_ns; });
    return table.text(paint_) +
           note(fmt::format("Faults on the device and zero-copy lie within launches, and are not in the table of "
                            "kernels. The kernel that lost most to them is {}: {}.",
                            printable(worst.name(), kPageColumns / 2), format_time(worst.totals.host_memory_ns)));
  }

  [[nodiscard]] std::string footnote() const {
    if (!run_.timed()) return note("Functional mode counts but does not time; --mode sampled adds time.");
    const Totals& totals = run_.totals();
    std::string text;
    if (run_.mode() == Mode::Forecast) {
      text = "This is a forecast: large launches were counted and timed, but their values were not computed. ";
    } else if (totals.estimated_cycles > 0) {
      text = fmt::format(
          "{} of the kernels' time is estimated from samples; --mode timed simulates every cycle. ",
          format_percent(percent(nanoseconds(totals.estimated_cycles, device_), totals.kernel_ns(device_))));
    } else if (totals.launches > 0) {
      text = "Every launch was simulated cycle by cycle; none is estimated. ";
    }
    return note(text + "Times come from a model: docs/accuracy.md compares it with real GPUs.");
  }

  [[nodiscard]] std::string note(std::string_view text) const {
    std::string lines = wrapped(text);
    lines.pop_back();
    return paint_(Style::Dim, lines) + '\n';
  }

  /// So that the small tables line up with each other.
  static std::string padded(const std::string& heading) { return fmt::format("{:<16}", heading); }

  const Run& run_;
  const DeviceSpec& device_;
  Painter paint_;
  std::vector<const KernelProfile*> kernels_;  ///< Those with a row, costliest first.
  Totals other_kernels_;
};

}  // namespace

std::string summary_text(const Run& run, Painter paint) {
  if (under_debugger()) return findings_text(run, paint);  // The costs of its unoptimised code would mislead.
  const bool worked = run.totals().launches + run.totals().copies > 0;
  std::string text = worked ? SummaryWriter(run, paint).text() : "";
  // A wrong kernel is not worth tuning yet, and advice would only push its errors off the screen.
  for (const std::string& part : {run.has_errors() ? "" : advice_text(run, paint), findings_text(run, paint)}) {
    if (!part.empty()) text += '\n' + part;
  }
  return text;
}

void print_summary(const Run& run, std::FILE* stream) {
  std::fflush(stdout);
  std::fputs(summary_text(run, Painter::for_stream(stream)).c_str(), stream);
}

}  // namespace warpglass::simt
