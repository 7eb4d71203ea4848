#include "tools/stand_ins/ncu_pages.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "simt/base/text.h"
#include "simt/instruments/profile/format.h"
#include "tools/stand_ins/ncu_metrics.h"

namespace warpglass::stand_ins {
namespace {

using simt::cuda::operator+;

constexpr const char* kHost = "127.0.0.1";

/// The launches that share a table.
using Group = std::vector<const ProfiledLaunch*>;

std::vector<Group> groups_of(const Profile& profile, bool summarises) {
  std::vector<Group> groups;
  std::map<std::tuple<int, std::string, std::string, std::string>, std::size_t> indices;
  for (const ProfiledLaunch& launch : profile.launches) {
    const auto [entry, is_new] =
        indices.try_emplace({launch.process, launch.mangled_name, launch.grid, launch.block}, groups.size());
    (is_new || !summarises ? groups.emplace_back() : groups[entry->second]).push_back(&launch);
  }
  return groups;
}

/// "1,024" or "1,024.50"
std::string number_text(double value, bool has_decimals) {
  const std::string digits = fmt::format("{:.2f}", value);
  const std::size_t point = digits.find('.');
  return simt::format_count(std::stoull(digits.substr(0, point))) + (has_decimals ? digits.substr(point) : "");
}

/// Changes the unit to the one that suits the value, and returns how many of the old make one of the new.
double scale_unit(std::string& unit, double value) {
  const auto steps = static_cast<int>(std::clamp(std::floor(std::log10(std::max(value, 1.0)) / 3), 0.0, 4.0));
  if (unit == "ns") {
    unit = std::array{"ns", "us", "ms", "s"}[std::min(steps, 3)];
    return std::pow(1000, std::min(steps, 3));
  }
  if (!unit.starts_with("byte") && unit != "hz" && unit != "flop/s") return 1;
  unit.insert(0, std::array{"", "K", "M", "G", "T"}[steps]);
  return std::pow(1000, steps);
}

/// The unit, and then the value, or for a summary the least, the greatest and the mean.
Words cells_of(const std::string& metric, const Group& group, const PageOptions& options) {
  std::vector<double> values;
  for (const ProfiledLaunch* launch : group) {
    if (const std::optional<double> value = value_of(metric, launch->metrics)) values.push_back(*value);
  }
  if (values.empty()) return Words{""} + Words(options.summarises ? 3 : 1, "n/a");
  if (options.summarises) {
    values = {std::ranges::min(values), std::ranges::max(values),
              std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size())};
  }
  Words cells{unit_of(metric).value_or("")};
  const double scale = options.scales_units ? scale_unit(cells[0], std::ranges::max(values)) : 1;
  for (const double value : values)
    cells.push_back(number_text(value / scale, options.summarises || scale != 1 || value != std::floor(value)));
  return cells;
}

/// Those of the section itself. The last one also takes those whose own is not shown.
std::vector<Rule> rules_under(const Section& section, const Group& group, const PageOptions& options) {
  std::vector<Rule> rules;
  if (!options.shows_rules || options.summarises) return rules;
  for (const Rule& rule : group.front()->rules) {
    const auto home = std::ranges::find_if(options.sections, [&](const Section& each) {
      return std::ranges::count(split(each.rules, ' '), rule.name) != 0;
    });
    if (&section == (home != options.sections.end() ? &*home : &options.sections.back())) rules.push_back(rule);
  }
  return rules;
}

Words value_headings(const PageOptions& options) {
  return Words{"Metric Name", "Metric Unit"} +
         (options.summarises ? Words{"Minimum", "Maximum", "Average"} : Words{"Metric Value"});
}

/// The first row is the heading.
std::string table_text(const std::vector<Words>& rows) {
  std::vector<std::size_t> widths(rows.front().size());
  for (const Words& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string rule = "   ";
  for (const std::size_t width : widths) rule += ' ' + std::string(width, '-');
  std::string text = rule + '\n';
  for (const Words& row : rows) {
    text += fmt::format("    {:<{}}", simt::printable(row[0]), widths[0]);
    for (std::size_t i = 1; i < row.size(); ++i) text += fmt::format(" {:>{}}", row[i], widths[i]);
    text += &row == &rows.front() ? '\n' + rule + '\n' : "\n";
  }
  return text + rule + "\n\n";
}

std::string rule_text(const Rule& rule) {
  constexpr std::size_t kIndent = 10;
  std::string text = rule.saving > 0 ? fmt::format("{:{}}Est. Speedup: {:.2f}%\n", "", kIndent, rule.saving) : "";
  text += simt::wrapped(simt::printable(rule.text), kIndent);
  return text.replace(0, kIndent, fmt::format("    {:<6}", simt::printable(rule.type))) + '\n';
}

std::string kernel_name(const ProfiledLaunch& launch, const PageOptions& options) {
  return simt::cuda::name_as(options.name_base, launch.mangled_name);
}

std::string tables_text(const Profile& profile, const PageOptions& options) {
  std::string text;
  int process = 0;
  for (const Group& group : groups_of(profile, options.summarises)) {
    const ProfiledLaunch& first = *group.front();
    if (std::exchange(process, first.process) != first.process)
      text += fmt::format("[{}] {}@{}\n", process, simt::printable(first.program), kHost);
    const std::string device = "Device 0, CC " + profile.compute_capability;
    text += "  " +
            simt::printable(fmt::format("{} {}x{}, {}", kernel_name(first, options), first.grid, first.block,
                                        options.summarises
                                            ? fmt::format("{}, Invocations {}", device, group.size())
                                            : fmt::format("Context 1, Stream {}, {}", first.stream, device))) +
            '\n';
    for (const Section& section : options.sections) {
      std::vector<Words> rows{value_headings(options)};
      for (const Section::Row& row : section.header)
        rows.push_back(Words{row.label} + cells_of(row.metric, group, options));
      if (!options.is_raw) text += fmt::format("    Section: {}\n", section.title);
      text += table_text(rows);
      for (const Rule& rule : rules_under(section, group, options)) text += rule_text(rule);
    }
  }
  return text;
}

std::string csv_line(const Words& cells) {
  std::string line;
  for (const std::string& cell : cells) {
    // A spreadsheet would take these for the start of a formula.
    line += std::string(line.empty() ? "\"" : ",\"") + (cell.find_first_of("=+-@") == 0 ? "'" : "");
    for (const char letter : simt::printable(cell)) line.append(letter == '"' ? 2 : 1, letter);
    line += '"';
  }
  return line + '\n';
}

Words launch_headings(const PageOptions& options) {
  const Words kernel{"Process ID", "Process Name", "Host Name", "Kernel Name"};
  const Words shape{"Block Size", "Grid Size", "Device", "CC"};
  return options.summarises ? kernel + shape + Words{"Invocations"}
                            : Words{"ID"} + kernel + Words{"Context", "Stream"} + shape;
}

Words launch_cells(const Profile& profile, const Group& group, const PageOptions& options) {
  const ProfiledLaunch& first = *group.front();
  const Words kernel{std::to_string(first.process), first.program, kHost, kernel_name(first, options)};
  const Words shape{first.block, first.grid, "0", profile.compute_capability};
  if (options.summarises) return kernel + shape + Words{std::to_string(group.size())};
  return Words{std::to_string(&first - profile.launches.data())} + kernel + Words{"1", std::to_string(first.stream)} +
         shape;
}

/// A line for each metric and rule of each launch.
std::string details_csv(const Profile& profile, const PageOptions& options) {
  const Words rule_headings =
      options.shows_rules && !options.summarises
          ? Words{"Rule Name", "Rule Type", "Rule Description", "Estimated Speedup Type", "Estimated Speedup"}
          : Words{};
  std::string text =
      csv_line(launch_headings(options) + Words{"Section Name"} + value_headings(options) + rule_headings);
  for (const Group& group : groups_of(profile, options.summarises)) {
    const Words launch = launch_cells(profile, group, options);
    for (const Section& section : options.sections) {
      for (const Section::Row& row : section.header) {
        text += csv_line(launch + Words{std::string(section.title), row.label} + cells_of(row.metric, group, options) +
                         Words(rule_headings.size()));
      }
      for (const Rule& rule : rules_under(section, group, options)) {
        text += csv_line(launch + Words{std::string(section.identifier), "", "", "", rule.name, rule.type, rule.text} +
                         (rule.saving > 0 ? Words{"global", fmt::format("{:.2f}", rule.saving)} : Words(2)));
      }
    }
  }
  return text;
}

/// A column for each metric, and under the heading a line of units.
std::string raw_csv(const Profile& profile, const PageOptions& options) {
  Words names = launch_headings(options);
  Words units(names.size());
  std::vector<Words> lines;
  for (const Group& group : groups_of(profile, false)) lines.push_back(launch_cells(profile, group, options));
  for (const Section::Row& row : options.sections.front().header) {
    std::vector<std::optional<double>> values;
    values.reserve(lines.size());
    for (const ProfiledLaunch& launch : profile.launches) values.push_back(value_of(row.metric, launch.metrics));
    names.push_back(row.metric);
    units.push_back(unit_of(row.metric).value_or(""));
    const double scale = options.scales_units ? scale_unit(units.back(), std::ranges::max(values).value_or(0)) : 1;
    for (std::size_t i = 0; i < lines.size(); ++i) {
      const double value = values[i].value_or(0) / scale;
      lines[i].push_back(values[i] ? number_text(value, value != std::floor(value)) : "n/a");
    }
  }
  std::string text = csv_line(names) + csv_line(units);
  for (const Words& line : lines) text += csv_line(line);
  return text;
}

}  // namespace

std::string page_text(const Profile& profile, const PageOptions& options) {
  if (profile.launches.empty()) return "";
  if (!options.is_csv) return tables_text(profile, options);
  return options.is_raw && !options.summarises ? raw_csv(profile, options) : details_csv(profile, options);
}

}  // namespace warpglass::stand_ins
