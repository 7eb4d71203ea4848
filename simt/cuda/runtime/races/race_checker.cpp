#include "simt/cuda/runtime/races/race_checker.h"

#include <algorithm>
#include <iterator>
#include <ranges>
#include <utility>

#include "simt/cuda/handover.h"
#include "simt/cuda/runtime/registry.h"
#include "simt/cuda/runtime/runtime.h"

namespace warpglass::simt::cuda {
namespace {

// Past these, the oldest are forgotten.
constexpr std::size_t kMostPending = 1024;
constexpr std::uint64_t kMostWeight = 256 << 20;
// So many of the latest are looked at again, to be replaced by a repeat or to have their touches found.
constexpr std::size_t kRecent = 64;

std::uint64_t weight_of(const Operation& operation) {
  std::uint64_t weight = 0;
  for (const Touch& touch : operation.touches) weight += touch.bytes.weight();
  return weight;
}

std::optional<std::uint64_t> first_conflict(const Touch& one, const Touch& other) {
  if (one.shared_with_host != other.shared_with_host || (!one.writes && !other.writes)) return std::nullopt;
  return one.bytes.first_in(other.bytes);
}

/// Whether one of them polls a flag that the other sets. It is then taken to have waited for all of the other's work.
bool meet_at_flag(const Operation& one, const Operation& other) {
  const auto polls_write = [](const Operation& reader, const Operation& writer) {
    return std::ranges::any_of(reader.touches, [&](const Touch& read) {
      return (read.polls || (reader.was_set_aside && read.scope != Scope::Plain)) &&
             std::ranges::any_of(writer.touches,
                                 [&](const Touch& write) { return write.writes && first_conflict(read, write); });
    });
  };
  return polls_write(one, other) || polls_write(other, one);
}

/// The host's memory around an allocation that holds nothing else.
AddressRange own_memory_of(const Allocation& allocation) {
  const DeviceAddress host = address_of(allocation.host);
  if (allocation.host != allocation.data) return {host, host + allocation.bytes};
  const auto section = registry().managed_sections.upper_bound(allocation.host);
  if (allocation.kind == MemoryKind::Registered || section == registry().managed_sections.begin())
    return {host, host + allocation.bytes};
  return {address_of(std::prev(section)->first), address_of(std::prev(section)->second)};
}

}  // namespace

bool RaceChecker::is_on() const { return runtime_.options.device.checks == Checks::All; }

bool RaceChecker::wants_device_touches(const Work& work, const Channel& channel) const {
  return is_on() && (is_concurrent_ || (!work.find_touches && channel.kind != Channel::Kind::Legacy));
}

void RaceChecker::expect_concurrency() {
  if (std::exchange(is_concurrent_, true)) return;
  for (auto& operation : pending_ | std::views::reverse | std::views::take(kRecent)) {
    if (!operation->find_touches) continue;
    // The host's watch holds the old one, which must not change under it.
    Operation whole = *operation;
    std::ranges::move(std::exchange(whole.find_touches, {})(runtime_), std::back_inserter(whole.touches));
    weight_ += weight_of(whole) - weight_of(*operation);
    operation = std::make_shared<Operation>(std::move(whole));
  }
}

template <class Predicate>
void RaceChecker::forget_if(Predicate is_forgotten) {
  std::erase_if(pending_, [&](const std::shared_ptr<Operation>& operation) {
    if (!is_forgotten(*operation)) return false;
    weight_ -= weight_of(*operation);
    host_.remove(operation->position.number);
    return true;
  });
}

void RaceChecker::check(Operation& later) {
  for (const auto& earlier : pending_) {
    if (!later.clock.covers(earlier->position) && meet_at_flag(*earlier, later)) later.clock.join(earlier->clock);
  }
  for (const auto& earlier : pending_) {
    if (later.clock.covers(earlier->position)) continue;
    for (const Touch& first : earlier->touches) {
      for (const Touch& second : later.touches) {
        if (first.scope != Scope::Plain && second.scope != Scope::Plain) continue;
        if (const auto address = first_conflict(first, second))
          runtime_.report(race_between_streams({*earlier, first}, {later, second}, runtime_.gpu.memory(), *address));
      }
    }
  }
}

void RaceChecker::add(Task& task) {
  std::vector<Touch> touches = std::exchange(task.touches, {});
  const bool is_partial = task.work.find_touches && !task.work.may_wait && !is_concurrent_;
  if (!is_on() || (touches.empty() && !is_partial)) return;
  const auto operation = std::make_shared<Operation>(Operation{task.work.kind, task.work.name, task.work.caller,
                                                               task.channel, task.position(), task.clock,
                                                               std::move(touches), task.set_aside_at.has_value()});
  if (is_partial) operation->find_touches = task.work.find_touches;
  if (is_concurrent_) check(*operation);
  task.clock = operation->clock;

  // Whatever races with a task races with a repeat that follows it, too.
  const auto recent = pending_ | std::views::reverse | std::views::take(is_partial ? 0 : kRecent);
  const auto repeated = std::ranges::find_if(recent, [&](const auto& earlier) {
    return !earlier->find_touches && task.clock.covers(earlier->position) && earlier->touches == operation->touches;
  });
  if (repeated != recent.end()) forget_if([old = repeated->get()](const Operation& each) { return &each == old; });
  pending_.push_back(operation);
  weight_ += weight_of(*operation);
  while (pending_.size() > kMostPending || (weight_ > kMostWeight && pending_.size() > 1)) {
    weight_ -= weight_of(*pending_.front());
    host_.remove(pending_.front()->position.number);
    pending_.pop_front();
  }
  // The host may have been handing data to a kernel that waited for it.
  if (!task.set_aside_at) watch(operation);
}

void RaceChecker::watch(const std::shared_ptr<Operation>& operation) {
  for (const Touch& touch : operation->touches) {
    const Allocation* allocation = runtime_.gpu.memory().find(touch.shared_with_host);
    if (allocation == nullptr || touch.scope == Scope::System) continue;
    host_.add({.operation = operation,
               .touch = &touch,
               .host_offset = address_of(allocation->host).value - allocation->address.value,
               .own_memory = own_memory_of(*allocation),
               .is_mapped_twice = allocation->host != allocation->data});
  }
}

void RaceChecker::retire(const VectorClock& clock) {
  forget_if([&](const Operation& operation) { return clock.covers(operation.position); });
}

void RaceChecker::note_hint(const VectorClock& clock) {
  for (const auto& operation : pending_) {
    if (clock.covers(operation->position) && !std::exchange(operation->may_be_known_to_host, true))
      host_.remove(operation->position.number);
  }
}

void RaceChecker::check_free(const Allocation& allocation) {
  expect_concurrency();
  for (const auto& operation : pending_) {
    for (const Touch& touch : operation->touches) {
      if (operation->kind == Work::Kind::Allocate || operation->may_be_known_to_host) continue;
      if (const auto address = touch.bytes.first_in({allocation.address, allocation.address + allocation.bytes}))
        runtime_.report(
            race_with_host({*operation, touch}, runtime_.caller(), "frees", runtime_.gpu.memory(), *address));
    }
  }
}

void RaceChecker::report_host_races() {
  if (host_.has_run_out_of_steps() && !std::exchange(has_told_of_steps_, true)) {
    tell(
        "warpglass: note: the host often uses a page beside bytes that queued work uses, which is slow to check. From "
        "here on, races on such pages may be missed.\n");
  }
  for (const HostWatch::Race& race : host_.take_races()) {
    const SourceLine line = race.python_line.line != 0 ? race.python_line : program_line_among(race.frames);
    runtime_.report(race_with_host({*race.operation, *race.touch}, line, race.writes ? "writes" : "reads",
                                   runtime_.gpu.memory(), race.address));
  }
}

}  // namespace warpglass::simt::cuda
