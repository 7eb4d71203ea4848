// The walk over the cells, which is all that an access with no race needs. The rest is in race_reports.cpp.
#include "simt/instruments/check/races.h"

#include <algorithm>

namespace warpglass::simt::check {
namespace {

constexpr unsigned part_bytes(unsigned bytes) {
  return bytes == kLineBytes ? kSectorBytes : bytes == kSectorBytes ? kWordBytes : 1;
}

/// Orders pairs of threads by how much it takes to synchronize them.
unsigned separation(Stamp a, Stamp b) { return a.block != b.block ? 2 : a.warp() != b.warp() ? 1 : 0; }

}  // namespace

RaceCheck::RaceCheck(LaunchState& launch, const BlockOrder& order, Stamp stamp)
    : launch_(launch), order_(order), site_(launch.sites[stamp.pc]), stamp_(stamp) {
  stamp_.is_atomic = site_.action == Action::Atomic;
}

/// Whether that holds for each element of a cell.
inline bool RaceCheck::precedes(Stamp earlier, Stamp own) const {
  if (is_stale(earlier)) return true;
  if (earlier.block == own.block && earlier.thread == own.thread && launch_.sites[earlier.pc].shift == site_.shift) {
    return true;
  }
  return order_.precedes_warp(earlier, own.warp());
}

template <Action kAction>
inline bool RaceCheck::is_quiet(const Cell& cell, Stamp own) const {
  const auto is_clear = [&](Stamp other) {
    return (kAction != Action::Write && other.is_atomic == (kAction == Action::Atomic)) || precedes(other, own);
  };
  return precedes(cell.write, own) && is_clear(cell.others[0]) && is_clear(cell.others[1]);
}

bool RaceCheck::is_one_element(const Cell& cell, unsigned bytes) const {
  const auto is_one = [&](Stamp stamp) { return is_stale(stamp) || bytes <= 1U << launch_.sites[stamp.pc].shift; };
  return is_one(stamp_) && is_one(cell.write) && std::ranges::all_of(cell.others, is_one);
}

template <Action kAction>
inline void RaceCheck::record(Cell& cell, Stamp own) const {
  auto& [first, second] = cell.others;
  if constexpr (kAction == Action::Write) {
    cell = {.write = own, .kept = kept_};
  } else if constexpr (kAction == Action::Atomic) {
    second = own;
  } else {
    if (precedes(first, own)) {
      first = own;
      return;
    }
    // Of the readers that nothing orders, the two furthest apart are kept: any writer is then far from one of them.
    const bool is_further = separation(first, own) > separation(first, second);
    if (is_stale(second) || (!second.is_atomic && (is_further || precedes(second, own)))) second = own;
  }
}

template <unsigned kBytes>
bool RaceCheck::split(Cell& cell) {
  constexpr unsigned kPartBytes = part_bytes(kBytes);
  Cell* parts = (in_shared_ ? launch_.shared_cells : launch_.global.pool).take(kBytes / kPartBytes);
  if (parts == nullptr) return false;
  for (unsigned offset = 0; offset < kBytes; offset += kPartBytes) {
    Cell& part = parts[offset / kPartBytes] = cell;
    for (Stamp* stamp : {&part.write, &part.others.front(), &part.others.back()}) {
      if (stamp->block != 0) stamp->thread += offset >> launch_.sites[stamp->pc].shift;
    }
  }
  cell.parts = parts;
  return true;
}

template <Action kAction, unsigned kBytes>
inline void RaceCheck::visit(Cell& cell, std::uint64_t address) {
  if (cell.parts == nullptr && address >= begin_ && address + kBytes <= end_) {
    Stamp own = stamp_;
    own.thread = first_thread_ + ((address - begin_) >> site_.shift);
    if (is_quiet<kAction>(cell, own)) [[likely]]
      return record<kAction>(cell, own);
    if (is_one_element(cell, kBytes)) {
      if (kAction == Action::Write) return resolve_write(cell, own, address);
      resolve_other(cell, own, address);
      return record<kAction>(cell, own);
    }
  }
  if constexpr (kBytes > 1) {
    if (cell.parts == nullptr && !split<kBytes>(cell)) return report_unchecked();
    constexpr unsigned kPartBytes = part_bytes(kBytes);
    const unsigned end = std::min<std::uint64_t>(end_ - address, kBytes);
    for (unsigned part = (std::max(begin_, address) - address) / kPartBytes; part * kPartBytes < end; ++part) {
      visit<kAction, kPartBytes>(cell.parts[part], address + part * kPartBytes);
    }
  }
}

template <Action kAction, class CellOf>
void RaceCheck::visit_runs(const Shape& shape, std::uint64_t address, CellOf cell_of) {
  for (const LaneRun run : shape.runs()) {
    begin_ = address + run.offset;
    end_ = begin_ + run.bytes;
    first_thread_ = stamp_.thread + run.lane;
    for (std::uint64_t line = begin_ / kLineBytes; line * kLineBytes < end_; ++line) {
      if (Cell* cell = cell_of(line)) visit<kAction, kLineBytes>(*cell, line * kLineBytes);
    }
  }
}

template <class CellOf>
void RaceCheck::visit_lines(const Shape& shape, std::uint64_t address, CellOf cell_of) {
  switch (site_.action) {
    case Action::Read: return visit_runs<Action::Read>(shape, address, cell_of);
    case Action::Write: return visit_runs<Action::Write>(shape, address, cell_of);
    case Action::Atomic: return visit_runs<Action::Atomic>(shape, address, cell_of);
  }
}

void RaceCheck::in_shared(std::span<Cell> lines, const Shape& shape, std::uint32_t offset) {
  in_shared_ = true;
  visit_lines(shape, offset, [&](std::uint64_t line) { return &lines[line]; });
}

void RaceCheck::in_global(const Shape& shape, DeviceAddress address) {
  // Only a replay spends cells on what the kernel declares read-only.
  const bool create = launch_.replay != Replay::None || !launch_.program.ops[stamp_.pc].access.read_only;
  visit_lines(shape, address, [&](std::uint64_t line) {
    Cell* cell = launch_.global.cell(line, create);
    if (cell == nullptr && create) report_unchecked();
    return cell;
  });
}

}  // namespace warpglass::simt::check
