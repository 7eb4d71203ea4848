// The variables that are used least for the time they are live get a home in local memory. Each is stored when it is
// written and loaded before it is read, unless there is room to keep it from one use to the next.
#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <span>

#include "simt/compile/cost/registers.h"
#include "simt/compile/ir/liveness.h"
#include "simt/compile/passes/passes.h"

namespace warpglass::simt::lower {
namespace {

constexpr double kTripsOfALoop = 8;
constexpr std::uint32_t kWordsForReloads = 4;
constexpr std::uint32_t kEarliestReload = 16;  // In instructions before the use.

/// An instruction that reads or writes a variable. Instructions are counted through the whole code.
struct Reference {
  std::uint32_t instruction = 0;
  bool reads = false;
  bool writes = false;
};

class Spiller {
 public:
  Spiller(Code& code, std::uint32_t live_words)
      : code_(code), limit_(live_words), pressure_(register_pressure(code)), references_(code.variable_count()) {
    const std::vector<unsigned> depths = loop_depths(code);
    for (BlockId block = 0; block < code.blocks.size(); ++block) {
      const std::uint32_t start = places_.size();
      for (const Instruction& instruction : code.blocks[block]) {
        places_.push_back({&instruction, start, std::pow(kTripsOfALoop, std::min(depths[block], 8U))});
      }
    }
    // What is absorbed happens with the instruction that absorbs it.
    for (std::uint32_t at = 0, whole = 0; at < places_.size(); ++at) {
      for (whole = std::max(whole, at); places_[whole].instruction->absorbed();) ++whole;
      const Instruction& instruction = *places_[at].instruction;
      instruction.for_each_read([&](Value read) { reference(read, whole).reads = true; });
      instruction.for_each_write([&](Value written) { reference(written, whole).writes = true; });
    }
  }

  std::uint32_t run() && {
    const auto ranges = live_ranges(code_, Liveness(code_));
    std::vector<std::uint32_t> spilled;
    const auto is_crowded = [&](Interval range) { return most_in(range) + kWordsForReloads > limit_; };
    for (const std::uint32_t variable : candidates(ranges)) {
      if (std::ranges::none_of(ranges[variable], is_crowded)) continue;
      for (const Interval range : ranges[variable]) occupy(range, -1);
      spilled.push_back(variable);
    }
    std::uint32_t bytes = 0;
    for (const std::uint32_t variable : std::views::reverse(spilled)) {
      const std::size_t before = insertions_.size();
      add_accesses(variable, bytes);
      if (insertions_.size() != before) bytes += kWordBytes;
    }
    insert_accesses();
    return bytes;
  }

 private:
  struct Place {
    const Instruction* instruction;
    std::uint32_t block_start;
    double frequency;
  };

  Reference& reference(Value variable, std::uint32_t instruction) {
    std::vector<Reference>& all = references_[variable.index];
    if (all.empty() || all.back().instruction != instruction) all.push_back({.instruction = instruction});
    return all.back();
  }

  std::span<std::uint32_t> pressure_in(Interval range) {
    return std::span(pressure_).subspan(range.first, range.last + 1 - range.first);
  }
  std::uint32_t most_in(Interval range) { return std::ranges::max(pressure_in(range)); }
  void occupy(Interval range, int words) {
    for (std::uint32_t& pressure : pressure_in(range)) pressure += words;
  }

  /// Those that are live where registers run short, the cheapest for the room that it makes first.
  std::vector<std::uint32_t> candidates(const std::vector<std::vector<Interval>>& ranges) const {
    std::vector<double> crowded_before{0};
    for (std::uint32_t position = 0; position < pressure_.size(); ++position) {
      const bool crowded = pressure_[position] + kWordsForReloads > limit_;
      crowded_before.push_back(crowded_before.back() + (crowded ? places_[position / 2].frequency : 0));
    }
    const LiveSet live(code_);
    std::vector<std::uint32_t> variables;
    std::vector<double> price(ranges.size());
    for (std::uint32_t variable = 1; variable < ranges.size(); ++variable) {
      double room = 0;
      for (const Interval range : ranges[variable])
        room += crowded_before[range.last + 1] - crowded_before[range.first];
      if (room == 0 || !live.takes_register(variable)) continue;
      for (const Reference& use : references_[variable]) {
        price[variable] += places_[use.instruction].frequency * (use.reads + use.writes) / room;
      }
      variables.push_back(variable);
    }
    std::ranges::stable_sort(variables, {}, [&](std::uint32_t variable) { return price[variable]; });
    return variables;
  }

  /// Whether the variable can stay in a register from just after one instruction until another, which it then does.
  bool keep(std::uint32_t from, std::uint32_t to) {
    const Interval gap{2 * from + 1, 2 * to};
    if (from < places_[to].block_start || most_in(gap) >= limit_) return false;
    occupy(gap, 1);
    return true;
  }

  void add_accesses(std::uint32_t index, std::uint32_t offset) {
    const Value variable = code_.variable(index);
    const auto add = [&](const char* row, std::uint32_t before, const Reference& use, Values results) {
      const Access access{
          .space = Space::Local, .bytes = kWordBytes, .spill = true, .offset = static_cast<int>(offset)};
      insertions_.emplace(before, Instruction{.form = &isa::form(row),
                                              .results = std::move(results),
                                              .sources = {immediate(0), immediate(0), variable},
                                              .access = access,
                                              .line = places_[use.instruction].instruction->line});
    };
    const Reference* previous = nullptr;
    std::vector<const Reference*> loads;
    for (const Reference& use : references_[index]) {
      if (use.reads && (previous == nullptr || !keep(previous->instruction, use.instruction))) loads.push_back(&use);
      previous = &use;
    }
    if (loads.empty()) return;
    for (const Reference& use : references_[index]) {
      if (use.writes) add("st", 2 * use.instruction + 1, use, {});
    }
    for (const Reference* use : loads) {
      const std::uint32_t after_previous = use == references_[index].data() ? 0 : use[-1].instruction + 1;
      const std::uint32_t earliest = std::max({places_[use->instruction].block_start, after_previous,
                                               use->instruction - std::min(use->instruction, kEarliestReload)});
      std::uint32_t at = use->instruction;
      while (at > earliest && keep(at - 1, at)) --at;
      while (at > 0 && places_[at - 1].instruction->absorbed()) --at;
      add("ld", 2 * at, *use, {variable});
    }
  }

  void insert_accesses() {
    auto next = insertions_.begin();
    std::uint32_t position = 0;
    for (Block& block : code_.blocks) {
      Block longer;
      const auto insert_at = [&](std::uint32_t wanted) {
        for (; next != insertions_.end() && next->first == wanted; ++next) longer.push_back(next->second);
      };
      for (Instruction& instruction : block) {
        insert_at(position++);
        longer.push_back(std::move(instruction));
        insert_at(position++);
      }
      block = std::move(longer);
    }
  }

  Code& code_;
  std::uint32_t limit_;
  std::vector<std::uint32_t> pressure_;
  std::vector<Place> places_;
  std::vector<std::vector<Reference>> references_;
  std::multimap<std::uint32_t, Instruction> insertions_;  ///< At 2i before instruction i, and at 2i + 1 after it.
};

}  // namespace

std::uint32_t spill_values(Code& code, std::uint32_t live_words) { return Spiller(code, live_words).run(); }

}  // namespace warpglass::simt::lower
