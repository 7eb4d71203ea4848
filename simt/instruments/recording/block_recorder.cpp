#include "simt/instruments/recording/block_recorder.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "simt/base/positions.h"
#include "simt/exec/block.h"
#include "simt/instruments/check/checker.h"
#include "simt/instruments/recording/excerpt.h"
#include "simt/instruments/recording/recordings.h"
#include "simt/instruments/report/detail.h"
#include "simt/instruments/warp_choice.h"

namespace warpglass::simt::recording {
namespace {

// All are of BlockLog::cost. The first is about what an excerpt can show; a bug may come later than that.
constexpr std::uint64_t kShortLog = 3 << 20;
constexpr std::uint64_t kLongLog = 12 << 20;
constexpr std::uint64_t kLogsOfLaunch = 48 << 20;
constexpr std::uint64_t kLogsOfKernel = 2 * kLogsOfLaunch;

constexpr std::size_t kMostChosenBlocks = 16;

bool has_checker(const exec::Environment& environment) {
  return std::ranges::any_of(environment.instruments,
                             [](Instrument* each) { return dynamic_cast<check::Checker*>(each) != nullptr; });
}

/// Logs blocks of one launch. Which ones a finding will name is known only afterwards. But the checkers go through a
/// launch warp by warp, on one thread, only if it may have a bug, and beside that it costs little to log every block.
class BlockFollower final : public Instrument {
 public:
  /// `wanted` are logged in any case, and `edges` if the checkers go through the launch.
  BlockFollower(std::set<std::uint64_t> wanted, std::set<std::uint64_t> edges, std::uint64_t longest)
      : wanted_(std::move(wanted)), edges_(std::move(edges)), longest_(longest) {
    launch_restarted();
  }

  [[nodiscard]] bool needs_one_thread() const override { return false; }
  [[nodiscard]] bool follows_warps() const override { return false; }

  void launch_restarted() override {
    logs.clear();
    for (const std::uint64_t block : wanted_) logs[block];
  }

  std::unique_ptr<Instrument> instrument_for(const exec::Block& block) override {
    if (has_checker(block.grid.environment)) is_suspect_ = true;
    return nullptr;
  }

  [[nodiscard]] bool follows_block(std::uint64_t block) const override {
    const auto log = logs.find(block);
    return log != logs.end() ? !log->second.is_cut : is_suspect_ && has_room_for(block);
  }

  void executing(const WarpOp& executed) override {
    const std::uint64_t block = executed.warp.block.index;
    BlockLog& log = is_suspect_ ? logs[block] : logs.at(block);
    const std::uint64_t before = log.cost();
    log.is_cut = log.is_cut || before > (is_suspect_ ? kLongLog : longest_) || !has_room_for(block);
    if (log.is_cut) return;
    log.add(executed);
    if (is_suspect_) suspect_cost += log.cost() - before;
  }

  BlockLogs logs;
  std::uint64_t suspect_cost = 0;

 private:
  [[nodiscard]] bool has_room_for(std::uint64_t block) const {
    return suspect_cost < kLogsOfLaunch || wanted_.contains(block) || edges_.contains(block);
  }

  std::set<std::uint64_t> wanted_;
  std::set<std::uint64_t> edges_;
  std::uint64_t longest_;
  bool is_suspect_ = false;
};

class BlockRecorder final : public Instrument {
 public:
  BlockRecorder(Run& run, const ArrayDescriptions& described, std::string_view choice)
      : run_(run),
        described_(described),
        is_asked_(!choice.empty()),
        choice_(WarpChoice::parse_blocks("--step", choice)) {}

  void launch_starting(Launch& launch) override {
    current_ = {};
    const LoadedKernel& kernel = launch.kernel;
    const bool is_users = !kernel.is_of_framework && !kernel.is_stand_in && !kernel.is_trusted;
    if (!is_users && !is_asked_) return note_left_out(detail(), "the kernels of libraries, unless --step chooses them");
    if (run_.mode() == Mode::Forecast) return note_left_out(detail(), "every block, since a forecast lacks values");
    Detail::History& history = detail().histories[launch.record.kernel];
    const bool is_first = !std::exchange(history.has_met_recorder, true);
    current_.shown = blocks_to_show(launch, is_first);
    // Most faults are at the edges of the data.
    const std::set<std::uint64_t> edges{0, launch.record.config.grid.volume() - 1};
    std::set<std::uint64_t> wanted = current_.shown;
    if (is_users && is_first) wanted.insert(edges.begin(), edges.end());
    const bool may_find = is_users && has_checker(launch.environment) && history.logged_bytes < kLogsOfKernel;
    if (wanted.empty() && !may_find) return;
    current_.follower = std::make_shared<BlockFollower>(std::move(wanted), edges, is_asked_ ? kLongLog : kShortLog);
    attach(launch, *current_.follower);
  }

