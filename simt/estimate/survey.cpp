#include "simt/estimate/survey.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "simt/base/hash.h"
#include "simt/base/parallel.h"
#include "simt/exec/block_shape.h"

namespace warpglass::simt::estimate {
namespace {

constexpr unsigned kPhaseShift = 40;  // A page's number in a PageSet has its phase above this many bits.

void append(std::vector<Survey::Blocks>& all, const Survey::Blocks& next) {
  if (!all.empty() && all.back().end == next.first && all.back().facts == next.facts) {
    all.back().end = next.end;
  } else {
    all.push_back(next);
  }
}

void append(Footprint::Step& step, std::uint64_t page, const PageUse& use) {
  step.lines += use.lines();
  if (!step.runs.empty() && step.runs.back().first + step.runs.back().pages == page && step.runs.back().use == use) {
    ++step.runs.back().pages;
  } else {
    step.runs.push_back({.first = page, .pages = 1, .use = use});
  }
}

/// Joins neighbouring runs of the same sectors. Which partitions read them, and how often, is taken from the first.
void coarsen(Footprint::Step& step) {
  std::vector<Footprint::Run> joined;
  for (const Footprint::Run& run : step.runs) {
    Footprint::Run* last = joined.empty() ? nullptr : &joined.back();
    if (last != nullptr && last->first + last->pages == run.first && last->use.sectors() == run.use.sectors() &&
        last->use.written == run.use.written && last->use.updated == run.use.updated) {
      last->pages += run.pages;
    } else {
      joined.push_back(run);
    }
  }
  step.runs = std::move(joined);
}

}  // namespace

std::uint64_t wave_of(const Launch& launch) {
  constexpr std::uint64_t kMostWaves = 4096;
  const std::uint64_t wave = std::uint64_t{launch.record.occupancy.blocks_per_sm} * launch.environment.device.sm_count;
  return wave * ceil_div(launch.record.config.grid.volume(), wave * kMostWaves);
}

/// Gathers the pages of one block at a time.
class Surveyor::BlockSurveyor final : public Instrument {
 public:
  BlockSurveyor(Surveyor& owner, const exec::Block& block) : owner_(owner), block_(block) {}

  void block_started() override {
    const DeviceSpec& device = block_.grid.environment.device;
    pages_.clear();
    accesses_.assign(block_.warps.size(), 0);
    // The first wave is dealt out in order. Which SM gets a later block is a matter of chance.
    const bool is_in_first_wave = block_.index < std::uint64_t{block_.grid.occupancy.blocks_per_sm} * device.sm_count;
    const std::uint64_t place = is_in_first_wave ? block_.index : scramble(3 ^ block_.index) >> 32;
    partition_ = timing::partition_near(place % device.sm_count, device);
    if (owner_.earlier_ == nullptr) return;
    owner_.earlier_->for_blocks(block_.index, block_.index + 1,
                                [&](const Survey::Blocks& own) { most_accesses_ = own.facts.accesses; });
  }

  void block_finished() override {
    owner_.add_block(block_.index, {.work = block_.work(), .accesses = std::ranges::max(accesses_)}, pages_);
  }

  void access_global(const exec::Warp& warp, Pc pc, const exec::AccessPattern& pattern, std::uint64_t address,
                     const std::byte* /*memory*/) override {
    step_ = &owner_.code_.steps[pc];
    const std::uint64_t made = accesses_[warp.index]++;
    if (most_accesses_ != 0) phase_ = std::min(made, most_accesses_ - 1) * owner_.phases_ / most_accesses_;
    if (pattern.dense_halves) {
      for (unsigned half = 0; half < 2; ++half) add_bytes(address + pattern.half_first[half], pattern.half_bytes[half]);
    } else {
      isa::for_each_lane(pattern.lanes, [&](unsigned lane) { add_bytes(address + pattern.offsets[lane], 1); });
    }
    end_page();
  }

