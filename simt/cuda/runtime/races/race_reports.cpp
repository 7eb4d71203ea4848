#include <fmt/core.h>

#include <filesystem>

#include "simt/cuda/runtime/races/operation.h"
#include "simt/exec/memory_pool.h"

namespace warpglass::simt::cuda {
namespace {

std::string at_line(const SourceLine& line) {
  return line.line == 0 ? ""
                        : fmt::format(" at {}:{}", std::filesystem::path(line.file).filename().string(), line.line);
}

/// The line of the access, or that of the call if the user cannot open it, as in a library's kernel.
SourceLine place_of(Accessor side) {
  std::error_code missing;
  const bool is_known = std::filesystem::exists(side.touch.where.file, missing) || side.operation.caller.line == 0;
  return is_known ? side.touch.where : side.operation.caller;
}

/// "kernel fill, launched at a.cu:10," or "cudaMemcpyAsync at a.cu:11"
std::string name_of(const Operation& operation) {
  const std::string place = at_line(operation.caller);
  const bool is_launch = operation.kind == Work::Kind::Kernel && !place.empty();
  return is_launch ? fmt::format("{}, launched{},", operation.name, place) : operation.name + place;
}

std::string_view verb_of(Accessor side) {
  if (side.operation.kind == Work::Kind::Allocate) return "allocates";
  if (side.operation.kind == Work::Kind::Free) return "frees";
  return side.touch.writes ? "writes" : "reads";
}

std::string stream_of(const Channel& channel) {
  if (channel.kind == Channel::Kind::Graph) return "a graph";
  return channel.kind == Channel::Kind::Legacy ? "the default stream" : fmt::format("stream {}", channel.id);
}

std::string describe(const DeviceMemory& memory, DeviceAddress address) {
  const Allocation* allocation = memory.find(address);
  const char* kind = "global";
  if (allocation != nullptr && allocation->host != nullptr)
    kind = allocation->kind == MemoryKind::Managed ? "managed" : "pinned";
  return fmt::format("{} memory, {}", kind, memory.describe(address));
}

bool is_under_pytorch(const DeviceMemory& memory) { return !memory.pool().empty(); }

std::string cure_for(const Channel& earlier, const Channel& later, const DeviceMemory& memory) {
  using enum Channel::Kind;
  if (is_under_pytorch(memory)) {
    return "Have the second stream wait for the first, by wait_stream or an event. If the tensor was freed in between, "
           "call its record_stream.";
  }
  if (earlier.kind == Graph && later.kind == Graph) {
    return "If they are nodes of one graph, add an edge: cudaGraphAddDependencies, or cudaEventRecord and "
           "cudaStreamWaitEvent in a capture. Otherwise order the graphs' streams by those two calls.";
  }
  std::string cure =
      "Call cudaEventRecord after the first and cudaStreamWaitEvent before the second, or put both in one stream.";
  if (later.idle_wait.line != 0) {
    cure += fmt::format(" The cudaStreamWaitEvent{} waits for nothing, since its event had not been recorded.",
                        at_line(later.idle_wait));
  } else if (earlier.kind == Legacy || later.kind == Legacy) {
    cure += " The default stream and one that was made with cudaStreamNonBlocking do not wait for each other.";
  }
  return cure;
}

}  // namespace

Finding race_between_streams(Accessor earlier, Accessor later, const DeviceMemory& memory, DeviceAddress address) {
  const auto [write, other] = earlier.touch.writes ? std::pair(earlier, later) : std::pair(later, earlier);
  const bool is_doubtful = earlier.operation.may_be_known_to_host;
  return {.kind = "race",
          .severity = is_doubtful ? Severity::Warning : Severity::Error,
          .where = place_of(write),
          .message = fmt::format(
              "in {}, {} {} {}. In {}, {} {} it, in no fixed order{}. {}", stream_of(earlier.operation.channel),
              name_of(earlier.operation), verb_of(earlier), describe(memory, address),
              stream_of(later.operation.channel), name_of(later.operation), verb_of(later),
              is_doubtful ? " unless a host function or a flag has told the host that the first is done" : "",
              cure_for(earlier.operation.channel, later.operation.channel, memory)),
          .other = place_of(other)};
}

Finding race_with_host(Accessor device, const SourceLine& host, std::string_view action, const DeviceMemory& memory,
                       DeviceAddress address) {
  const bool has_stream = device.operation.channel.kind != Channel::Kind::Legacy;
  const SourceLine other = place_of(device);
  const char* wait = has_stream ? "cudaStreamSynchronize or cudaDeviceSynchronize" : "cudaDeviceSynchronize";
  return {.kind = "race",
          .where = host.line != 0 ? host : other,
          .message = fmt::format(
              "the host {} {}. In {}, {} {} it, and the host has not waited for that. Call {} first.", action,
              describe(memory, address), stream_of(device.operation.channel), name_of(device.operation),
              verb_of(device), is_under_pytorch(memory) ? "torch.cuda.synchronize" : wait),
          .other = host.line != 0 ? std::optional(other) : std::nullopt};
}

}  // namespace warpglass::simt::cuda
