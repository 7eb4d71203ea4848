#include "simt/instruments/recording/moments.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "simt/base/error.h"
#include "simt/base/positions.h"
#include "simt/instruments/check/race_sentence.h"

namespace warpglass::simt::recording {
namespace {

class MomentSearch {
 public:
  MomentSearch(const BlockLogs& logs, const Launch& launch, const Finding& finding)
      : logs_(logs),
        program_(launch.executable.program),
        config_(launch.record.config),
        finding_(finding),
        block_(index_in(config_.grid, finding.block)),
        log_(logs.at(block_)),
        warp_(index_in(config_.block, finding.thread) / kWarpSize),
        lane_(index_in(config_.block, finding.thread) % kWarpSize) {}

  /// The first event of the finding's thread, on its line, for which `holds` is true.
  [[nodiscard]] std::optional<Moment> first(auto holds) const {
    for (std::size_t index = 0; index < log_.events.size(); ++index) {
      const Event& event = log_.events[index];
      if (is_own(event) && is_at(event, finding_.where) && holds(event)) return Moment{.own = {block_, index, lane_}};
    }
    return std::nullopt;
  }

  /// What ended the launch is the last thing that its warp did.
  [[nodiscard]] std::optional<Moment> last() const {
    const bool is_endless = finding_.kind == "hang" || finding_.kind == "limit";
    for (std::size_t index = log_.events.size(); !log_.is_cut && index-- > 0;) {
      const Event& event = log_.events[index];
      if (is_own(event))
        return Moment{.own = {block_, index, lane_},
                      .is_exact = event.faults || is_endless || is_at(event, finding_.where)};
    }
    return std::nullopt;
  }

  /// A barrier that not every thread reaches.
  [[nodiscard]] std::optional<Moment> short_barrier() const {
    std::map<std::uint32_t, std::uint64_t> arrivals;  // By phase.
    for (const Event& event : log_.events) {
      if (op_of(event).effect == isa::Effect::Barrier && is_at(event, finding_.where))
        arrivals[event.phase] += std::popcount(event.lanes);
    }
    return first([&](const Event& event) {
      const bool is_whole = !log_.is_cut || event.phase < log_.events.back().phase;
      return op_of(event).effect == isa::Effect::WarpSync || (op_of(event).effect == isa::Effect::Barrier && is_whole &&
                                                              arrivals[event.phase] < config_.block.volume());
    });
  }

  [[nodiscard]] std::optional<Moment> unwritten_read(const ArrayDescriptions& described) const {
    return first([&](const Event& event) {
      if (!event.is_access() || event.faults || !event.has_values || op_of(event).effect == isa::Effect::Store)
        return false;
      const auto description = described.find(log_.regions[event.region].address);
      const std::uint32_t fill = description == described.end() ? kUnwrittenWord : description->second.unwritten_word;
      const std::size_t bytes = op_of(event).access.bytes;
      const std::byte* found = log_.found(event) + rank_of(event, lane_) * bytes;
      for (std::size_t at = 0; at < bytes; at += kWordBytes) {
        if (std::memcmp(found + at, &fill, std::min<std::size_t>(bytes, kWordBytes)) == 0) return true;
      }
      return false;
    });
  }

  /// The thread's write, and an access of the same bytes on the other line with no barrier between them.
  [[nodiscard]] std::optional<Moment> race() const {
    Writes writes;
    for (std::size_t index = 0; index < log_.events.size(); ++index) {
      const Event& event = log_.events[index];
      if (!is_own(event) || !event.is_access() || op_of(event).effect == isa::Effect::Load) continue;
      if (!is_at(event, finding_.where) && !op_of(event).access.has_no_line) continue;
      const std::int64_t offset = log_.offsets(event)[rank_of(event, lane_)];
      writes.try_emplace({log_.regions[event.region].address, offset}).first->second.try_emplace(event.phase, index);
    }
    const std::string second = check::read_race(finding_.message).value_or(check::RaceSentence{}).who[1];
    const bool is_elsewhere = second.find(") of block (") != std::string::npos;
    for (const auto& [block, log] : logs_) {
      const std::string whose = fmt::format(" of block {}", to_string(position_in(config_.grid, block)));
      if (is_elsewhere ? second.find(whose) == std::string::npos : block != block_) continue;
      for (unsigned thread = 0; thread < config_.block.volume(); ++thread) {
        if (!second.starts_with("thread " + to_string(position_in(config_.block, thread)))) continue;
        if (auto moment = collision(writes, block, thread)) return moment;
      }
    }
    auto moment =
        first([&](const Event& event) { return event.is_access() && op_of(event).effect != isa::Effect::Load; });
    if (moment) moment->is_exact = false;
    return moment;
  }

