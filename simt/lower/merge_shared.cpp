// Only loads that together cover the whole of an aligned wide load are merged, so it reads no byte that they did not.
// They must come from one line, which keeps a fault or a race on the line that caused it.
#include <algorithm>
#include <map>
#include <tuple>

#include "simt/lower/alignment.h"
#include "simt/lower/passes.h"

namespace warpglass::simt::lower {
namespace {

using isa::Effect;

/// Positions in the block, by offset, of loads from one base with nothing between them that could change their values.
using LoadGroup = std::map<std::int64_t, std::size_t>;

bool is_mergeable(const Instruction& instruction) {
  const Access& access = instruction.access;
  return instruction.effect() == Effect::Load && access.space == Space::Shared && !access.ordered &&
         !instruction.guarded() && (access.bytes == 4 || access.bytes == 8) &&
         instruction.sources[0].kind != Value::Kind::Fixed;
}

bool may_change_shared(const Instruction& instruction) {
  const Effect effect = instruction.effect();
  if (effect == Effect::None || effect == Effect::Special) return false;
  if (!instruction.accesses_memory() || instruction.access.ordered) return true;
  return effect != Effect::Load &&
         (instruction.access.space == Space::Shared || instruction.access.space == Space::Generic);
}

std::vector<LoadGroup> find_groups(const Block& block) {
  std::map<std::tuple<Value, std::size_t, std::uint32_t>, LoadGroup> open;  // By base, its last write, and line.
  std::map<Value, std::size_t> last_write;
  std::vector<LoadGroup> groups;
  const auto close_all = [&] {
    for (auto& [key, group] : open) groups.push_back(std::move(group));
    open.clear();
  };
  for (std::size_t position = 0; position < block.size(); ++position) {
    const Instruction& instruction = block[position];
    if (is_mergeable(instruction)) {
      const Value base = instruction.sources[0];
      open[{base, last_write[base], instruction.line}].try_emplace(instruction.access.offset, position);
    } else if (may_change_shared(instruction)) {
      close_all();
    }
    instruction.for_each_write([&](Value written) { last_write[written] = position + 1; });
  }
  close_all();
  return groups;
}

/// The loads that exactly cover `bytes` from `offset`, or none.
std::vector<std::size_t> covering(const LoadGroup& group, const Block& block, std::int64_t offset, unsigned bytes) {
  std::vector<std::size_t> parts;
  const std::int64_t end = offset + bytes;
  while (offset < end) {
    const auto part = group.find(offset);
    if (part == group.end() || !is_mergeable(block[part->second])) return {};
    parts.push_back(part->second);
    offset += block[part->second].access.bytes;
  }
  return offset == end ? parts : std::vector<std::size_t>{};
}

void merge_in_block(Block& block, Code& code, const Alignment& alignment) {
  std::multimap<std::size_t, Instruction> insertions;  // Before these positions.
  for (const LoadGroup& group : find_groups(block)) {
    const LowBits base = alignment.of(block[group.begin()->second].sources[0]);
    for (const unsigned bytes : {16U, 8U}) {
      for (const auto& [offset, position] : group) {
        if ((1U << base.count) < bytes || (base.bits + offset) % bytes != 0) continue;
        const std::vector<std::size_t> parts = covering(group, block, offset, bytes);
        if (parts.size() < 2) continue;
        Instruction wide = block[position];
        wide.access.bytes = bytes;
        for (const std::size_t part : parts)
          wide.access.merged_from = std::max(wide.access.merged_from, block[part].access.bytes);
        wide.results.clear();
        while (wide.results.size() * kWordBytes < bytes) wide.results.push_back(code.new_register());
        insertions.emplace(std::ranges::min(parts), wide);
        // Each load becomes copies from the wide one, which folding then removes.
        auto word = wide.results.begin();
        for (const std::size_t part : parts) {
          Instruction& load = block[part];
          if (load.results.size() == 2) insertions.emplace(part, make_move(load.results[0], *word++, load));
          load = make_move(load.results.back(), *word++, load);
        }
      }
    }
  }
  Block merged;
  auto next = insertions.begin();
  for (std::size_t position = 0; position < block.size(); ++position) {
    for (; next != insertions.end() && next->first == position; ++next) merged.push_back(next->second);
    merged.push_back(std::move(block[position]));
  }
  block = std::move(merged);
}

}  // namespace

void merge_shared_loads(Code& code) {
  const Alignment alignment(code);
  for (Block& block : code.blocks) merge_in_block(block, code, alignment);
}

}  // namespace warpglass::simt::lower
