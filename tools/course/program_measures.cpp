#include "tools/course/program_measures.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "simt/base/error.h"
#include "simt/instruments/profile/format.h"

namespace warpglass::course {
namespace {

using simt::Json;

void add_to(Tally& tally, const Json& place, double amount) {
  tally.total += amount;
  if (place.is_object() && amount > 0) tally.by_line[{place.at("file"), place.at("line")}] += amount;
}

Tally sum_over(const Json& records, const auto& amount) {
  Tally tally;
  for (const Json& record : records) add_to(tally, record.value("caller", Json()), amount(record));
  return tally;
}

bool crosses_link(const Json& copy) {
  return copy.at("kind") == "host_to_device" || copy.at("kind") == "device_to_host";
}

Tally bytes_by_routes(const Json& run, std::initializer_list<const char*> routes) {
  return sum_over(run.at("copies"), [&](const Json& copy) {
    const bool counts = crosses_link(copy) && std::ranges::count(routes, copy.at("route").get<std::string>()) != 0;
    return counts ? copy.at("bytes").get<double>() : 0;
  });
}

Tally most_threads(const Json& run) {
  Tally tally;
  for (const Json& launch : run.at("launches")) {
    double threads = 1;
    for (const char* extent : {"grid", "block"}) {
      for (const Json& size : launch.at(extent)) threads *= size.get<double>();
    }
    if (threads > tally.total) add_to(tally = {}, launch.value("caller", Json()), threads);
  }
  return tally;
}

Tally leaks(const Json& run) {
  Tally tally;
  for (const Json& finding : run.at("findings")) {
    if (finding.at("kind") == "leak") add_to(tally, finding, finding.at("count"));
  }
  return tally;
}

Tally kernel_metric(const Json& run, const std::string& name) {
  Tally tally;
  for (const Json& kernel : run.at("kernels")) {
    const double total = tally.total + kernel.at("metrics").at(name).get<double>();
    for (const Json& line : kernel.at("lines")) add_to(tally, line, line.at("metrics").value(name, 0.0));
    tally.total = total;
  }
  return tally;
}

/// When one of the three engines is busy.
struct Busy {
  enum Engine : std::uint8_t { ToDevice, Kernels, ToHost };

