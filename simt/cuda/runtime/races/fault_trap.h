// Catches the program's accesses to protected pages, and can run the faulting instruction alone.
#pragma once

#include <cstdint>

#include "simt/gpu/address_set.h"

namespace warpglass::simt::cuda {

/// Is called in a signal handler, on the thread that faulted.
class FaultListener {
 public:
  enum class Verdict : std::uint8_t { NotOurs, Retry, Step };
  enum class Instruction : std::uint8_t {
    Plain,
    Unsteppable,  ///< Such as memcpy's `rep movsb`, which would be slow.
    Lock,         ///< The C library takes a lock or a semaphore here, and Linux may have to read it at any time.
  };

  virtual ~FaultListener() = default;

  /// Quick, and takes no lock.
  [[nodiscard]] virtual bool may_guard(std::uint64_t address) const = 0;
  /// `access` may be only its first byte.
  virtual Verdict faulted(AddressRange access, bool writes, Instruction instruction) = 0;
  /// After Verdict::Step for this address. The instruction has changed the bytes in `changed`.
  virtual void stepped(std::uint64_t address, AddressRange changed) = 0;
};

/// Puts its handlers before the program's own, which get all other faults.
void trap_faults(FaultListener& listener);
/// Does so again, if it has before.
void keep_trapping_faults();

}  // namespace warpglass::simt::cuda