  void launch_ended(Launch& launch) override {
    Current current = std::exchange(current_, {});
    if (!launch.is_finished && (!launch.error || launch.error->kind() == ErrorKind::Interrupted)) return;
    BlockLogs logs;
    if (current.follower) {
      logs = std::move(current.follower->logs);
      detail().histories[launch.record.kernel].logged_bytes += current.follower->suspect_cost;
    }
    std::vector<Finding> findings = launch.findings;
    if (launch.error) {
      findings.insert(findings.begin(), launch.error->finding());
      // How far later blocks got depends on the host's threads.
      logs.erase(logs.upper_bound(index_in(launch.record.config.grid, findings[0].block)), logs.end());
    }
    std::erase_if(logs, [](const auto& entry) { return entry.second.events.empty(); });

    // Block 0 may have nothing to do, as in the pass of a scan that adds offsets.
    const auto is_busy = [&](std::uint64_t block) { return logs.contains(block) && !logs.at(block).regions.empty(); };
    const std::uint64_t last = launch.record.config.grid.volume() - 1;
    if (!is_asked_ && !current.shown.empty() && !is_busy(0) && is_busy(last)) current.shown = {last};

    std::vector<Excerpt> excerpts;
    for (const Finding& finding : findings) add_moment(excerpts, logs, launch, finding);
    for (const std::uint64_t block : current.shown) {
      const auto starts_it = [&](const Excerpt& excerpt) { return excerpt.block == block && excerpt.first == 0; };
      if (logs.contains(block) && std::ranges::none_of(excerpts, starts_it))
        excerpts.emplace_back(logs, block, launch.executable.program);
    }
    for (const Excerpt& excerpt : excerpts) {
      if (!has_room_for_recording(detail(), !excerpt.findings.empty())) {
        leave_out(launch, excerpt.block, "for want of room");
        continue;
      }
      const Json json = excerpt_json(excerpt, logs, launch, described_);
      detail().recordings.push_back({.launch = launch.number,
                                     .was_asked_for = is_asked_ && current.shown.contains(excerpt.block),
                                     .findings = excerpt.findings,
                                     .json = json.dump(-1, ' ', false, Json::error_handler_t::replace)});
    }
  }

  std::function<void()> set_launch_aside() override {
    return [this, kept = std::exchange(current_, {})] { current_ = kept; };
  }

 private:
  struct Current {
    std::set<std::uint64_t> shown;
    std::shared_ptr<BlockFollower> follower;
  };

  /// The device's run may be replaced between launches.
  Detail& detail() {
    if (!run_.detail) run_.detail = std::make_shared<Detail>();
    return *run_.detail;
  }

  /// A choice that names no launch means each kernel's first, and one that names no block means block 0.
  std::set<std::uint64_t> blocks_to_show(const Launch& launch, bool is_first) {
    const bool is_chosen = choice_.launches.spans.empty() ? is_first : choice_.launches.admits(launch.number);
    if (!is_chosen || !choice_.admits_kernel(launch.record.kernel)) return {};
    std::set<std::uint64_t> blocks;
    if (choice_.blocks.spans.empty()) blocks.insert(0);
    for (const auto& [first, last] : choice_.blocks.spans) {
      const std::uint64_t end = std::min(last, launch.record.config.grid.volume() - 1) + 1;
      for (std::uint64_t block = first; block < end && blocks.size() <= kMostChosenBlocks; ++block)
        blocks.insert(block);
    }
    if (blocks.empty() || has_room_for_recording(detail(), false)) return blocks;
    leave_out(launch, *blocks.begin(), "for want of room");
    return {};
  }

  void add_moment(std::vector<Excerpt>& excerpts, const BlockLogs& logs, const Launch& launch, const Finding& finding) {
    const std::optional<std::size_t> index = index_of_finding(run_, finding);
    // Only a finding's first launch is the one that its message speaks of.
    if (finding.kind == "unchecked" || !index || !detail().findings_sought.emplace(*index, finding.severity).second)
      return;
    const std::uint64_t block = index_in(launch.record.config.grid, finding.block);
    const auto log = logs.find(block);
    const std::optional<Moment> moment = find_moment(logs, launch, finding, described_);
    if (!moment && (log == logs.end() || log->second.is_cut)) return leave_out(launch, block, "which a finding names");
    if (!moment) return;
    auto excerpt = std::ranges::find_if(excerpts, [&](const Excerpt& each) { return each.holds(*moment); });
    if (excerpt == excerpts.end())
      excerpt = excerpts.emplace(excerpt, logs, block, launch.executable.program, &*moment);
    excerpt->moments.push_back(*moment);
    excerpt->findings.push_back(finding);
  }

  void leave_out(const Launch& launch, std::uint64_t block, std::string_view why) {
    note_left_out(detail(), fmt::format("block {1} of {2}, {3}; --step launch={0},block={1} records it", launch.number,
                                        block, launch.record.kernel, why));
  }

  Run& run_;
  const ArrayDescriptions& described_;
  bool is_asked_;
  WarpChoice choice_;
  Current current_;
};

}  // namespace
}  // namespace warpglass::simt::recording

namespace warpglass::simt {

std::shared_ptr<Instrument> block_recorder(Run& run, const ArrayDescriptions& described, std::string_view choice) {
  return std::make_shared<recording::BlockRecorder>(run, described, choice);
}

}  // namespace warpglass::simt
