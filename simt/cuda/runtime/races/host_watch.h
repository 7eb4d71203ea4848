// Sees the host touch bytes that queued work still uses. Their pages are protected. A fault on one of those bytes is a
// race, and an access to any other byte of the page is let through, one instruction at a time.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "simt/cuda/runtime/races/fault_trap.h"
#include "simt/cuda/runtime/races/operation.h"
#include "simt/cuda/runtime/races/page_protection.h"

namespace warpglass::simt::cuda {

/// A process has one, which is never destroyed. Any thread may call it.
class HostWatch final : FaultListener {
 public:
  struct Watch {
    std::shared_ptr<const Operation> operation;
    const Touch* touch = nullptr;
    std::uint64_t host_offset = 0;  ///< From a byte's address on the device to that on the host.
    AddressRange own_memory;        ///< No page that holds anything outside this is protected.
    bool is_mapped_twice = false;   ///< The simulator has a mapping of its own.
    std::vector<AddressRange> pages;
    bool is_guarded = false;
  };
  struct Race {
    std::shared_ptr<const Operation> operation;
    const Touch* touch = nullptr;
    DeviceAddress address = 0;
    bool writes = false;
    std::vector<const void*> frames;
    SourceLine python_line;
  };

  /// Keeps a system call's buffer open while it lives, since a protected page would fail the call and raise no signal.
  class Loan {
   public:
    Loan(const void* buffer, std::size_t bytes);
    Loan(const Loan&) = delete;
    ~Loan();

    /// The call has read or written so many of its first bytes.
    void used(std::size_t bytes, bool writes) const;

   private:
    AddressRange range_;
    HostWatch* watch_;  // Null if the buffer cannot be protected.
  };

  HostWatch();

  void add(Watch watch);
  /// All those of the task with this number.
  void remove(std::uint64_t number);
  /// Brings the protection of pages up to date.
  void guard();
  /// Until the next `guard`, opens the pages that the simulator reaches through the host's own mapping.
  void lift();
  std::vector<Race> take_races();
  [[nodiscard]] bool has_run_out_of_steps() const { return has_run_out_of_steps_; }

 private:
  // Letting an access through takes some microseconds. Once the first figure is spent, a page is left open after the
  // second, until the next CUDA call.
  static constexpr std::uint64_t kFirstSteps = 100'000;
  static constexpr std::uint64_t kStepsForEachCall = 16;

  Verdict faulted(AddressRange access, bool writes, Instruction instruction) override;
  void stepped(std::uint64_t address, AddressRange changed) override;
  [[nodiscard]] bool may_guard(std::uint64_t address) const override;

  void count(const Watch& watch, int change);
  /// Whether it is a race. A watch is dropped after its first.
  bool check(AddressRange access, bool writes);
  void lend_until_guard(AddressRange range);

  std::mutex mutex_;
  std::multimap<std::uint64_t, Watch> watches_;  // By the task's number.
  std::vector<std::uint64_t> new_;
  PageProtection protection_;
  std::vector<AddressRange> lent_;
  std::vector<Race> races_;
  std::uint64_t steps_left_ = kFirstSteps;
  std::atomic<bool> has_run_out_of_steps_ = false;
  bool is_lifted_ = false;
  // Of the memory that has been watched and is not mapped twice.
  std::atomic<std::uint64_t> lowest_ = ~std::uint64_t{0};
  std::atomic<std::uint64_t> highest_ = 0;
};

/// Whether the program's calls of read, write and their like come to c_library.cpp. They do if it links the runtime,
/// and not if it loads it later.
bool are_system_calls_seen();

}  // namespace warpglass::simt::cuda