  void access_by_block(Pc pc, const exec::BlockShape& shape, std::uint64_t address,
                       const std::byte* /*memory*/) override {
    if (shape.space != Space::Global) return;
    if (most_accesses_ != 0) {
      for (const auto& [warp, offset, pattern] : shape.parts)
        access_global(block_.warps[warp], pc, *pattern, address + offset, nullptr);
      return;
    }
    step_ = &owner_.code_.steps[pc];
    for (const exec::BlockShape::Part& part : shape.parts) ++accesses_[part.warp];
    for (const exec::BlockShape::Run& run : shape.runs) add_bytes(address + run.offset, run.bytes);
    end_page();
  }

 private:
  [[gnu::always_inline]] void add_bytes(std::uint64_t address, std::uint64_t bytes) {
    const std::uint64_t last = (address + bytes - 1) / kSectorBytes;
    for (std::uint64_t first = address / kSectorBytes; first <= last; first = (page_ + 1) * kSectorsPerPage) {
      if (first / kSectorsPerPage != page_) end_page();
      page_ = first / kSectorsPerPage;
      const std::uint64_t more = std::min<std::uint64_t>(last - first, kSectorsPerPage - 1);
      sectors_ |= ~std::uint64_t{0} >> (kSectorsPerPage - 1 - more) << first % kSectorsPerPage;
    }
  }

  [[gnu::always_inline]] void end_page() {
    if (sectors_ == 0) return;
    PageUse& use = pages_[phase_ << kPhaseShift | page_];
    if (step_->effect == isa::Effect::Store) {
      use.written |= std::exchange(sectors_, 0);
      use.first_store = std::min(use.first_store, step_->pc);
    } else {
      (step_->effect == isa::Effect::Load ? use.read[partition_] : use.updated) |= std::exchange(sectors_, 0);
      use.first_load = std::min(use.first_load, step_->pc);
      use.steers |= step_->has_value;
    }
  }

  Surveyor& owner_;
  const exec::Block& block_;
  PageSet pages_;
  std::uint32_t partition_ = 0;
  std::vector<std::uint64_t> accesses_;  // So far, by warp.
  std::uint64_t most_accesses_ = 0;      // In the end. Known only where there are phases.

