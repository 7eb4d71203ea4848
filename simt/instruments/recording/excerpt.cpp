#include "simt/instruments/recording/excerpt.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <nlohmann/json.hpp>

#include "simt/base/positions.h"
#include "simt/exec/coalescer.h"
#include "simt/instruments/recording/arrays.h"
#include "simt/instruments/report/detail.h"
#include "simt/isa/narrow_float.h"

namespace warpglass::simt::recording {
namespace {

/// In values, each of which takes about 10 bytes of JSON.
constexpr std::size_t kExcerptWeight = 40'000;

std::size_t weight_of(const BlockLog& log, const Event& event, const Program& program) {
  constexpr std::size_t kStepWeight = 3;
  const Op& op = program.ops[event.pc];
  if (!event.is_access()) return kStepWeight;
  const std::size_t words = ceil_div<unsigned>(op.access.bytes, kWordBytes);
  const std::span<const std::int64_t> offsets = log.offsets(event);
  if (op.effect != isa::Effect::Load) return kStepWeight + offsets.size() * words;
  if (log.regions[event.region].space == Space::Shared) return kStepWeight;
  std::size_t places = 0;
  for (auto at = offsets.begin(); at != offsets.end(); ++at)
    places += std::find(offsets.begin(), at, *at) == at ? 1 : 0;
  return kStepWeight + places * words;
}

/// The first and the last of its events that are in its own block.
std::pair<std::size_t, std::size_t> span_of(const Moment& moment) {
  const bool is_local = moment.other && moment.other->block == moment.own.block;
  return std::minmax(moment.own.event, is_local ? moment.other->event : moment.own.event);
}

std::string type_name(Type type) {
  if (type == Type::Bf16) return "bfloat16";
  const char* kind = is_float(type) ? "float" : is_signed(type) ? "int" : type >= Type::U8 ? "uint" : "bits";
  return fmt::format("{}{}", kind, 8 * size_of(type));
}

double double_of(std::string_view text) {
  double value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

/// With the fewest digits that tell it from its neighbours.
Json float_json(auto value) {
  const std::string text = fmt::format("{}", value);
  return std::isfinite(value) ? Json(double_of(text)) : Json(text);
}

/// Text stands for what a JavaScript number cannot hold.
Json value_json(std::uint64_t bits, Type type) {
  using Half = isa::NarrowFloat<10, Type::F16, Type::F16x2>;
  using Brain = isa::NarrowFloat<7, Type::Bf16, Type::Bf16x2>;
  constexpr std::int64_t kLargestExact = std::int64_t{1} << 53;
  const auto word = static_cast<std::uint32_t>(bits);
  if (type == Type::F64) return float_json(std::bit_cast<double>(bits));
  if (type == Type::F32) return float_json(std::bit_cast<float>(word));
  if (is_float(type)) return float_json(type == Type::F16 ? Half::widen(word) : Brain::widen(word));
  if (type < Type::U8) return fmt::format("{:#x}", bits);
  if (!is_signed(type)) return bits <= kLargestExact ? Json(bits) : Json(std::to_string(bits));
  const unsigned spare = 64 - 8 * size_of(type);
  const std::int64_t value = static_cast<std::int64_t>(bits << spare) >> spare;
  return value >= -kLargestExact && value <= kLargestExact ? Json(value) : Json(std::to_string(value));
}

const char* kind_of(const Op& op) {
  switch (op.effect) {
    case isa::Effect::Load: return "load";
    case isa::Effect::Store: return "store";
    case isa::Effect::Atomic: return "atomic";
    case isa::Effect::Barrier: return op.form->variant == isa::Variant::ArriveOnly ? "compute" : "barrier";
    case isa::Effect::WarpSync: return op.form->variant == isa::Variant::Shuffle ? "shuffle" : "compute";
    case isa::Effect::Exit: return "exit";
    default: return "compute";
  }
}

/// Plays the log through, to tell what each element held before the excerpt and which steps change it.
class ExcerptWriter {
 public:
  ExcerptWriter(const BlockLog& log, const Launch& launch, const ArrayDescriptions& described)
      : log_(log), launch_(launch), arrays_(arrays_of(log, launch, described)), contents_(arrays_.size()) {}

  /// For an event before the excerpt.
  void pass(const Event& event) {
    if (!event.is_access() || event.faults || log_.regions[event.region].space != Space::Shared) return;
    if (op_of(event).effect == isa::Effect::Load) return;
    Contents& contents = contents_[event.region];
    for_each_cell(event, [&](std::int64_t cell, std::uint64_t /*found*/, std::uint64_t left) {
      contents.now[cell] = contents.before[cell] = left;
    });
  }

  Json step(const Event& event) {
    Json step = {event.warp, event.phase, op_number(event.pc), event.lanes};
    if (!event.is_access()) return step;
    const std::int64_t first = floor_cell(std::ranges::min(log_.offsets(event)), event);
    step.insert(step.end(), {event.region, first, pattern_number(event, first)});
    if (event.faults) return step;
    Contents& contents = contents_[event.region];
    const Type type = arrays_[event.region].type;
    const bool is_shared = log_.regions[event.region].space == Space::Shared;
    // A load may find what another block has written since.
    bool changes = op_of(event).effect != isa::Effect::Load;
    if (is_shared && !changes) return step;
    for_each_cell(event, [&](std::int64_t cell, std::uint64_t found, std::uint64_t /*left*/) {
      const auto [entry, is_new] = contents.now.try_emplace(cell, found);
      if (is_new && !is_shared && event.has_values) contents.before[cell] = found;
      changes |= entry->second != found;
    });
    if (!changes) return step;
    Json values = Json::array();
    for_each_cell(event, [&](std::int64_t cell, std::uint64_t /*found*/, std::uint64_t left) {
      contents.now[cell] = left;
      values.push_back(event.has_values ? value_json(left, type) : Json("?"));
    });
    step.push_back(std::move(values));
    return step;
  }

  [[nodiscard]] Json arrays() const {
    Json list = Json::array();
    for (std::size_t index = 0; index < arrays_.size(); ++index) {
      const Region& region = log_.regions[index];
      list.push_back({{"name", arrays_[index].name},
                      {"space", to_string(region.space)},
                      {"type", type_name(arrays_[index].type)},
                      {"element_bytes", size_of(arrays_[index].type)},
                      {"shape", arrays_[index].shape},
                      {"address", region.address.value},
                      {"values", runs_json(index)}});
    }
    return list;
  }

  [[nodiscard]] std::int64_t floor_cell(std::int64_t offset, const Event& event) const {
    return offset >> std::countr_zero(size_of(arrays_[event.region].type));
  }

  std::size_t op_number(Pc pc) {
    const auto [entry, is_new] = op_numbers_.try_emplace(pc, ops.size());
    const Program& program = launch_.executable.program;
    const Op& op = program.ops[pc];
    if (is_new) {
      const SourceLine& where = program.lines[op.line];
      ops.push_back({{"pc", pc}, {"file", where.file}, {"line", where.line}, {"kind", kind_of(op)}});
      if (op.accesses_memory()) ops.back()["bytes"] = op.access.bytes;
    }
    return entry->second;
  }

  Json ops = Json::array();
  Json patterns = Json::array();

 private:
  struct Contents {
    std::map<std::int64_t, std::uint64_t> before;
    std::map<std::int64_t, std::uint64_t> now;
  };

  [[nodiscard]] const exec::Step& op_of(const Event& event) const { return launch_.executable.steps[event.pc]; }

  void for_each_cell(const Event& event, auto visit) const {
    const unsigned bytes = op_of(event).access.bytes;
    const unsigned width = size_of(arrays_[event.region].type);
    const bool writes = op_of(event).effect != isa::Effect::Load;
    std::size_t at = 0;
    for (const std::int64_t offset : log_.offsets(event)) {
      for (unsigned within = 0; within < bytes; within += width, at += width) {
        std::uint64_t found = 0;
        std::uint64_t left = 0;
        if (event.has_values) {
          std::memcpy(&found, log_.found(event) + at, width);
          std::memcpy(&left, (writes ? log_.left(event, bytes) : log_.found(event)) + at, width);
        }
        visit((offset + within) / width, found, left);
      }
    }
  }

  /// Runs of consecutive elements, each after the index of its first. Null is an element that nothing has written.
  [[nodiscard]] Json runs_json(std::size_t region) const {
    const Array& array = arrays_[region];
    const unsigned width = size_of(array.type);
    const auto holds_fill = [&](const std::pair<const std::int64_t, std::uint64_t>& cell) {
      const std::uint64_t fill = array.unwritten_word * 0x1'0000'0001ULL >> cell.first * width % kWordBytes * 8;
      return std::memcmp(&cell.second, &fill, width) == 0;
    };
    const auto& cells = contents_[region].before;
    // One narrow element may hold its part of the fill by chance.
    const bool may_be_unwritten =
        log_.regions[region].space == Space::Global && (width >= kWordBytes || std::ranges::all_of(cells, holds_fill));
    Json runs = Json::array();
    std::int64_t next = -1;
    for (const auto& cell : cells) {
      if (std::exchange(next, cell.first + 1) != cell.first) runs.push_back({cell.first, Json::array()});
      runs.back()[1].push_back(may_be_unwritten && holds_fill(cell) ? Json() : value_json(cell.second, array.type));
    }
    return runs;
  }

  /// Most steps repeat an earlier one's.
  std::size_t pattern_number(const Event& event, std::int64_t first) {
    const std::span<const std::int64_t> offsets = log_.offsets(event);
    std::vector<std::int64_t> key{event.pc, event.lanes, event.region, event.faults ? 1 : 0,
                                  offsets[0] & (kSectorBytes - 1)};
    for (const std::int64_t offset : offsets) key.push_back(offset - offsets[0]);
    const auto [known, is_new] = known_patterns_.try_emplace(std::move(key));
    if (!is_new) return known->second;
    Json pattern = pattern_json(event, first);
    const auto [entry, differs] = pattern_numbers_.try_emplace(pattern.dump(), patterns.size());
    if (differs) patterns.push_back(std::move(pattern));
    return known->second = entry->second;
  }

  /// How the lanes lie from the lowest, and what that costs.
  [[nodiscard]] Json pattern_json(const Event& event, std::int64_t first) const {
    const exec::Step& op = op_of(event);
    const Region& region = log_.regions[event.region];
    const std::span<const std::int64_t> offsets = log_.offsets(event);
    Json pattern;
    for (const std::int64_t offset : offsets) pattern["offsets"].push_back(floor_cell(offset, event) - first);
    WarpAccess access{.kind = op.effect == isa::Effect::Atomic ? WarpAccess::Kind::Atomic : WarpAccess::Kind::Load,
                      .lanes = event.lanes,
                      .bytes = op.access.bytes};
    if (!event.faults) {
      isa::Lanes low{};
      std::size_t active = 0;
      isa::for_each_lane(event.lanes, [&](unsigned lane) {
        access.addresses[lane] = low[lane] = region.address % kLineBytes + offsets[active++];
      });
      exec::AccessPattern shape;
      const std::uint32_t lowest = shape.learn(low, 0, event.lanes, access.bytes);
      const bool is_shared = region.space == Space::Shared;
      const exec::Traffic traffic = is_shared ? shared_traffic(shape, op, lowest) : global_traffic(shape, op, lowest);
      pattern["cost"] = access.cost = traffic.transactions;
      const bool takes_turns = is_shared && op.effect == isa::Effect::Atomic;
      pattern["ideal"] = takes_turns ? ceil_div<unsigned>(access.bytes, kWordBytes) : traffic.least;
      if (is_shared && pattern["cost"] > pattern["ideal"]) {
        const auto passes = passes_of_lanes(access);
        isa::for_each_lane(event.lanes, [&](unsigned lane) { pattern["passes"].push_back(passes[lane]); });
      }
    }
    return pattern;
  }

  const BlockLog& log_;
  const Launch& launch_;
  std::vector<Array> arrays_;
  std::vector<Contents> contents_;
  std::map<Pc, std::size_t> op_numbers_;
  std::map<std::vector<std::int64_t>, std::size_t> known_patterns_;  // By all that decides one.
  std::map<std::string, std::size_t> pattern_numbers_;
};

}  // namespace

Excerpt::Excerpt(const BlockLogs& logs, std::uint64_t of_block, const Program& program, const Moment* moment)
    : block(of_block) {
  const BlockLog& log = logs.at(block);
  const auto extend = [&](std::size_t weight) {
    for (; end < log.events.size() && weight < kExcerptWeight; ++end)
      weight += weight_of(log, log.events[end], program);
  };
  extend(0);
  if (moment == nullptr || holds(*moment)) return;
  first = end = span_of(*moment).second + 1;
  std::size_t weight = 0;
  while (first > 0 && weight < kExcerptWeight * 7 / 8) weight += weight_of(log, log.events[--first], program);
  extend(weight);
}

bool Excerpt::holds(const Moment& moment) const {
  return moment.own.block == block && span_of(moment).first >= first && span_of(moment).second < end;
}

Json excerpt_json(const Excerpt& excerpt, const BlockLogs& logs, const Launch& launch,
                  const ArrayDescriptions& described) {
  const BlockLog& log = logs.at(excerpt.block);
  const LaunchConfig& config = launch.record.config;
  ExcerptWriter writer(log, launch, described);
  for (std::size_t index = 0; index < excerpt.first; ++index) writer.pass(log.events[index]);
  Json steps = Json::array();
  for (std::size_t index = excerpt.first; index < excerpt.end; ++index) steps.push_back(writer.step(log.events[index]));

  const auto witness_json = [&](const Witness& witness) {
    const Event& event = logs.at(witness.block).events[witness.event];
    Json json = {{"block", dim_json(position_in(config.grid, witness.block))},
                 {"thread", event.warp * kWarpSize + witness.lane},
                 {"op", writer.op_number(event.pc)}};
    if (witness.block == excerpt.block && witness.event >= excerpt.first) json["step"] = witness.event - excerpt.first;
    return json;
  };
  Json moments = Json::array();
  for (const Moment& moment : excerpt.moments) {
    Json json = {{"exact", moment.is_exact}, {"own", witness_json(moment.own)}};
    if (moment.other) {
      const Event& own = log.events[moment.own.event];
      json["other"] = witness_json(*moment.other);
      json["array"] = own.region;
      json["element"] = writer.floor_cell(moment.offset, own);
    }
    moments.push_back(std::move(json));
  }
  const bool is_cut = log.is_cut || excerpt.end < log.events.size();
  return {{"kernel", launch.record.kernel},
          {"launch", launch.number},
          {"grid", dim_json(config.grid)},
          {"block", dim_json(config.block)},
          {"position", dim_json(position_in(config.grid, excerpt.block))},
          {"steps_before", excerpt.first},
          {"end", is_cut             ? "cut"
                  : log.has_finished ? "finished"
                                     : "stopped"},
          {"lacks_arrays", log.lacks_regions},
          {"moments", std::move(moments)},
          {"arrays", writer.arrays()},
          {"ops", std::move(writer.ops)},
          {"patterns", std::move(writer.patterns)},
          {"steps", std::move(steps)}};
}

}  // namespace warpglass::simt::recording
