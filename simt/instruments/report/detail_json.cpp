#include "simt/instruments/report/detail_json.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "simt/instruments/report/detail.h"

namespace warpglass::simt {
namespace {

/// Half of what a page may take.
constexpr std::size_t kDetailBytes = 2'500'000;

// In the order of the enumerations.
constexpr auto kAccessKindNames = std::to_array<std::string_view>({"load", "store", "atomic"});
constexpr auto kStallNames = std::to_array<std::string_view>(
    {"selected", "not_selected", "wait", "short_scoreboard", "long_scoreboard", "math_pipe_throttle", "mio_throttle",
     "lg_throttle", "barrier", "membar", "branch_resolving", "drain", "sleeping"});
static_assert(kStallNames.size() == static_cast<std::size_t>(kFirstLaunchCounter) - static_cast<int>(kFirstStall));

std::size_t bytes_of(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace).size(); }

/// Code names its files by number, since each has many lines.
class FileNumbers {
 public:
  Json place(const SourceLine& where) {
    const std::size_t number = std::ranges::find(names, where.file) - names.begin();
    if (number == names.size()) names.push_back(where.file);
    return {number, where.line};
  }

  Json lines(const std::vector<CodeLine>& code) {
    Json list = Json::array();
    for (const auto& [where, text] : code) list.emplace_back(place(where)).push_back(text);
    return list;
  }

