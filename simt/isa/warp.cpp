// Instructions that exchange values between the lanes of a warp. The last source of each is its member mask.
#include <functional>

#include "simt/isa/table.h"

namespace warpglass::simt::isa {
namespace {

enum class Shuffle : u8 { Up, Down, Butterfly, Index };

/// Operands: value, in range; a, lane or distance, segment mask and clamp, members.
template <Shuffle kMode>
struct ShuffleBody {
  template <Simd>
  static void run(const Operation& operation, Registers& registers, LaneMask lanes) {
    const auto& slots = operation.operands;
    const Lanes& values = registers.word(slots[2]);
    const Lanes& distances = registers.word(slots[3]);
    const Lanes& bounds = registers.word(slots[4]);
    Lanes from;
    Result<bool> in_range;
    for (u32 lane = 0; lane < kWarpSize; ++lane) {
      const u32 b = distances[lane] & 31;
      const u32 segment = bounds[lane] >> 8 & 31;
      const auto limit = static_cast<s32>((lane & segment) | (bounds[lane] & 31 & ~segment));
      const std::array<u32, 4> by_mode{lane - b, lane + b, lane ^ b, (lane & segment) | (b & ~segment)};
      const auto source = static_cast<s32>(by_mode[static_cast<u8>(kMode)]);
      const bool valid = kMode == Shuffle::Up ? source >= limit : source <= limit;
      from[lane] = valid ? source : lane;
      in_range.set(lane, valid);
    }
    // An inactive lane's value is undefined; zero keeps runs repeatable.
    Lanes result;
    for (u32 lane = 0; lane < kWarpSize; ++lane) result[lane] = values[from[lane]] & -(lanes >> from[lane] & 1);
    registers.set_word(slots[0], result, lanes);
    in_range.commit(registers, &slots[1], lanes);
  }
};

template <Shuffle kMode>
void add_shuffle(Table& table, const char* name) {
  table.add_row(name, {.results = {Type::B32, Type::Pred},
                       .sources = {Type::B32, Type::B32, Type::B32, Type::B32},
                       .effect = Effect::WarpSync,
                       .variant = Variant::Shuffle,
                       .cost = {.shuffle = 1},
                       .handlers = vectorised<ShuffleBody<kMode>>()});
}

/// A row whose result, in each lane, is `Function(source, lane, the active lanes among its members)`.
template <class R, class T, class Function>
void add_collective(Table& table, const Spellings& spellings, Cost cost, Function /*function*/) {
  const Handler handler = [](const Operation& operation, Registers& registers, LaneMask lanes) {
    const auto sources = sources_of<R, T, u32>(operation, registers);
    Result<R> result{};
    for_each_lane(lanes, [&](unsigned lane) {
      result.set(lane, Function{}(std::get<0>(sources), lane, std::get<1>(sources)[lane] & lanes));
    });
    result.commit(registers, operation.operands.data(), lanes);
  };
  table.add_row(spellings, {.results = {type_of<R>()},
                            .sources = {type_of<T>(), Type::B32},
                            .effect = Effect::WarpSync,
                            .cost = cost,
                            .handlers = at_every_width(handler)});
}

template <class T, class Combine>
void add_reduction(Table& table, const Spellings& spellings, Combine /*combine*/) {
  add_collective<T, T>(table, spellings, {.shuffle = 1}, [](const Source<T>& values, unsigned self, LaneMask members) {
    T total = values[self];
    for_each_lane(members & ~kLaneBits[self], [&](unsigned lane) { total = Combine{}(total, values[lane]); });
    return total;
  });
}

template <class T>
LaneMask lanes_equal_to(const Source<T>& values, unsigned self, LaneMask members) {
  LaneMask equal = 0;
  for_each_lane(members, [&](unsigned lane) { equal |= values[lane] == values[self] ? kLaneBits[lane] : 0; });
  return equal;
}

void add_votes(Table& table) {
  using Votes = const Source<bool>&;
  add_collective<u32, bool>(table, "vote.sync.ballot.b32", kAlu,
                            [](Votes votes, unsigned, LaneMask members) { return votes.mask() & members; });
  add_collective<bool, bool>(table, "vote.sync.any.pred", kAlu,
                             [](Votes votes, unsigned, LaneMask members) { return (votes.mask() & members) != 0; });
  add_collective<bool, bool>(table, "vote.sync.all.pred", kAlu,
                             [](Votes votes, unsigned, LaneMask members) { return (~votes.mask() & members) == 0; });
  add_collective<bool, bool>(table, "vote.sync.uni.pred", kAlu, [](Votes votes, unsigned, LaneMask members) {
    return (votes.mask() & members) == 0 || (~votes.mask() & members) == 0;
  });
}

void read_active_mask(const Operation& operation, Registers& registers, LaneMask lanes) {
  Lanes mask;
  mask.fill(lanes);
  registers.set_word(operation.operands[0], mask, lanes);
}

}  // namespace

void add_warp_rows(Table& table) {
  add_shuffle<Shuffle::Up>(table, "shfl.sync.up.b32");
  add_shuffle<Shuffle::Down>(table, "shfl.sync.down.b32");
  add_shuffle<Shuffle::Butterfly>(table, "shfl.sync.bfly.b32");
  add_shuffle<Shuffle::Index>(table, "shfl.sync.idx.b32");
  add_votes(table);

  add_reduction<u32>(table, {"redux.sync.add", "us", 4}, std::plus<u32>{});
  add_reduction<u32>(table, "redux.sync.and.b32", std::bit_and<u32>{});
  add_reduction<u32>(table, "redux.sync.or.b32", std::bit_or<u32>{});
  add_reduction<u32>(table, "redux.sync.xor.b32", std::bit_xor<u32>{});
  for_types<u32, s32>([&]<class T>() {
    add_reduction<T>(table, typed<T>("redux.sync.min"), [](T a, T b) { return std::min(a, b); });
    add_reduction<T>(table, typed<T>("redux.sync.max"), [](T a, T b) { return std::max(a, b); });
  });
  for_types<u32, u64>([&]<class T>() {
    add_collective<u32, T>(
        table, {"match.any.sync", "b", sizeof(T)}, {.shuffle = 1},
        [](const Source<T>& values, unsigned self, LaneMask members) { return lanes_equal_to(values, self, members); });
    add_collective<u32, T>(table, {"match.all.sync", "b", sizeof(T)}, {.shuffle = 1},
                           [](const Source<T>& values, unsigned self, LaneMask members) {
                             return lanes_equal_to(values, self, members) == members ? members : 0;
                           });
  });

  table.add_row("bar.warp.sync", {.sources = {Type::B32},
                                  .effect = Effect::WarpSync,
                                  .variant = Variant::WarpBarrier,
                                  .cost = {.other = 1},
                                  .handlers = at_every_width([](const Operation&, Registers&, LaneMask) {})});
  table.add_row("activemask.b32", {.results = {Type::B32},
                                   .effect = Effect::ReadsLanes,
                                   .cost = kAlu,
                                   .handlers = at_every_width(read_active_mask)});
}

}  // namespace warpglass::simt::isa
