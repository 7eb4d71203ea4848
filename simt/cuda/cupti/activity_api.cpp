// The functions of CUPTI that Kineto, the library behind torch.profiler, calls.

#include <algorithm>
#include <cmath>
#include <cstring>
#include <span>

#include "simt/cuda/cupti/activity_log.h"
#include "simt/cuda/runtime/labels/torch_abi.h"

namespace warpglass::simt::cupti {
namespace {

enum class Result : int { Success = 0, InvalidParameter = 1, NoMoreRecords = 12, QueueEmpty = 18, NotSupported = 27 };

using RequestBuffer = void(std::byte** buffer, std::size_t* bytes, std::size_t* most_records);
using CompleteBuffer = void(void* context, std::uint32_t stream, std::byte* buffer, std::size_t bytes,
                            std::size_t used);

/// In a buffer every record takes as much room as the largest, so the next is found without knowing its kind.
constexpr std::size_t kRecordBytes = sizeof(KernelActivity);

/// Turns real time into the ticks of the profiler's own clock, if it has given one.
class ProfilerClock {
 public:
  void use(std::uint64_t (*read)()) {
    read_ = read;
    first_ns_ = real_time();
    first_tick_ = read();
  }

  /// Before records are converted.
  void calibrate() {
    if (read_ == nullptr) return;
    ticks_per_ns_ = static_cast<double>(read_() - first_tick_) / static_cast<double>(real_time() - first_ns_);
    ticks_per_simulated_ns_ = ticks_per_ns_;
    // Kineto has a rate of its own for turning ticks back. With that one, durations come out exact.
    using Converter = std::function<std::int64_t(std::uint64_t)>;
    if (auto* kinetos = cuda::torch_abi::find<Converter&()>("libtorch_cpu.so", "_ZN9libkineto18get_time_converterEv")) {
      constexpr std::uint64_t kTicks = 1'000'000'000;
      const std::uint64_t now = read_();
      const std::int64_t ns = kinetos()(now + kTicks) - kinetos()(now);
      if (ns > 0) ticks_per_simulated_ns_ = kTicks / static_cast<double>(ns);
    }
  }

  template <class Record>
  void convert(Record& record) const {
    if constexpr (requires { record.start; }) {
      if (read_ == nullptr) return;
      const double rate = std::is_same_v<Record, CallActivity> ? ticks_per_ns_ : ticks_per_simulated_ns_;
      const auto duration = static_cast<double>(record.end - record.start);
      const auto since_first = static_cast<std::int64_t>(record.start - first_ns_);
      record.start = first_tick_ + std::llround(static_cast<double>(since_first) * ticks_per_ns_);
      record.end = record.start + std::llround(duration * rate);
    }
  }

 private:
  std::uint64_t (*read_)() = nullptr;
  std::uint64_t first_ns_ = 0;
  std::uint64_t first_tick_ = 0;
  double ticks_per_ns_ = 1;
  double ticks_per_simulated_ns_ = 1;
};

struct Client {
  /// Kineto asks for no flush unless it has handed out a buffer.
  void take_buffer() {
    if (!buffer.empty() || request == nullptr) return;
    std::byte* first = nullptr;
    std::size_t bytes = 0;
    std::size_t most_records = 0;
    request(&first, &bytes, &most_records);
    if (first != nullptr && bytes >= kRecordBytes) buffer = {first, bytes};
  }

  void flush() {
    clock.calibrate();
    std::vector<Activity> records = std::exchange(log->records, {});
    for (std::span rest(records); !rest.empty();) {
      take_buffer();
      if (buffer.empty()) {
        dropped += rest.size();
        return;
      }
      const std::size_t count = std::min(rest.size(), buffer.size() / kRecordBytes);
      for (std::size_t i = 0; i < count; ++i) {
        const auto write = [&](auto& record) {
          static_assert(sizeof record <= kRecordBytes);
          clock.convert(record);
          std::memcpy(&buffer[i * kRecordBytes], &record, sizeof record);
        };
        std::visit(write, rest[i]);
      }
      complete(nullptr, 0, buffer.data(), buffer.size(), count * kRecordBytes);
      buffer = {};
      rest = rest.subspan(count);
    }
  }