  std::vector<std::string> names;
};

Json access_json(const WarpAccess& access) {
  Json addresses = Json::array();
  for (unsigned lane = 0; lane < kWarpSize; ++lane)
    addresses.push_back((access.lanes >> lane & 1) != 0 ? Json(access.addresses[lane].value) : Json());
  Json json = {{"file", access.where.file},
               {"line", access.where.line},
               {"pc", access.pc},
               {"space", to_string(access.space)},
               {"kind", kAccessKindNames[static_cast<std::size_t>(access.kind)]},
               {"block", dim_json(access.block)},
               {"warp", access.warp},
               {"bytes", access.bytes},
               {"cost", access.cost},
               {"ideal", access.ideal},
               {"addresses", std::move(addresses)}};
  if (access.space == Space::Shared) json["passes"] = passes_of_lanes(access);
  return json;
}

Json branch_json(const BranchSplit& branch) {
  return {{"file", branch.where.file},       {"line", branch.where.line},   {"pc", branch.pc},
          {"block", dim_json(branch.block)}, {"warp", branch.warp},         {"lanes", branch.lanes},
          {"taken", branch.taken},           {"executed", branch.executed}, {"diverged", branch.diverged}};
}

Json path_json(const WarpPath& path, FileNumbers& files) {
  Json steps = Json::array();
  for (const WarpPath::Step& step : path.steps) {
    Json lines = Json::array();
    for (const SourceLine& line : step.lines) lines.push_back(files.place(line));
    steps.push_back({{"lanes", step.lanes}, {"instructions", step.instructions}, {"lines", std::move(lines)}});
  }
  return {{"block", dim_json(path.block)}, {"warp", path.warp}, {"cut", path.cut}, {"steps", std::move(steps)}};
}

Json sm_json(const SmCycles& sm) {
  std::map<std::pair<std::uint64_t, std::uint32_t>, Json> warps;
  for (const timing::Issue& issue : sm.issues) {
    Json entry = Json::array({issue.pc});
    Cycles waited = 0;
    for (const auto& [reason, cycles] : issue.stalls) {
      if (cycles == 0) continue;
      entry.push_back(static_cast<int>(reason) - static_cast<int>(kFirstStall));
      entry.push_back(cycles.value);
      waited += cycles;
    }
    Json& warp = warps[{issue.block, issue.warp}];
    if (warp.is_null()) {
      warp = {{"block", issue.block},
              {"warp", issue.warp},
              {"scheduler", issue.scheduler},
              {"slot", issue.slot},
              {"start", (issue.cycle - waited).value}};
    }
    warp["issues"].push_back(std::move(entry));
  }
  Json json = {{"end", sm.end.value}, {"cut", sm.cut}, {"reasons", kStallNames}, {"warps", Json::array()}};
  for (auto& [position, warp] : warps) json["warps"].push_back(std::move(warp));
  return json;
}

/// Resident warps as one resource goes from `least` to `most`, at each value where they change.
Json occupancy_curve_json(const DeviceSpec& device, BlockResources block, std::uint32_t BlockResources::* resource,
                          std::uint32_t least, std::uint32_t most, std::uint32_t step) {
  Json json = {{"now", block.*resource}, {"most", most}};
  std::vector<std::array<std::uint32_t, 2>> changes;
  // Each resource is allocated in whole steps, so what follows a multiple of the step is where it can change.
  for (std::uint32_t value = least; value <= most; value = round_up(value, step) + 1) {
    block.*resource = value;
    const std::uint32_t warps = occupancy(device, block).warps_per_sm;
    if (changes.empty() || changes.back()[1] != warps) changes.push_back({value, warps});
  }
  json["warps"] = changes;
  return json;
}

Json occupancy_curves_json(const DeviceSpec& device, const BlockResources& block) {
  using Block = BlockResources;
  const std::uint32_t most_shared = device.shared_carveouts_kib.back() * kKiB - device.shared_reserved_per_block;
  return {{"threads", occupancy_curve_json(device, block, &Block::threads, 1, device.max_threads_per_block, kWarpSize)},
          {"registers",
           occupancy_curve_json(device, block, &Block::registers_per_thread, 1, device.max_registers_per_thread, 1)},
          {"shared",
           occupancy_curve_json(device, block, &Block::shared_bytes, 0, most_shared, device.shared_allocation_unit)}};
}

Json detail_json(const std::string& name, const KernelDetail& detail, const DeviceSpec& device) {
  Json json = {{"kernel", name},
               {"launch", detail.launch},
               {"grid", dim_json(detail.config.grid)},
               {"block", dim_json(detail.config.block)},
               {"finished", detail.finished},
               {"left_out", detail.left_out}};
  constexpr std::size_t kRoom = 16;  // Growing an ordered object copies its members.
  json.get_ref<Json::object_t&>().reserve(kRoom);
  FileNumbers files;
  json["occupancy"] = occupancy_curves_json(device, detail.resources);
  json["source"] = files.lines(detail.code.source);
  json["ptx"] = files.lines(detail.code.ptx);
  json["lowered"] = files.lines(detail.code.lowered);
  for (const char* list : {"accesses", "branches", "paths"}) json[list] = Json::array();
  for (const WarpAccess& access : detail.accesses) json["accesses"].push_back(access_json(access));
  for (const BranchSplit& branch : detail.branches) json["branches"].push_back(branch_json(branch));
  for (const WarpPath& path : detail.paths) json["paths"].push_back(path_json(path, files));
  json["files"] = files.names;
  return json;
}

/// Kernels with a bug first, then by time, then by instructions.
std::vector<std::string> kernels_by_interest(const Run& run) {
  std::map<std::string, std::tuple<bool, std::uint64_t, std::uint64_t>> interest;
  for (const KernelProfile& kernel : run.kernels()) {
    const Counters& counters = kernel.totals.counters;
    interest[kernel.name()] = {false, counters[Counter::ElapsedCycles], counters[Counter::Instructions]};
  }
  for (const Finding& finding : run.findings()) std::get<bool>(interest[finding.kernel]) = true;
  std::vector<std::string> names;
  names.reserve(run.detail->kernels.size());
  for (const auto& [name, detail] : run.detail->kernels) names.push_back(name);
  std::ranges::stable_sort(names, std::greater{}, [&](const std::string& name) { return interest[name]; });
  return names;
}

}  // namespace

void add_details(Json& json, const Run& run) {
  if (!run.detail) return;
  Json details = Json::array();
  std::set<std::string> kept;
  std::size_t bytes = 0;
  const auto fits = [&](const Json& part, std::size_t room) {
    const std::size_t needed = bytes + bytes_of(part);
    if (needed <= room) bytes = needed;
    return needed <= room;
  };
  // Cycles are the bulk of it. They get what the rest leaves, which is enough for the first few kernels.
  for (const std::string& name : kernels_by_interest(run)) {
    Json detail = detail_json(name, run.detail->kernels.at(name), run.device());
    if (!fits(detail, kDetailBytes * 3 / 4)) continue;
    details.push_back(std::move(detail));
    kept.insert(name);
  }
  for (Json& detail : details) {
    const std::optional<SmCycles>& sm = run.detail->kernels.at(detail["kernel"]).sm;
    if (!sm) continue;
    Json cycles = sm_json(*sm);
    if (!fits(cycles, kDetailBytes)) break;
    detail["sm"] = std::move(cycles);
  }
  json["details_left_out"] =
      std::ranges::count_if(run.kernels(), [&](const KernelProfile& kernel) { return !kept.contains(kernel.name()); });
  json["details"] = std::move(details);
}

}  // namespace warpglass::simt