  // Of the access in hand. Its sectors are gathered for as long as they fall on one page.
  const exec::Step* step_ = nullptr;
  std::uint64_t phase_ = 0;
  std::uint64_t page_ = 0;
  std::uint64_t sectors_ = 0;
};

Surveyor::Surveyor(const Launch& launch)
    : launch_(launch), code_(launch.counting_code()), group_blocks_(wave_of(launch)), by_thread_(1) {}

Surveyor::Surveyor(const Launch& launch, const Survey& earlier, std::uint32_t phases) : Surveyor(launch) {
  earlier_ = &earlier;
  phases_ = phases;
  group_blocks_ = launch.environment.device.sm_count;
}

void Surveyor::launch_restarted() {
  std::ranges::fill(by_thread_, Group{});
  unfinished_.clear();
  entries_ = 0;
  survey_ = {};
}

std::unique_ptr<Instrument> Surveyor::instrument_for(const exec::Block& block) {
  // Every thread comes here before its first block ends, and only the first finds the size wrong.
  const std::scoped_lock lock(mutex_);
  by_thread_.resize(block.grid.environment.threads);
  return std::make_unique<BlockSurveyor>(*this, block);
}

void Surveyor::add_block(std::uint64_t block, BlockFacts facts, PageSet& pages) {
  Group& own = by_thread_[by_thread_.size() == 1 ? 0 : thread_in_arena()];
  if (block - own.first_block >= group_blocks_) {
    hand_in(own);
    own.first_block = block - block % group_blocks_;
  }
  for (PageSet::Page& page : pages.pages()) {
    page.use.visits = count_ones(page.use.sectors());
    page.use.blocks = 1;
    facts.sectors += page.use.visits;
    facts.lines += page.use.lines();
    own.pages[page.number].add(page.use);
  }
  append(own.blocks, {.first = block, .end = block + 1, .facts = facts});
  ++own.blocks_seen;
}

void Surveyor::hand_in(Group& part) {
  if (part.blocks_seen == 0) return;
  const std::uint64_t all = std::min(group_blocks_, launch_.record.config.grid.volume() - part.first_block);
  if (part.blocks_seen == all) {
    keep(part);
  } else {
    std::unique_lock lock(mutex_);
    Group& joined = unfinished_[part.first_block];
    joined.first_block = part.first_block;
    joined.blocks_seen += part.blocks_seen;
    joined.blocks.insert(joined.blocks.end(), part.blocks.begin(), part.blocks.end());
    for (const PageSet::Page& page : part.pages.pages()) joined.pages[page.number].add(page.use);
    if (joined.blocks_seen == all) {
      const auto whole = unfinished_.extract(part.first_block);
      lock.unlock();
      keep(whole.mapped());
    }
  }
  part.blocks_seen = 0;
  part.blocks.clear();
  part.pages.clear();
}

/// Packs a group whose blocks have all run.
void Surveyor::keep(Group& whole) {
  std::ranges::sort(whole.blocks, {}, &Survey::Blocks::first);
  std::vector<Survey::Blocks> blocks;
  for (const Survey::Blocks& each : whole.blocks) append(blocks, each);

  std::vector<std::pair<std::uint64_t, const PageUse*>> pages;
  pages.reserve(whole.pages.pages().size());
  for (const PageSet::Page& page : whole.pages.pages()) pages.emplace_back(page.number, &page.use);
  std::ranges::sort(pages, {}, [](const auto& page) { return page.first; });
  std::vector<Footprint::Step> steps;
  for (const auto& [number, use] : pages) {
    const auto phase = static_cast<std::uint32_t>(number >> kPhaseShift);
    if (steps.empty() || steps.back().phase != phase)
      steps.push_back({.first_block = whole.first_block, .phase = phase});
    append(steps.back(), number % (std::uint64_t{1} << kPhaseShift), *use);
  }

  // An entry takes 80 bytes, so this is 10 MiB, and a twelfth of the program's own memory. Phases visit pages
  // again and again, and only launches that would be slow to time have them.
  std::uint64_t most_entries = ((1 << 17) + launch_.environment.memory.used() / kKiB) * (earlier_ != nullptr ? 4 : 1);
  // A forecast could not wait for the whole GPU to be timed, so it gives up detail, and then up to 2.5 GiB.
  const std::uint64_t all_steps = steps.size() * ceil_div(launch_.record.config.grid.volume(), group_blocks_);
  const std::uint64_t most_in_detail = launch_.has_values ? ~std::uint64_t{0} : most_entries;
  if (!launch_.has_values) most_entries = 1 << 25;

  for (Footprint::Step& step : steps) {
    if (step.runs.size() * all_steps > most_in_detail) coarsen(step);
    std::ranges::sort(step.runs, {}, [](const Footprint::Run& run) {
      return std::pair(std::min(run.use.first_load, run.use.first_store), run.first);
    });
    step.runs.shrink_to_fit();
  }

  const std::scoped_lock lock(mutex_);
  entries_ += blocks.size();
  survey_.blocks.insert(survey_.blocks.end(), blocks.begin(), blocks.end());
  for (Footprint::Step& step : steps) {
    entries_ += step.runs.size();
    survey_.footprint.steps.push_back(std::move(step));
  }
  if (entries_ > most_entries) survey_ = {.is_complete = false};
}

Survey Surveyor::finish() {
  for (Group& part : by_thread_) hand_in(part);
  by_thread_.clear();
  std::ranges::sort(survey_.blocks, {}, &Survey::Blocks::first);
  std::ranges::sort(survey_.footprint.steps, {},
                    [](const Footprint::Step& step) { return std::tuple(step.first_block, step.phase); });
  return std::move(survey_);
}

}  // namespace warpglass::simt::estimate