  double start_ns;
  double end_ns;
  Engine engine;
};

/// By their starts. A kernel's own faults and zero-copy are a part of its launch.
std::vector<Busy> timeline_of(const Json& run) {
  std::vector<Busy> timeline;
  const auto add = [&](const Json& record, Busy::Engine engine) {
    const double start = record.at("start_ns");
    timeline.push_back({start, start + record.at("duration_ns").get<double>(), engine});
  };
  for (const Json& launch : run.at("launches")) add(launch, Busy::Kernels);
  for (const Json& copy : run.at("copies")) {
    const bool is_to_device = copy.at("kind") == "host_to_device";
    const bool is_within_launch = copy.at("route") == "zero_copy" || (copy.at("route") == "fault" && is_to_device);
    if (crosses_link(copy) && !is_within_launch) add(copy, is_to_device ? Busy::ToDevice : Busy::ToHost);
  }
  std::ranges::sort(timeline, {}, &Busy::start_ns);
  return timeline;
}

/// For how long at least one of them is busy.
double covered_ns(const std::vector<Busy>& timeline) {
  double covered = 0;
  double reached = 0;
  for (const Busy& busy : timeline) {
    covered += std::max(busy.end_ns - std::max(busy.start_ns, reached), 0.0);
    reached = std::max(reached, busy.end_ns);
  }
  return covered;
}

Tally overlap(const Json& run) {
  const std::vector<Busy> timeline = timeline_of(run);
  std::array<std::vector<Busy>, 2> kernels_and_copies;
  for (const Busy& busy : timeline) kernels_and_copies[busy.engine == Busy::Kernels ? 0 : 1].push_back(busy);
  const double kernels = covered_ns(kernels_and_copies[0]);
  const double both = kernels + covered_ns(kernels_and_copies[1]) - covered_ns(timeline);
  return {kernels > 0 ? std::round(100 * both / kernels) + 0.0 : 0};
}

std::string draw_timeline(const Json& run) try {
  constexpr int kColumns = 64;
  const std::vector<Busy> timeline = timeline_of(run);
  const double whole_ns = run.at("totals").at("time_ns");
  if (whole_ns <= 0) return "";
  std::array<std::string, 3> rows;
  rows.fill(std::string(kColumns, '.'));
  for (int column = 0; column < kColumns; ++column) {
    const double now = (column + 0.5) * whole_ns / kColumns;
    for (const Busy& busy : timeline) {
      if (busy.start_ns <= now && now < busy.end_ns) rows[busy.engine][column] = '#';
    }
  }
  return fmt::format("  to the device  {}\n  kernels        {}\n  to the host    {}\n{:17}0{:>{}}\n", rows[0], rows[1],
                     rows[2], "", simt::format_time(whole_ns), kColumns - 1);
} catch (const Json::exception&) {
  return "";
}

constexpr auto kProgramMeasures = std::to_array<ProgramMeasure>({
    {"program_us", [](const Json& run) { return Tally{run.at("totals").at("time_ns").get<double>() / 1000}; },
     "That is the simulated time until the last kernel or copy ends. The host's own code takes none.", true},
    {"overlap_percent", overlap, "That is the share of the kernels' time in which a copy is under way too.", true},
    {"launches", [](const Json& run) { return sum_over(run.at("launches"), [](const Json&) { return 1; }); },
     "That counts the launches of all kernels. Each takes microseconds, however little it does."},
    {"threads_launched", most_threads, "That is the grid's blocks times a block's threads, in the largest launch."},
    {"copies", [](const Json& run) { return sum_over(run.at("copies"), crosses_link); },
     "That counts the transfers between the host and the device. Each takes microseconds, however small it is."},
    {"copied_bytes", [](const Json& run) { return bytes_by_routes(run, {"direct", "staged"}); },
     "That is what cudaMemcpy and cudaMemcpyAsync move between the host and the device."},
    {"pageable_bytes", [](const Json& run) { return bytes_by_routes(run, {"staged"}); },
     "That is what is copied to or from ordinary memory. The driver must first copy it into a pinned buffer of its "
     "own, and the host waits for that."},
    {"migrated_bytes", [](const Json& run) { return bytes_by_routes(run, {"fault", "prefetch"}); },
     "That is the managed memory that moves between the host and the device, by faults and by prefetches."},
    {"zero_copy_bytes", [](const Json& run) { return bytes_by_routes(run, {"zero_copy"}); },
     "That is what kernels read and write in the host's memory, over the link."},
    {"page_faults",
     [](const Json& run) {
       return sum_over(run.at("copies"), [](const Json& copy) { return copy.value("faults", 0.0); });
     },
     "A fault stops whoever touches managed memory that is on the other side, until it has been fetched. The host's "
     "faults are told at the line that allocated the memory."},
    {"leaked_allocations", leaks, "That counts what CUDA allocated and the program never freed."},
});

Tally tally_of(const Json& run, const Budget& budget) try {
  Tally sum;
  for (const std::string& name : budget.metrics) {
    const ProgramMeasure* measure = find_program_measure(name);
    const Tally tally = measure != nullptr ? measure->tally(run) : kernel_metric(run, name);
    sum.total += tally.total;
    for (const auto& [line, amount] : tally.by_line) sum.by_line[line] += amount;
  }
  return sum;
} catch (const Json::exception&) {
  fail(ErrorKind::Input, "this lesson measures {}, which {}", budget.metrics.front(),
       run.at("mode") == "functional" ? "functional mode does not give" : "the program's run does not have");
}

}  // namespace

std::span<const ProgramMeasure> program_measures() { return kProgramMeasures; }

const ProgramMeasure* find_program_measure(std::string_view name) {
  const auto* found = std::ranges::find(kProgramMeasures, name, &ProgramMeasure::name);
  return found == kProgramMeasures.end() ? nullptr : found;
}

double program_figure(const Json& run, const Budget& budget) { return tally_of(run, budget).total; }

std::string explain_program_budget(const Annotator& annotator, const Json& run, const Budget& budget) {
  const ProgramMeasure* measure = find_program_measure(budget.metrics.front());
  std::string text = measure != nullptr && budget.metrics.size() == 1 ? paragraph(measure->meaning) : "";
  if (measure != nullptr && measure->is_of_time) return text + draw_timeline(run);
  const Tally tally = tally_of(run, budget);
  if (tally.by_line.empty()) return text;
  const auto most = std::ranges::max_element(tally.by_line, {}, [](const auto& line) { return line.second; });
  return text + annotator.at(most->first, "this line has the largest part in it.");
}

}  // namespace warpglass::course
