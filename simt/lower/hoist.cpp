// A list scheduler: the instruction with the longest chain behind it goes first, as long as registers allow.
// A load never passes a barrier, fence, atomic, volatile access, exit, or a store that may alias it.
#include <algorithm>
#include <span>

#include "simt/lower/liveness.h"
#include "simt/lower/passes.h"

namespace warpglass::simt::lower {
namespace {

using isa::Effect;

constexpr std::size_t kLongestRegion = 1024;
constexpr std::size_t kFarthestHoist = 256;

/// Rough figures that only rank instructions. The timing model uses the device's own.
std::uint32_t planning_latency(const Instruction& instruction) {
  if (instruction.effect() == Effect::Load) return has_32_bit_addresses(instruction.access.space) ? 24 : 300;
  const isa::Cost& cost = instruction.form->cost;
  return 4 * cost.instructions() + 4 * cost.fp64 + 20 * (cost.sfu + cost.shuffle + cost.tensor);
}

bool is_pure(const Instruction& instruction) {
  return instruction.effect() == Effect::None || instruction.effect() == Effect::Special;
}

/// Nothing is moved across these.
bool is_boundary(const Instruction& instruction) {
  const auto fixed = [](Value value) { return value.kind == Value::Kind::Fixed; };
  const bool movable =
      is_pure(instruction) || instruction.accesses_memory() || instruction.effect() == Effect::WarpSync;
  return !movable || std::ranges::any_of(instruction.results, fixed) || std::ranges::any_of(instruction.sources, fixed);
}

/// These wait for the whole warp, but only work on registers.
bool is_matrix_operation(const Instruction& instruction) {
  return instruction.form->cost.tensor != 0 || instruction.is("movmatrix") ||
         instruction.form->name.starts_with("ldmatrix");
}

/// For two instructions with effects.
bool must_keep_order(const Instruction& a, const Instruction& b) {
  if (!a.accesses_memory() || !b.accesses_memory() || a.access.ordered || b.access.ordered) return true;
  if (a.effect() == Effect::Load && b.effect() == Effect::Load) return false;
  if (a.access.read_only || b.access.read_only) return false;
  return a.access.space == b.access.space || a.access.space == Space::Generic || b.access.space == Space::Generic;
}

struct Node {
  struct Edge {
    std::size_t to;
    std::uint32_t latency;
  };
  std::vector<Edge> followers;
  std::uint32_t waiting_for = 0;
  std::uint32_t height = 0;  ///< Cycles from its issue to the end of its longest chain.
  std::uint32_t earliest = 0;
  bool placed = false;
};

std::vector<Node> dependence_graph(std::span<const Instruction> region) {
  struct Uses {
    std::optional<std::size_t> writer;
    std::vector<std::size_t> readers;
  };
  std::vector<Node> nodes(region.size());
  std::map<std::uint32_t, Uses> uses;
  std::vector<std::size_t> with_effects;
  for (std::size_t index = 0; index < region.size(); ++index) {
    const auto after = [&](std::size_t earlier, std::uint32_t latency) {
      if (earlier == index) return;
      nodes[earlier].followers.push_back({index, latency});
      ++nodes[index].waiting_for;
    };
    region[index].for_each_read([&](Value read) {
      Uses& use = uses[read.index];
      if (use.writer) after(*use.writer, planning_latency(region[*use.writer]));
      use.readers.push_back(index);
    });
    region[index].for_each_write([&](Value written) {
      Uses& use = uses[written.index];
      if (use.writer) after(*use.writer, 1);
      for (const std::size_t reader : use.readers) after(reader, 1);
      use = {.writer = index};
    });
    if (is_pure(region[index]) || is_matrix_operation(region[index])) continue;
    for (const std::size_t earlier : with_effects) {
      if (must_keep_order(region[earlier], region[index])) after(earlier, 1);
    }
    with_effects.push_back(index);
  }
  for (std::size_t index = region.size(); index-- > 0;) {
    nodes[index].height = planning_latency(region[index]);
    for (const Node::Edge& edge : nodes[index].followers) {
      nodes[index].height = std::max(nodes[index].height, edge.latency + nodes[edge.to].height);
    }
  }
  return nodes;
}

/// How many more registers are live between where each instruction would go and where it stands.
std::vector<std::uint32_t> growth_when_hoisted(std::span<const Instruction> region,
                                               std::span<const std::uint32_t> live) {
  std::map<Value, unsigned> reads;
  for (const Instruction& instruction : region) instruction.for_each_read([&](Value read) { ++reads[read]; });
  std::vector<std::uint32_t> growth;
  for (const Instruction& instruction : region) {
    const auto is_word = [](Value value) { return value.kind == Value::Kind::Register; };
    const int born = static_cast<int>(std::ranges::count_if(instruction.results, [&](Value result) {
      return is_word(result) && std::ranges::count(instruction.sources, result) == 0;
    }));
    // A source that dies here is freed early only if the instruction cannot pass another of its readers.
    const int dying = born + static_cast<int>(live[growth.size()]) - static_cast<int>(live[growth.size() + 1]);
    const int own = static_cast<int>(std::ranges::count_if(
        instruction.sources, [&](Value source) { return is_word(source) && reads[source] == 1; }));
    growth.push_back(std::max(0, born - std::clamp(dying, 0, own)));
  }
  return growth;
}

/// `live[i]` is the number of registers live before instruction i, and has one more entry for the end.
void schedule(std::span<Instruction> region, std::vector<std::uint32_t> live, std::uint32_t budget) {
  std::vector<Node> nodes = dependence_graph(region);
  const std::vector<std::uint32_t> growth = growth_when_hoisted(region, live);
  Block ordered;
  std::uint32_t now = 0;
  for (std::size_t first = 0; first < region.size();) {
    std::size_t best = first;
    const auto rank = [&](std::size_t index) {
      return std::pair(std::max(nodes[index].earliest, now), ~nodes[index].height);
    };
    std::uint32_t most_live = 0;
    for (std::size_t index = first + 1; index < std::min(region.size(), first + kFarthestHoist); ++index) {
      most_live = std::max(most_live, live[index]);
      const bool fits = growth[index] == 0 || most_live + growth[index] <= budget;
      if (!nodes[index].placed && nodes[index].waiting_for == 0 && fits && rank(index) < rank(best)) best = index;
    }
    for (std::size_t index = first + 1; index <= best; ++index) live[index] += growth[best];
    now = std::max(now, nodes[best].earliest);
    for (const Node::Edge& edge : nodes[best].followers) {
      nodes[edge.to].earliest = std::max(nodes[edge.to].earliest, now + edge.latency);
      --nodes[edge.to].waiting_for;
    }
    now += 2;
    nodes[best].placed = true;
    ordered.push_back(std::move(region[best]));
    while (first < region.size() && nodes[first].placed) ++first;
  }
  std::ranges::move(ordered, region.begin());
}

}  // namespace

void hoist_loads(Code& code, std::uint32_t live_words) {
  const Liveness liveness(code);
  LiveSet live(code);
  for (BlockId id = 0; id < code.blocks.size(); ++id) {
    Block& block = code.blocks[id];
    std::vector<std::uint32_t> live_before(block.size() + 1);
    live.reset(liveness.out[id]);
    live_before.back() = live.words();
    for (std::size_t index = block.size(); index-- > 0;) {
      live.step_back(block[index]);
      live_before[index] = live.words();
    }
    for (std::size_t first = 0; first < block.size();) {
      std::size_t length = 0;
      while (first + length < block.size() && length < kLongestRegion && !is_boundary(block[first + length])) ++length;
      const auto counts = std::span(live_before).subspan(first, length + 1);
      if (length > 1) schedule(std::span(block).subspan(first, length), {counts.begin(), counts.end()}, live_words);
      first += std::max<std::size_t>(length, 1);
    }
  }
}

}  // namespace warpglass::simt::lower
