#include "tools/stand_ins/ncu_options.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "simt/base/error.h"
#include "simt/base/text.h"
#include "simt/cuda/toolkit.h"
#include "tools/stand_ins/ncu_metrics.h"
#include "tools/stand_ins/tool_flags.h"

namespace warpglass::stand_ins {
namespace {

using simt::cuda::LaunchChoice;
using simt::cuda::NameBase;
using simt::cuda::operator+;

constexpr auto kNameBases = std::to_array<std::string_view>({"function", "demangled", "mangled"});

/// What is given as words, and makes the options only once all are known.
struct NcuWords {
  std::string set, page, units, details = "header", metric_name = "label", summary = "none", cache_control = "all";
  Words sections, metrics;
  bool uses_nvtx = false;
  bool lists_sets = false, lists_sections = false, lists_metrics = false, shows_version = false;
};

/// "CONTEXT:STREAM:[regex:]NAME:INVOCATION", of which any part may be empty.
void read_kernel_id(const ToolFlags& flags, const std::string& id, LaunchChoice& launches) {
  if (std::ranges::count(id, ':') < 3)
    fail(ErrorKind::Input, "--kernel-id has the form ::NAME:INVOCATION, not '{}'", id);
  if (!id.starts_with("::")) flags.refuse("--kernel-id with a context or a stream");
  const std::size_t last = id.rfind(':');
  launches.kernel = id.substr(2, last - 2);
  if (last + 1 < id.size()) launches.invocation = parse_count("the invocation in --kernel-id", id.substr(last + 1), 1);
}

ToolFlags::Reader range_reader(const ToolFlags& flags, Words& ranges) {
  return [&](std::string range) {
    if (range.find_first_of("[]*+,@\\") != std::string::npos)
      flags.refuse(fmt::format("NVTX filter '{}'", range), "name ranges as in \"outer/inner/\"");
    if (range.ends_with('/')) range.pop_back();
    ranges.push_back(std::move(range));
  };
}

ToolFlags::Reader name_base_reader(const char* flag, NameBase& base) {
  return [flag, &base](const std::string& name) { base = NameBase(parse_choice(flag, name, kNameBases)); };
}

void declare_launch_flags(ToolFlags& flags, LaunchChoice& launches, NcuWords& words) {
  flags.text("-k --kernel-name", "NAME|regex:PATTERN", "profile only these kernels", launches.kernel);
  flags.option("--kernel-regex", "PATTERN", "the same, as older releases spell it",
               [&](const std::string& pattern) { launches.kernel = "regex:" + pattern; });
  flags.option("--kernel-name-base", "function|demangled|mangled", "the form of the name to match",
               name_base_reader("--kernel-name-base", launches.name_base));
  flags.option("--kernel-id", "::NAME:N", "only the Nth launch of each such kernel",
               [&](const std::string& id) { read_kernel_id(flags, id, launches); });
  flags.count("-s --launch-skip", "skip so many launches that match", launches.skip);
  flags.count("--launch-skip-before-match", "skip so many of any kind", launches.skip_before_match);
  flags.count("-c --launch-count", "profile so many", launches.count);
  flags.yes_or_no("--kill", "then end the program", launches.ends_program);
  flags.yes_or_no("--profile-from-start", "'no' waits for cudaProfilerStart", launches.from_start);
  flags.flag("--nvtx", "allow the next two", words.uses_nvtx);
  flags.option("--nvtx-include", "RANGE/", "only launches in this range",
               range_reader(flags, launches.ranges_included));
  flags.option("--nvtx-exclude", "RANGE/", "none in this one", range_reader(flags, launches.ranges_excluded));
  flags.choice("--cache-control", {"all", "none"}, "empty the caches before each launch", words.cache_control);
}

void declare_output_flags(ToolFlags& flags, NcuOptions& options, NcuWords& words) {
  const auto adds_to = [](Words& list) {
    return [&list](const std::string& items) { list = list + comma_separated(items); };
  };
  flags.choice("--set", {"basic", "default", "detailed", "full", "roofline"}, "a set of sections", words.set,
               {"source", "pmsampling", "nvlink"});
  flags.option("--section", "NAME|regex:PATTERN", "a section; may be repeated", adds_to(words.sections));
  flags.option("--metrics", "NAME,...", "metrics; one that is not modelled shows as n/a", adds_to(words.metrics));
  flags.choice("--page", {"details", "raw"}, "sections, or metrics by name", words.page, {"source", "session"});
  flags.flag("--csv", "print comma-separated values", options.page.is_csv);
  flags.choice("--print-details", {"header", "all"}, "'all' adds stalls and pipes", words.details, {"body"});
  flags.option("--details-all", "", "the same", [&](const std::string&) { words.details = "all"; });
  flags.choice("--print-summary", {"none", "per-kernel", "per-gpu"}, "one table for each kernel and shape",
               words.summary, {"per-nvtx"});
  flags.choice("--print-units", {"auto", "base"}, "'base' is the default of --csv", words.units);
  flags.choice("--print-metric-name", {"label", "name"}, "how rows are named", words.metric_name, {"label-name"});
  flags.option("--print-kernel-base", "function|demangled|mangled", "how kernels are named",
               name_base_reader("--print-kernel-base", options.page.name_base));
  flags.yes_or_no("--apply-rules", "print advice", options.page.shows_rules);
  flags.text("-o --export", "NAME", "write NAME.ncu-rep for --import, and the page NAME.html", options.export_file);
  flags.flag("-f --force-overwrite", "even if they exist", options.overwrites);
  flags.text("-i --import", "FILE", "print that, and run nothing", options.import_file);
  flags.text("--log-file", "FILE", "write there, and not to standard output", options.log_file);
  flags.flag("--quiet", "leave out the ==PROF== lines", options.is_quiet);
  flags.flag("--list-sets", "list the sets", words.lists_sets);
  flags.flag("--list-sections", "list the sections", words.lists_sections);
  flags.flag("--query-metrics --list-metrics", "list the metrics", words.lists_metrics);
  flags.flag("-v --version", "the version of CUDA", words.shows_version);

  // The clock is fixed, one pass gives every metric, and the page has the source.
  flags.always("--clock-control --import-source --source-folders --sampling-interval --check-exit-code", {"*"});
  flags.always("--replay-mode", {"kernel", "application"});
  flags.always("--target-processes", {"all"});
  flags.always("--graph-profiling", {"node"});
  flags.always("--devices", {"0"});
  flags.lacks(
      "--mode --call-stack --print-source --print-fp --print-metric-instances --range-filter --section-folder "
      "--rule --list-rules --open-in-ui --config-file --filter-mode --target-processes-filter --chips");
}

SectionSet set_named(std::string_view name) {
  return name == "full" ? SectionSet::Full : name == "detailed" ? SectionSet::Detailed : SectionSet::Basic;
}

std::vector<Section> chosen_sections(const ToolFlags& flags, const NcuWords& words) {
  std::set<std::string_view> chosen;
  std::vector<std::string_view> identifiers;
  for (const Section& section : all_sections()) identifiers.push_back(section.identifier);
  for (const std::string& wanted : words.sections) {
    const auto matches = simt::cuda::name_matcher(wanted);
    const auto is_wanted = [&](std::string_view identifier) { return matches(std::string(identifier)); };
    if (std::ranges::none_of(identifiers, is_wanted))
      flags.refuse(fmt::format("section '{}'", wanted),
                   "'ncu --list-sections' lists them" + suggestion(wanted, identifiers));
    std::ranges::copy_if(identifiers, std::inserter(chosen, chosen.end()), is_wanted);
  }
  const bool has_set = !words.set.empty() || (words.sections.empty() && words.metrics.empty());
  std::vector<Section> sections;
  for (Section section : all_sections()) {
    const bool is_in_set =
        words.set == "roofline" ? section.identifier.starts_with("SpeedOfLight") : section.set <= set_named(words.set);
    if (!(has_set && is_in_set) && !chosen.contains(section.identifier)) continue;
    if (words.details == "all") section.header.insert(section.header.end(), section.body.begin(), section.body.end());
    for (Section::Row& row : section.header) row.label = words.metric_name == "name" ? row.metric : row.label;
    sections.push_back(std::move(section));
  }
  return sections;
}

Section section_of(const std::set<std::string>& metrics) {
  Section section{.title = "Command line profiler metrics"};
  for (const std::string& metric : metrics) section.header.push_back({metric, metric});
  return section;
}

void choose_rows(const ToolFlags& flags, const NcuWords& words, PageOptions& page) {
  page.sections = chosen_sections(flags, words);
  page.is_raw = words.page == "raw";
  page.shows_rules &= !page.sections.empty() && !page.is_raw;
  std::set<std::string> metrics;
  for (const std::string& item : words.metrics) {
    if (item.starts_with("group:") || item.starts_with("breakdown:")) flags.refuse("--metrics " + item);
    for (const std::string& name : metrics_named(item)) metrics.insert(name);
  }
  if (page.is_raw && !page.sections.empty()) {
    for (const MetricInfo& metric : known_metrics()) metrics.insert(metric.name);
    page.sections.clear();
  }
  if (!metrics.empty()) page.sections.insert(page.sections.begin(), section_of(metrics));
}

/// Returns whether any was asked for.
bool print_lists(const NcuWords& words) {
  if (words.shows_version)
    fmt::print("Warpglass, standing in for NVIDIA (R) Nsight Compute of CUDA {}\n", simt::cuda::kCudaRelease);
  for (const char* set : {"basic", "detailed", "full"}) {
    std::vector<std::string_view> members;
    for (const Section& section : all_sections()) {
      if (section.set <= set_named(set)) members.push_back(section.identifier);
    }
    if (words.lists_sets) fmt::print("{:<10}{}\n", set, fmt::join(members, ", "));
  }
  if (words.lists_sets) fmt::print("{:<10}SpeedOfLight, SpeedOfLight_RooflineChart\n", "roofline");
  for (const Section& section : all_sections()) {
    if (words.lists_sections) fmt::print("{:<32}{}\n", section.identifier, section.title);
  }
  for (const MetricInfo& metric : known_metrics()) {
    if (words.lists_metrics) fmt::print("{:<78}{:<16}{}\n", metric.name, metric.unit, metric.description);
  }
  return words.shows_version || words.lists_sets || words.lists_sections || words.lists_metrics;
}

}  // namespace

std::optional<NcuOptions> parse_ncu_options(const Words& arguments) {
  NcuOptions options;
  NcuWords words;
  ToolFlags flags("ncu",
                  "Usage: warpglass ncu [OPTIONS] PROGRAM [ARGUMENTS]\n\n"
                  "Runs a CUDA program on the simulator, and profiles its launches in Nsight Compute's layout.\n\n");
  declare_launch_flags(flags, options.launches, words);
  declare_output_flags(flags, options, words);
  options.command = flags.parse(arguments);
  if (flags.shows_help() || print_lists(words)) return std::nullopt;

  const LaunchChoice& launches = options.launches;
  const bool has_ranges = !launches.ranges_included.empty() || !launches.ranges_excluded.empty();
  const bool imports = !options.import_file.empty();
  if (options.command.empty() != imports)
    fail(ErrorKind::Input, "name a program to profile, or else a report to --import\n'ncu --help' says more.");
  if (has_ranges && !words.uses_nvtx) fail(ErrorKind::Input, "--nvtx-include and --nvtx-exclude need --nvtx");
  if (imports && (has_ranges || !options.export_file.empty()))
    flags.refuse("--import with --export or with NVTX filters");
  if (options.export_file.find('%') != std::string::npos) flags.refuse("% in the name of a report");
  simt::cuda::name_matcher(launches.kernel);  // Refuses a bad expression before the program runs.
  if (!options.export_file.empty() && !options.export_file.ends_with(".ncu-rep")) options.export_file += ".ncu-rep";

  options.cache_control = words.cache_control == "all" ? simt::CacheControl::All : simt::CacheControl::None;
  options.prints_page = options.export_file.empty() || !words.page.empty() || words.summary != "none";
  options.page.scales_units = words.units.empty() ? !options.page.is_csv : words.units == "auto";
  options.page.summarises = words.summary != "none";
  choose_rows(flags, words, options.page);
  return options;
}

}  // namespace warpglass::stand_ins
