#include "simt/cuda/runtime/races/host_watch.h"

#include <pthread.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "simt/base/page_table.h"
#include "simt/cuda/runtime/call_sites.h"
#include "simt/cuda/runtime/labels/python_stack.h"

namespace warpglass::simt::cuda {
namespace {

using Counts = PageProtection::Counts;

// Linux allows a process only so many ranges with a protection of their own.
constexpr std::size_t kMostRanges = 1024;

std::atomic<HostWatch*> the_watch = nullptr;

AddressRange whole_pages_in(AddressRange range) {
  return {round_up<std::uint64_t>(range.begin, host_page_bytes()), range.end / host_page_bytes() * host_page_bytes()};
}

std::vector<AddressRange> pages_of(const HostWatch::Watch& watch) {
  const std::uint64_t page = host_page_bytes();
  // A system call that is not seen must find open every page on which it has any right.
  const bool takes_shared_pages = are_system_calls_seen();
  const std::uint64_t own_end = watch.is_mapped_twice ? round_up(watch.own_memory.end, page) : watch.own_memory.end;
  const AddressRange own = whole_pages_in({watch.own_memory.begin, own_end});
  std::vector<AddressRange> pages;
  for (AddressRange range : watch.touch->bytes.ranges(takes_shared_pages && watch.host_offset == 0 ? page : 1)) {
    range = {range.begin + watch.host_offset, range.end + watch.host_offset};
    if (range.end == watch.own_memory.end) range.end = own_end;
    range =
        takes_shared_pages ? AddressRange{range.begin / page * page, round_up(range.end, page)} : whole_pages_in(range);
    range = {std::max({range.begin, own.begin, pages.empty() ? 0 : pages.back().end}), std::min(range.end, own.end)};
    if (range.begin < range.end) pages.push_back(range);
  }
  if (pages.size() > kMostRanges && takes_shared_pages) return {{pages.front().begin, pages.back().end}};
  pages.resize(std::min(pages.size(), kMostRanges));
  return pages;
}

}  // namespace

HostWatch::HostWatch() {
  the_watch = this;
  ::pthread_atfork([] { the_watch.load()->mutex_.lock(); }, [] { the_watch.load()->mutex_.unlock(); },
                   [] {
                     HostWatch& watch = *the_watch;
                     watch.watches_.clear();
                     watch.protection_.clear();
                     watch.mutex_.unlock();
                   });
}

void HostWatch::add(Watch watch) {
  const std::scoped_lock lock(mutex_);
  if (!watch.is_mapped_twice) {
    lowest_ = std::min<std::uint64_t>(lowest_, watch.own_memory.begin);
    highest_ = std::max<std::uint64_t>(highest_, watch.own_memory.end);
  }
  new_.push_back(watch.operation->position.number);
  watches_.emplace(new_.back(), std::move(watch));
}

void HostWatch::count(const Watch& watch, int change) {
  for (const AddressRange& pages : watch.pages)
    protection_.count(pages, watch.touch->writes ? &Counts::writers : &Counts::readers, change);
}

void HostWatch::remove(std::uint64_t number) {
  const std::scoped_lock lock(mutex_);
  const auto [first, end] = watches_.equal_range(number);
  std::for_each(first, end, [&](const auto& entry) { count(entry.second, -1); });
  watches_.erase(first, end);
}

void HostWatch::guard() {
  const std::scoped_lock lock(mutex_);
  for (const std::uint64_t number : std::exchange(new_, {})) {
    for (auto [entry, end] = watches_.equal_range(number); entry != end; ++entry) {
      Watch& watch = entry->second;
      if (std::exchange(watch.is_guarded, true)) continue;
      trap_faults(*this);
      watch.pages = pages_of(watch);
      count(watch, 1);
    }
  }
  for (const AddressRange& range : std::exchange(lent_, {})) protection_.count(range, &Counts::loans, -1);
  protection_.apply();
  is_lifted_ = false;
  steps_left_ = std::max(steps_left_, kStepsForEachCall);
}

void HostWatch::lend_until_guard(AddressRange range) {
  protection_.count(lent_.emplace_back(range), &Counts::loans, 1);
}

void HostWatch::lift() {
  if (highest_ == 0) return;
  const std::scoped_lock lock(mutex_);
  if (std::exchange(is_lifted_, true)) return;
  AddressSet::Builder all;
  for (const auto& [number, watch] : watches_) {
    for (const AddressRange& pages : watch.pages) {
      if (!watch.is_mapped_twice) all.add(pages.begin, pages.end);
    }
  }
  for (const AddressRange& pages : all.build().ranges()) lend_until_guard(pages);
  protection_.apply();
}

std::vector<HostWatch::Race> HostWatch::take_races() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(races_, {});
}