  std::shared_ptr<ActivityLog> log;
  ProfilerClock clock;
  RequestBuffer* request = nullptr;
  CompleteBuffer* complete = nullptr;
  std::span<std::byte> buffer;
  std::size_t dropped = 0;
};

/// With the runtime locked.
Result with_client(const std::function<void(Client&)>& body) {
  static auto* const client = new Client;
  const auto locked = [&](cuda::Runtime& runtime) {
    if (!client->log) {
      client->log = std::make_shared<ActivityLog>(runtime);
      client->log->before_first_record = [] { client->take_buffer(); };
      runtime.gpu.add_instrument(client->log);
      runtime.trace_call = [](cuda::Call& call) { return client->log->trace(call); };
    }
    body(*client);
  };
  const bool works = cuda::api(locked, cuda::AfterFault::Works, {.name = "CUPTI", .is_own = true}) == cudaSuccess;
  return works ? Result::Success : Result::NotSupported;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

Result cuptiGetVersion(std::uint32_t* version) {
  constexpr std::uint32_t kOfCuda12Point9 = 28;
  if (version == nullptr) return Result::InvalidParameter;
  *version = kOfCuda12Point9;
  return Result::Success;
}

Result cuptiGetResultString(Result result, const char** text) {
  if (text == nullptr) return Result::InvalidParameter;
  switch (result) {
    case Result::Success: *text = "CUPTI_SUCCESS"; break;
    case Result::InvalidParameter: *text = "CUPTI_ERROR_INVALID_PARAMETER"; break;
    case Result::NoMoreRecords: *text = "CUPTI_ERROR_MAX_LIMIT_REACHED"; break;
    case Result::QueueEmpty: *text = "CUPTI_ERROR_QUEUE_EMPTY"; break;
    case Result::NotSupported: *text = "CUPTI_ERROR_NOT_SUPPORTED"; break;
    default: return Result::InvalidParameter;
  }
  return Result::Success;
}

Result cuptiSubscribe(void** subscriber, void* callback, void* /*data*/) {
  if (subscriber == nullptr) return Result::InvalidParameter;
  *subscriber = callback;
  return Result::Success;
}
Result cuptiUnsubscribe(void* /*subscriber*/) { return Result::Success; }

/// Kineto asks to hear of contexts that come and go. A program that is being profiled keeps the one that it has.
Result cuptiEnableCallback(std::uint32_t enable, void* /*subscriber*/, std::uint32_t domain, std::uint32_t /*id*/) {
  constexpr std::uint32_t kResources = 3;
  return enable == 0 || domain == kResources ? Result::Success : Result::NotSupported;
}

Result cuptiActivityRegisterCallbacks(RequestBuffer* request, CompleteBuffer* complete) {
  if (request == nullptr || complete == nullptr) return Result::InvalidParameter;
  return with_client([&](Client& client) { std::tie(client.request, client.complete) = std::pair(request, complete); });
}

Result cuptiActivityRegisterTimestampCallback(std::uint64_t (*read)()) {
  if (read == nullptr) return Result::InvalidParameter;
  return with_client([&](Client& client) { client.clock.use(read); });
}

/// Being profiled costs the simulated device nothing, so there is no record of overhead.
Result cuptiActivityEnable(Kind kind) {
  using enum Kind;
  constexpr std::array kKnown{Copy, Fill, DriverCall, RuntimeCall, Kernel, Overhead, ExternalCorrelation};
  if (std::ranges::count(kKnown, kind) == 0) return Result::NotSupported;
  return with_client([&](Client& client) { client.log->enabled.insert(kind); });
}

Result cuptiActivityDisable(Kind kind) {
  return with_client([&](Client& client) { client.log->enabled.erase(kind); });
}

// Kineto turns off the queries that it makes all the time, which are not recorded anyway.
Result cuptiActivityEnableRuntimeApi(std::uint32_t /*function*/, std::uint8_t enable) {
  return enable == 0 ? Result::Success : Result::NotSupported;
}
Result cuptiActivityEnableDriverApi(std::uint32_t function, std::uint8_t enable) {
  return cuptiActivityEnableRuntimeApi(function, enable);
}

/// The attributes tune buffers on the device, of which there are none.
Result cuptiActivitySetAttribute(int /*attribute*/, std::size_t* /*bytes*/, void* /*value*/) { return Result::Success; }

Result cuptiActivityFlushAll(std::uint32_t /*flags*/) {
  return with_client([](Client& client) { client.flush(); });
}

Result cuptiActivityGetNextRecord(std::byte* buffer, std::size_t used, std::byte** record) {
  if (buffer == nullptr || record == nullptr) return Result::InvalidParameter;
  const std::size_t next = *record == nullptr ? 0 : *record - buffer + kRecordBytes;
  if (next + kRecordBytes > used) return Result::NoMoreRecords;
  *record = buffer + next;
  return Result::Success;
}

Result cuptiActivityGetNumDroppedRecords(void* /*context*/, std::uint32_t /*stream*/, std::size_t* dropped) {
  if (dropped == nullptr) return Result::InvalidParameter;
  return with_client([&](Client& client) { *dropped = std::exchange(client.dropped, 0); });
}

Result cuptiActivityPushExternalCorrelationId(std::uint32_t kind, std::uint64_t id) {
  external_ids()[kind].push_back(id);
  return Result::Success;
}

Result cuptiActivityPopExternalCorrelationId(std::uint32_t kind, std::uint64_t* id) {
  std::vector<std::uint64_t>& ids = external_ids()[kind];
  if (ids.empty()) return Result::QueueEmpty;
  if (id != nullptr) *id = ids.back();
  ids.pop_back();
  return Result::Success;
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)
}  // namespace warpglass::simt::cupti
