#include "simt/exec/block.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <map>
#include <utility>

#include "simt/base/error.h"
#include "simt/base/positions.h"

namespace warpglass::simt::exec {

Block::Block(Grid& launch) : grid(launch), shared(launch.shared_bytes) {
  // An odd distance spreads a register's copies over the sets of the host's cache.
  const auto words = static_cast<std::uint16_t>(grid.program.word_slots | 1);
  const auto predicates = static_cast<std::uint16_t>(grid.program.predicate_slots);
  words_.resize(std::size_t{words} * grid.warps_per_block());
  predicates_.resize(std::size_t{predicates} * grid.warps_per_block());
  warps.reserve(grid.warps_per_block());
  for (std::size_t warp = 0; warp < grid.warps_per_block(); ++warp) {
    warps.emplace_back(*this, warp,
                       isa::Registers{.words = &words_[warp * words],
                                      .constants_end = grid.constants.data() + grid.constants.size(),
                                      .predicates = &predicates_[warp * predicates],
                                      .word_stride = words,
                                      .predicate_stride = predicates});
    predicates_[warp * predicates] = kAllLanes;
  }
  for (Instrument* instrument : grid.environment.instruments) {
    if (auto own = instrument->instrument_for(*this)) instruments_.push_back(std::move(own));
  }
}

void Block::begin(std::uint64_t linear_index, std::uint32_t on_sm) {
  index = linear_index;
  position = position_in(grid.config.grid, index);
  sm = on_sm;
  std::fill_n(shared.data(), shared.size(), kUnwrittenByte);
  output.clear();
  executed = changes = barriers_opened = 0;
  tally = {};
  barriers_.start(warps.size());
  ballots_ = {};
  followers.clear();
  const auto ask = [&](Instrument& instrument) {
    if (instrument.follows_block(index)) followers.push_back(&instrument);
  };
  for (Instrument* instrument : grid.environment.instruments) ask(*instrument);
  for (const auto& own : instruments_) ask(*own);
  tell(&Instrument::block_started);
}

void Block::start(std::uint64_t linear_index, std::uint32_t on_sm, std::span<Records> records) {
  begin(linear_index, on_sm);
  for (Warp& warp : warps) warp.records = records.empty() ? nullptr : &records[warp.index];
  start_warps();
}

void Block::start_warps() {
  for (Warp& warp : warps) warp.start();
}

void Block::tell_finished() {
  tell(&Instrument::block_finished);
  if (ProgressListener* progress = grid.environment.progress) progress->block_finished(*this);
}

BlockWork Block::work() const {
  BlockWork all = tally;
  all.ops = executed;
  return all;
}

void Block::vote(std::uint32_t barrier, std::uint32_t votes, std::uint32_t voters) {
  ballots_[barrier].votes += votes;
  ballots_[barrier].voters += voters;
}

void Block::arrive(std::uint32_t barrier, std::uint32_t threads, const Warp& warp, bool waits) {
  const Arrival arrival{.barrier = static_cast<std::uint8_t>(barrier),
                        .waits = waits,
                        .warps = static_cast<std::uint8_t>(ceil_div(std::min(threads, 255 * kWarpSize), kWarpSize))};
  if (warp.records != nullptr) warp.records->end_segment(Segment::Then::Arrives, arrival);
  if (!waits) tell(&Instrument::arrive, warp, barrier);
  barriers_.arrive(warp.index, arrival, [this](auto... opening) { open(opening...); });
}

void Block::exit(const Warp& warp) {
  if (warp.records != nullptr) warp.records->end_segment(Segment::Then::Exits);
  barriers_.exit(warp.index, [this](auto... opening) { open(opening...); });
  if (finished() && !output.empty()) grid.keep_output(index, output);
}

void Block::open(unsigned barrier, unsigned counted_warps, WarpMask waiting) {
  tell(&Instrument::open_barrier, barrier, counted_warps * kWarpSize, waiting);
  if (waiting != 0) ++barriers_opened;
  const Ballot ballot = std::exchange(ballots_[barrier], {});
  isa::for_each_lane(waiting, [&](unsigned warp) { warps[warp].pass_barrier(ballot.votes, ballot.voters); });
}

void Block::check_progress() const {
  if (finished()) return;
  if (ProgressListener* progress = grid.environment.progress) progress->block_running(*this);
  if (barriers_.waiting() == barriers_.live())
    stop(ErrorKind::Limit, "every warp waits at a barrier that cannot complete");
  if (grid.interrupted()) stop(ErrorKind::Interrupted, "stopped by Ctrl-C");
}

void Block::fail(const KernelError& error) {
  grid.keep_output(index, output);
  grid.fail_block(index, error);
}

void Block::stop(ErrorKind kind, const std::string& cause) const {
  std::map<std::string, std::vector<std::uint32_t>> warps_by_place;
  const Warp* culprit = nullptr;
  for (const Warp& warp : warps) {
    if (warp.state() == Warp::State::Exited) continue;
    const bool waits = warp.state() == Warp::State::AtBarrier;
    if (culprit == nullptr || (!waits && culprit->state() == Warp::State::AtBarrier)) culprit = &warp;
    const SourceLine& line = grid.program.lines[grid.program.ops[warp.pc()].line];
    warps_by_place[fmt::format("{} {}:{}", waits ? "at the barrier at" : "running at", line.file, line.line)].push_back(
        warp.index);
  }
  if (culprit == nullptr) throw Error(kind, cause);
  std::string message = cause;
  for (const auto& [place, indices] : warps_by_place) {
    message += fmt::format("; warp{} {} {}", indices.size() > 1 ? "s" : "", fmt::join(indices, ", "), place);
  }
  culprit->fault(kind, kind == ErrorKind::Interrupted ? "interrupted" : "hang", grid.program.ops[culprit->pc()],
                 std::countr_zero(culprit->paths().top().lanes), message);
}

}  // namespace warpglass::simt::exec
