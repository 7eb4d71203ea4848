// CUPTI's activity records, laid out as its reference manual gives them. Members that stay 0 are not named.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <variant>

namespace warpglass::simt::cupti {

enum class Kind : std::uint32_t {
  Copy = 1,
  Fill = 2,
  DriverCall = 4,
  RuntimeCall = 5,
  Kernel = 10,
  Overhead = 17,
  ExternalCorrelation = 39,
};

enum class MemoryType : std::uint8_t { Pageable = 1, Pinned = 2, Device = 3 };

/// CUpti_ActivityKernel9
struct KernelActivity {
  Kind kind = Kind::Kernel;
  std::uint16_t cache_configuration = 0;
  std::uint16_t registers_per_thread = 0;
  std::uint64_t partitioned_cache = 0;
  std::uint64_t start = 0, end = 0, completed = 0;
  std::uint32_t device = 0, context = 1, stream = 0;
  std::array<std::uint32_t, 3> grid{}, block{};
  std::uint32_t static_shared_bytes = 0, dynamic_shared_bytes = 0;
  std::uint32_t local_bytes_per_thread = 0, local_bytes = 0;
  std::uint32_t correlation = 0;
  std::uint64_t grid_id = 0;
  const char* name = nullptr;
  std::array<std::byte, 96> rest{};
};

/// CUpti_ActivityMemcpy
struct CopyActivity {
  enum class Direction : std::uint8_t { ToDevice = 1, ToHost = 2, OnDevice = 8 };

  Kind kind = Kind::Copy;
  Direction direction = Direction::OnDevice;
  MemoryType from = MemoryType::Device, to = MemoryType::Device;
  std::uint8_t flags = 0;
  std::uint64_t bytes = 0, start = 0, end = 0;
  std::uint32_t device = 0, context = 1, stream = 0, correlation = 0;
  std::array<std::byte, 48> rest{};
};

/// CUpti_ActivityMemset
struct FillActivity {
  Kind kind = Kind::Fill;
  std::uint32_t value = 0;
  std::uint64_t bytes = 0, start = 0, end = 0;
  std::uint32_t device = 0, context = 1, stream = 0, correlation = 0;
  std::uint16_t flags = 0, memory = static_cast<std::uint16_t>(MemoryType::Device);
  std::array<std::byte, 44> rest{};
};

/// CUpti_ActivityAPI
struct CallActivity {
  Kind kind = Kind::RuntimeCall;
  std::uint32_t function = 0;
  std::uint64_t start = 0, end = 0;
  std::uint32_t process = 0, thread = 0, correlation = 0, result = 0;
};

/// CUpti_ActivityExternalCorrelation: the call with this number was made within that scope of the profiler's.
struct CorrelationActivity {
  Kind kind = Kind::ExternalCorrelation;
  std::uint32_t external_kind = 0;
  std::uint64_t external_id = 0;
  std::uint32_t correlation = 0, reserved = 0;
};

using Activity = std::variant<KernelActivity, CopyActivity, FillActivity, CallActivity, CorrelationActivity>;

}  // namespace warpglass::simt::cupti
