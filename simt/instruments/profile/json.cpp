#include "simt/instruments/profile/json.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "simt/arch/keys.h"
#include "simt/gpu/timeline.h"
#include "simt/instruments/advice/advice.h"
#include "simt/instruments/options.h"
#include "simt/instruments/profile/limit.h"
#include "simt/instruments/profile/migrations.h"
#include "simt/instruments/recording/recordings.h"
#include "simt/instruments/report/detail_json.h"
#include "simt/instruments/step/step_outputs.h"

namespace warpglass::simt {
namespace {

// In the order of the enumerations.
constexpr auto kTimingNames = std::to_array<std::string_view>({"none", "estimated", "simulated"});
constexpr auto kCopyKindKeys =
    std::to_array<std::string_view>({"host_to_device", "device_to_host", "device_to_device", "fill"});

Json place_json(const SourceLine& place) { return {{"file", place.file}, {"line", place.line}}; }

Json metrics_json(const Metrics& metrics) {
  Json json = Json::object();
  // The names are known to differ, so they are appended without the search that inserting makes.
  auto& members = json.get_ref<Json::object_t&>();
  members.reserve(metrics.size());
  for (const auto& [name, value] : metrics) members.emplace_back(name, number_json(value));
  return json;
}

void add_label(Json& json, const Label& label) {
  json["op"] = label.op;
  json["module"] = label.module;
  json["phase"] = label.phase;
  if (!label.range.empty()) json["range"] = label.range;
}

void add_caller(Json& json, const SourceLine& caller) {
  if (caller.line != 0) json["caller"] = place_json(caller);
}

/// Of a launch, or of a sum of them.
void add_losses(Json& json, const auto& work) {
  json["host_memory_ns"] = number_json(work.host_memory_ns);
  json["sharing_ns"] = number_json(work.sharing_ns);
  json["polling_ns"] = number_json(work.polling_ns);
}

void add_timeline_sums(Json& json, const Totals& totals, const Run& run) {
  if (!run.has_host()) return;
  json["launch_ns"] = number_json(totals.launch_ns(run.device()));
  add_losses(json, totals);
}

Json kernel_json(const KernelProfile& kernel, const Run& run) {
  const DeviceSpec& device = run.device();
  Json json = {
      {"name", kernel.name()}, {"launches", kernel.totals.launches}, {"launches_differ", kernel.launches_differ}};
  if (kernel.author == Author::StandIn) json["stand_in"] = true;
  if (kernel.author == Author::PyTorch) json["library"] = "PyTorch";
  if (!kernel.full_name.empty()) json["full_name"] = kernel.full_name;
  if (kernel.timed) {
    json["estimated_ns"] = number_json(nanoseconds(kernel.totals.estimated_cycles, device));
    json["limited_by"] = describe(kernel.limit()).name;
    add_timeline_sums(json, kernel.totals, run);
  }
  json["metrics"] = metrics_json(metrics_of(kernel, device));
  Json& lines = json["lines"] = Json::array();
  for (const auto& [place, counters] : std::map<SourceLine, Counters>(kernel.lines.begin(), kernel.lines.end())) {
    if (counters == Counters{}) continue;
    lines.push_back(place_json(place));
    lines.back()["metrics"] = metrics_json(line_metrics_of(kernel, counters, device));
  }
  return json;
}

/// A model makes thousands of launches of a few kernels, whose own entries have every metric.
Metrics main_metrics(Metrics metrics) {
  constexpr auto kKept = std::to_array<std::string_view>({"gpu__", "launch__", "dram__bytes", "smsp__inst_executed.sum",
                                                          "sm__throughput", "sm__warps_active", "sm__maximum"});
  std::erase_if(metrics, [&](const auto& metric) {
    return std::ranges::none_of(kKept, [&](std::string_view start) { return metric.first.starts_with(start); });
  });
  return metrics;
}

/// Those of PyTorch, and the stand-ins that it calls.
std::set<std::string_view> kernels_of_pytorch(const Run& run) {
  std::set<std::string_view> names;
  if (!run.uses_pytorch()) return names;
  for (const KernelProfile& kernel : run.kernels()) {
    if (kernel.author != Author::Program) names.insert(kernel.name());
  }
  return names;
}

Json launch_json(const LaunchRecord& launch, const DeviceSpec& device, bool is_brief) {
  Json json = {
      {"kernel", launch.kernel}, {"grid", dim_json(launch.config.grid)}, {"block", dim_json(launch.config.block)}};
  add_label(json, launch.label);
  json["stream"] = launch.stream;
  json["timing"] = kTimingNames[static_cast<std::size_t>(launch.timing)];
  if (launch.timing != Timing::None) {
    json["start_ns"] = number_json(launch.start_ns);
    json["duration_ns"] = number_json(launch.duration_ns);
    json["overhead_ns"] = number_json(launch.overhead_ns);
    add_losses(json, launch);
  }
  add_caller(json, launch.caller);
  const Metrics metrics = metrics_of(launch, device);
  json["metrics"] = metrics_json(is_brief ? main_metrics(metrics) : metrics);
  return json;
}

Json copy_json(const CopyRecord& copy, bool timed) {
  Json json = {{"kind", kCopyKindKeys[static_cast<std::size_t>(copy.kind)]}, {"bytes", copy.bytes}};
  add_label(json, copy.label);
  json["stream"] = copy.stream == kNoStream ? Json() : Json(copy.stream);
  if (timed) {
    json["start_ns"] = number_json(copy.start_ns);
    json["duration_ns"] = number_json(copy.duration_ns);
  }
  json["route"] = to_string(copy.route);
  if (copy.route == CopyRoute::Fault) {
    json["faults"] = copy.faults;
    json["returning_bytes"] = copy.returning_bytes;
  }
  add_caller(json, copy.caller);
  return json;
}

Json migration_json(const MigrationRow& row, bool timed) {
  Json json = {{"name", row.title}, {"route", to_string(row.route)}};
  if (row.kind) json["kind"] = kCopyKindKeys[static_cast<std::size_t>(*row.kind)];
  json["count"] = row.totals.count;
  json["bytes"] = row.totals.bytes;
  json["faults"] = row.totals.faults;
  json["returning_bytes"] = row.totals.returning_bytes;
  if (timed) json["time_ns"] = number_json(row.totals.ns);
  return json;
}

Json host_record_json(const HostRecord& record) {
  Json json = {{"activity", to_string(record.activity)},
               {"call", record.call},
               {"stream", record.stream},
               {"start_ns", number_json(record.start_ns)},
               {"duration_ns", number_json(record.duration_ns)}};
  if (record.activity != HostActivity::Function) json["thread"] = record.thread;
  if (record.activity == HostActivity::Wait) json["needless"] = record.is_needless;
  add_caller(json, record.caller);
  return json;
}

Json host_line_json(const std::pair<const CallSite, CallTotals>& entry) {
  const auto& [site, totals] = entry;
  Json json = {{"activity", to_string(site.activity)},
               {"call", site.call},
               {"count", totals.count},
               {"time_ns", number_json(totals.ns)}};
  if (site.activity == HostActivity::Wait) json["needless"] = totals.needless;
  add_caller(json, site.where);
  return json;
}

Json finding_json(const Finding& finding) {
  Json json = {{"kind", finding.kind},
               {"severity", finding.severity == Severity::Error ? "error" : "warning"},
               {"kernel", finding.kernel},
               {"file", finding.where.file},
               {"line", finding.where.line},
               {"block", dim_json(finding.block)},
               {"thread", dim_json(finding.thread)},
               {"message", finding.message},
               {"count", finding.count}};
  if (finding.other) json["other"] = place_json(*finding.other);
  return json;
}

Json advice_json(const Run& run) {
  Json list = Json::array();
  std::size_t rank = 0;
  for (const Advice& advice : advise(run)) {
    Json json =
        finding_json({.kind = advice.kind, .kernel = advice.kernel, .where = advice.where, .message = advice.message});
    json["severity"] = "advice";
    json["rank"] = ++rank;
    json["cure"] = advice.cure;
    json["also"] = Json::array();
    for (const SourceLine& place : advice.also) json["also"].push_back(place_json(place));
    if (advice.ceiling) {
      json["ceiling"] = *advice.ceiling;
      json["ceiling_basis"] = advice.ceiling_basis;
    }
    list.push_back(std::move(json));
  }
  return list;
}

Json totals_json(const Totals& totals, const Run& run) {
  Json json = {{"launches", totals.launches},
               {"instructions", totals.counters[Counter::Instructions]},
               {"copies", totals.copies},
               {"copy_bytes", totals.copy_bytes}};
  if (run.timed()) {
    json["kernel_ns"] = number_json(totals.kernel_ns(run.device()));
    json["estimated_ns"] = number_json(nanoseconds(totals.estimated_cycles, run.device()));
    json["copy_ns"] = number_json(totals.copy_ns);
    add_timeline_sums(json, totals, run);
  }
  return json;
}

Json whole_run_json(const Run& run) {
  Json json = totals_json(run.totals(), run);
  if (run.timed()) json["time_ns"] = number_json(run.end_ns());
  if (run.has_host()) {
    for (const HostActivity activity : {HostActivity::Call, HostActivity::Wait, HostActivity::Function})
      json[fmt::format("host_{}_ns", to_string(activity))] = number_json(run.host().total_of(activity).ns);
  }
  Json& bytes = json["bytes_copied"];
  for (const std::string_view kind : kCopyKindKeys) bytes[std::string(kind)] = 0;
  for (const auto& [kind, totals] : run.totals_by_copy_kind()) {
    bytes[std::string(kCopyKindKeys[static_cast<std::size_t>(kind)])] = totals.copy_bytes;
  }
  if (run.memory_peak_bytes() > 0) json["memory_peak_bytes"] = run.memory_peak_bytes();
  return json;
}

Json list_json(const auto& items, const auto& item_json) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(item_json(item));
  return list;
}

Json groups_json(const Run& run, std::string Label::* part) {
  return list_json(run.totals_by(part), [&](const auto& group) {
    Json json = {{"name", group.first}};
    json.update(totals_json(group.second, run));
    return json;
  });
}

std::string compact_text(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

}  // namespace

Json number_json(double value) {
  const bool whole = value == std::floor(value) && std::abs(value) < 0x1p63;
  return whole ? Json(static_cast<std::int64_t>(value)) : Json(value);
}

Json device_json(const DeviceSpec& device) {
  Json json;
  for (const DeviceKey& key : device_keys()) {
    std::visit([&](const auto& value) { json[std::string(key.name)] = value; }, key.get(device));
  }
  return json;
}

void mark_partial(Json& run, const std::string& reason) {
  if (reason.empty()) return;
  run["partial"] = true;
  run["partial_reason"] = reason;
}

Json dim_json(Dim3 value) { return {value.x, value.y, value.z}; }

Json run_json(const Run& run) {
  const DeviceSpec& device = run.device();
  Json json = Json::object();
  // Growing an ordered object copies its members, so it gets room first, also for what callers add.
  constexpr std::size_t kRoom = 32;
  json.get_ref<Json::object_t&>().reserve(kRoom);
  json["format"] = kJsonFormat;
  mark_partial(json, run.partial_reason);
  json["device"] = device_json(device);
  json["mode"] = to_string(run.mode());
  json["totals"] = whole_run_json(run);
  json["findings"] = list_json(run.findings(), finding_json);
  json["advice"] = advice_json(run);
  json["modules"] = groups_json(run, &Label::module);
  json["phases"] = groups_json(run, &Label::phase);
  json["ops"] = groups_json(run, &Label::op);
  json["ranges"] = groups_json(run, &Label::range);
  if (run.step) json["step"] = step_json(run);
  json["kernels"] = list_json(run.kernels(), [&](const auto& kernel) { return kernel_json(kernel, run); });
  const std::set<std::string_view> brief = kernels_of_pytorch(run);
  json["launches"] = list_json(
      run.launches(), [&](const auto& launch) { return launch_json(launch, device, brief.contains(launch.kernel)); });
  json["launches_left_out"] = run.totals().launches - run.launches().size();
  json["copies"] = list_json(run.copies(), [&](const auto& copy) { return copy_json(copy, run.timed()); });
  json["copies_left_out"] = run.totals().copies - run.copies().size();
  json["migrations"] = list_json(migrations_of(run), [&](const auto& row) { return migration_json(row, run.timed()); });
  json["host"] = list_json(run.host_records(), host_record_json);
  json["host_left_out"] = run.host().records - run.host_records().size();
  json["host_lines"] = list_json(run.host().calls, host_line_json);
  add_details(json, run);
  add_recordings(json, run);
  return json;
}

std::string json_text(const Json& object) {
  std::string text = "{";
  for (const auto& [key, value] : object.items()) {
    text += text.size() > 1 ? ",\n  " : "\n  ";
    text += compact_text(key) + ": ";
    if (!value.is_array() || value.empty() || !value.front().is_object()) {
      text += compact_text(value);
      continue;
    }
    for (const Json& item : value) text += (&item == &value.front() ? "[\n    " : ",\n    ") + compact_text(item);
    text += "\n  ]";
  }
  text += "\n}\n";
  return text;
}

std::string to_json_text(const Run& run) { return json_text(run_json(run)); }

}  // namespace warpglass::simt