bool HostWatch::may_guard(std::uint64_t address) const {
  return DeviceMemory::is_in_address_space(address) || (address >= lowest_ && address < highest_);
}

bool HostWatch::check(AddressRange access, bool writes) {
  const std::size_t before = races_.size();
  for (auto entry = watches_.end(); entry != watches_.begin();) {
    const Watch& watch = (--entry)->second;
    if (access.end <= watch.own_memory.begin || access.begin >= watch.own_memory.end) continue;
    const auto address =
        watch.touch->bytes.first_in({access.begin - watch.host_offset, access.end - watch.host_offset});
    if (!address || (!writes && !watch.touch->writes)) continue;
    // Waiting for the latest is the cure for all that came before it in its stream.
    if (races_.size() == before)
      races_.push_back({watch.operation, watch.touch, *address, writes, call_stack(), python_line()});
    count(watch, -1);
    entry = watches_.erase(entry);
  }
  return races_.size() != before;
}

FaultListener::Verdict HostWatch::faulted(AddressRange access, bool writes, Instruction instruction) {
  const std::scoped_lock lock(mutex_);
  if (!protection_.knows(access.begin)) return Verdict::NotOurs;
  const AddressRange page{access.begin, access.begin + 1};
  Verdict verdict = Verdict::Retry;
  if (check(access, writes)) {
    // Another watch may still cover the page, and then the access faults again.
  } else if (instruction == Instruction::Lock) {
    protection_.count(page, &Counts::loans, 1);
  } else if (instruction == Instruction::Unsteppable || steps_left_ == 0) {
    if (steps_left_ == 0) has_run_out_of_steps_ = true;
    lend_until_guard(page);
  } else {
    --steps_left_;
    protection_.count(page, &Counts::loans, 1);
    verdict = Verdict::Step;
  }
  protection_.apply();
  return verdict;
}

void HostWatch::stepped(std::uint64_t address, AddressRange changed) {
  const std::scoped_lock lock(mutex_);
  if (changed.begin != changed.end) check(changed, true);
  protection_.count({address, address + 1}, &Counts::loans, -1);
  protection_.apply();
}

HostWatch::Loan::Loan(const void* buffer, std::size_t bytes)
    : range_{reinterpret_cast<std::uintptr_t>(buffer), reinterpret_cast<std::uintptr_t>(buffer) + bytes},
      watch_(the_watch) {
  constexpr std::size_t kMostBytes = std::size_t{1} << 36;  // A program may ask for more than its buffer holds.
  if (watch_ == nullptr || bytes == 0 || !watch_->may_guard(range_.begin)) {
    watch_ = nullptr;
    return;
  }
  range_.end = range_.begin + std::min(bytes, kMostBytes);
  const std::scoped_lock lock(watch_->mutex_);
  watch_->protection_.count(range_, &Counts::loans, 1);
  watch_->protection_.apply();
}

void HostWatch::Loan::used(std::size_t bytes, bool writes) const {
  if (watch_ == nullptr || bytes == 0) return;
  const std::scoped_lock lock(watch_->mutex_);
  watch_->check({range_.begin, std::min(range_.end, range_.begin + bytes)}, writes);
}

HostWatch::Loan::~Loan() {
  if (watch_ == nullptr) return;
  const int error = errno;
  const std::scoped_lock lock(watch_->mutex_);
  watch_->protection_.count(range_, &Counts::loans, -1);
  watch_->protection_.apply();
  errno = error;
}

}  // namespace warpglass::simt::cuda