 private:
  /// By region and offset, then by phase, the first event.
  using Writes = std::map<std::pair<DeviceAddress, std::int64_t>, std::map<std::uint32_t, std::size_t>>;

  [[nodiscard]] std::optional<Moment> collision(const Writes& writes, std::uint64_t block, unsigned thread) const {
    constexpr std::int64_t kWidestAccess = 16;
    const BlockLog& log = logs_.at(block);
    const unsigned lane = thread % kWarpSize;
    for (std::size_t index = 0; index < log.events.size(); ++index) {
      const Event& event = log.events[index];
      if (event.warp != thread / kWarpSize || (event.lanes & isa::kLaneBits[lane]) == 0 || !event.is_access()) continue;
      if (!is_at(event, finding_.other.value_or(finding_.where)) && !op_of(event).access.has_no_line) continue;
      const Region& region = log.regions[event.region];
      if (region.space == Space::Shared && block != block_) continue;
      const std::int64_t offset = log.offsets(event)[rank_of(event, lane)];
      const auto end = writes.lower_bound({region.address, offset + op_of(event).access.bytes});
      for (auto write = writes.upper_bound({region.address, offset - kWidestAccess}); write != end; ++write) {
        const auto own = block == block_ ? write->second.find(event.phase) : write->second.begin();
        const std::int64_t written = write->first.second;
        if (own == write->second.end() || written + op_of(log_.events[own->second]).access.bytes <= offset) continue;
        return Moment{{block_, own->second, lane_}, Witness{block, index, lane}, std::max(written, offset)};
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] const Op& op_of(const Event& event) const { return program_.ops[event.pc]; }
  [[nodiscard]] bool is_own(const Event& event) const {
    return event.warp == warp_ && (event.lanes & isa::kLaneBits[lane_]) != 0;
  }
  [[nodiscard]] bool is_at(const Event& event, const SourceLine& line) const {
    return line.line == 0 || program_.lines[op_of(event).line] == line;
  }
  static std::size_t rank_of(const Event& event, unsigned lane) {
    return std::popcount(event.lanes & (isa::kLaneBits[lane] - 1));
  }

  const BlockLogs& logs_;
  const Program& program_;
  const LaunchConfig& config_;
  const Finding& finding_;
  std::uint64_t block_;
  const BlockLog& log_;
  unsigned warp_;
  unsigned lane_;
};

}  // namespace

std::optional<Moment> find_moment(const BlockLogs& logs, const Launch& launch, const Finding& finding,
                                  const ArrayDescriptions& described) {
  if (!logs.contains(index_in(launch.record.config.grid, finding.block))) return std::nullopt;
  const MomentSearch search(logs, launch, finding);
  std::optional<Moment> moment;
  if (launch.error && launch.error->finding().message == finding.message) {
    moment = search.last();
  } else if (finding.kind == "race") {
    moment = search.race();
  } else if (finding.kind == "barrier") {
    moment = search.short_barrier();
  } else if (finding.kind == "unwritten-read") {
    moment = search.unwritten_read(described);
  }
  if (moment) return moment;
  // The log may end too soon, or the bug be one that only the unoptimised code shows.
  moment = search.first([](const Event&) { return true; });
  if (moment) moment->is_exact = false;
  return moment;
}

}  // namespace warpglass::simt::recording
