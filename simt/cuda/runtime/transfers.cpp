#include "simt/cuda/runtime/transfers.h"

#include <cstring>
#include <memory>

#include "simt/cuda/runtime/registry.h"
#include "simt/exec/device_heap.h"

namespace warpglass::simt::cuda {
namespace {

constexpr std::size_t kPitchAlignment = 512;

bool is_empty(cudaExtent extent) { return extent.width == 0 || extent.height == 0 || extent.depth == 0; }

/// The box's bytes, from its first to its last.
std::size_t span_of(const cudaPitchedPtr& box, cudaExtent extent) {
  if (extent.height * extent.depth > 1) require_pitch(box.pitch, extent.width);
  return ((extent.depth - 1) * box.ysize + extent.height - 1) * box.pitch + extent.width;
}

/// One end of a transfer.
struct End {
  [[nodiscard]] bool is_pageable() const { return allocation == nullptr; }
  [[nodiscard]] bool is_managed() const { return allocation != nullptr && allocation->kind == MemoryKind::Managed; }

  [[nodiscard]] DeviceAddress row(std::size_t index) const {
    return first + (index / extent.height * box.ysize + index % extent.height) * box.pitch;
  }
  /// Through the simulator's own mapping, so that it does not count as a touch by the host.
  [[nodiscard]] std::span<std::byte> bytes_of_row(std::size_t index) const {
    if (is_pageable()) return {static_cast<std::byte*>(pointer_to(row(index))), extent.width};
    return {allocation->data + (row(index) - allocation->address), extent.width};
  }

  cudaPitchedPtr box{};
  cudaExtent extent{};
  DeviceAddress first = 0;
  const Allocation* allocation = nullptr;
  bool is_on_device = false;
};

/// Where the program says that an end is.
enum class Said : std::uint8_t { Host, Device, Nothing };

/// Rejects an end that is not where the program says, or that overruns its allocation.
End end_of(Runtime& runtime, const char* role, const cudaPitchedPtr& box, cudaExtent extent, Said said) {
  const DeviceMemory& memory = runtime.gpu.memory();
  End end{box, extent, registry().device_address_of(box.ptr)};
  const std::size_t bytes = span_of(box, extent);
  if (DeviceHeap::spans(end.first))
    reject(cudaErrorInvalidValue, "the {} was allocated by device code, and only kernels can reach it", role);
  end.allocation = memory.find(end.first);
  if (end.allocation == nullptr) {
    if (end.first == 0) reject(cudaErrorInvalidValue, "the {} is a null pointer", role);
    if (DeviceMemory::is_in_address_space(end.first) && memory.find_freed(end.first) != nullptr)
      reject(cudaErrorInvalidValue, "the {} has been freed", role);
    if (said == Said::Device) reject(cudaErrorInvalidValue, "the {} is not device memory", role);
    return end;
  }
  if (!end.allocation->holds(end.first, bytes)) {
    reject(cudaErrorInvalidValue, "{} bytes at offset {} overrun the {}, an allocation of {} bytes", bytes,
           end.first - end.allocation->address, role, end.allocation->bytes);
  }
  end.is_on_device = is_on_device(*end.allocation);
  if (end.is_managed())
    end.is_on_device =
        said == Said::Nothing ? !runtime.gpu.managed_pages().is_on_host(end.first) : said == Said::Device;
  return end;
}

std::pair<End, End> ends_of(Runtime& runtime, const Copy& copy) {
  if (static_cast<unsigned>(copy.kind) > cudaMemcpyDefault)
    reject(cudaErrorInvalidMemcpyDirection, "the direction is not a cudaMemcpyKind");
  const auto said = [&](cudaMemcpyKind on_device) {
    if (copy.kind == cudaMemcpyDefault) return Said::Nothing;
    return copy.kind == on_device || copy.kind == cudaMemcpyDeviceToDevice ? Said::Device : Said::Host;
  };
  return {end_of(runtime, "destination", copy.to, copy.extent, said(cudaMemcpyHostToDevice)),
          end_of(runtime, "source", copy.from, copy.extent, said(cudaMemcpyDeviceToHost))};
}

void note_touch(Gpu& gpu, const End& end, bool writes) {
  if (end.is_pageable()) return;
  AddressSet::Builder rows;
  for (std::size_t row = 0; row < end.extent.height * end.extent.depth; ++row)
    rows.add(end.row(row), end.row(row) + end.extent.width);
  gpu.submission.touches->push_back(
      {rows.build(), end.allocation->host != nullptr ? end.allocation->address : DeviceAddress{0}, writes});
  if (!writes || !end.is_managed()) return;
  gpu.managed_pages().populate({end.first, end.first + span_of(end.box, end.extent)},
                               end.is_on_device ? ManagedPages::Place::Device : ManagedPages::Place::Host);
}

/// Bytes that stay in the host's memory hold the stream for as long as the host would take to move them.
void hold_for_host(Gpu& gpu, cudaExtent extent, StreamId stream) {
  if (gpu.options().mode == Mode::Functional) return;
  const auto bytes = static_cast<double>(extent.width * extent.height * extent.depth);
  gpu.timeline().delay(stream, gpu.timeline().ready(stream) + bytes / gpu.spec().staging_gb_per_s);
}

/// An operator such as `nonzero` reads a count for itself. With the huge one of a forecast, the time and the memory of
/// all that follows would be nonsense.
void refuse_if_operator_needs_it(std::string_view op) {
  if (!op.starts_with("aten::") || op == "aten::copy_" || op == "aten::_local_scalar_dense") return;
  fail(ErrorKind::Unsupported,
       "{} needs values that --mode forecast has not computed, to go on or to know the size of its result. Use a form "
       "whose shapes are fixed, such as torch.where(mask, x, 0), or --mode sampled",
       op);
}

void run_copy(Runtime& runtime, const Copy& copy, StreamId stream) {
  if (is_empty(copy.extent)) return;
  InstrumentedGpu& gpu = runtime.gpu;
  const std::pair<End, End> ends = ends_of(runtime, copy);
  const End& to = ends.first;
  const End& from = ends.second;
  const std::size_t width = copy.extent.width;
  gpu.as_one_transfer(to.is_pageable() || from.is_pageable() ? CopyRoute::Staged : CopyRoute::Direct, [&] {
    for (std::size_t row = 0; row < copy.extent.height * copy.extent.depth; ++row) {
      if (to.is_on_device && from.is_on_device) {
        gpu.copy_on_device(to.row(row), from.row(row), width, stream);
      } else if (to.is_on_device) {
        gpu.copy_to_device(to.row(row), from.bytes_of_row(row), stream);
      } else if (from.is_on_device) {
        gpu.copy_to_host(to.bytes_of_row(row), from.row(row), stream);
        if (const auto finding = gpu.check_copy_to_host(from.row(row), width)) {
          if (finding->kind == "not-computed") refuse_if_operator_needs_it(gpu.label.op);
          runtime.unwritten_copies.try_emplace(gpu.submission.caller, *finding);
        }
      } else {
        std::memmove(to.bytes_of_row(row).data(), from.bytes_of_row(row).data(), width);
      }
    }
  });
  if (!to.is_on_device && !from.is_on_device) hold_for_host(gpu, copy.extent, stream);
  note_touch(gpu, to, true);
  note_touch(gpu, from, false);
}

void run_fill(Runtime& runtime, const Fill& fill, StreamId stream) {
  if (is_empty(fill.extent)) return;
  const End to = end_of(runtime, "destination", fill.to, fill.extent, Said::Device);
  runtime.gpu.as_one_transfer(CopyRoute::Direct, [&] {
    for (std::size_t row = 0; row < fill.extent.height * fill.extent.depth; ++row) {
      const std::span<std::byte> bytes = to.bytes_of_row(row);
      if (to.is_on_device) runtime.gpu.fill(to.row(row), static_cast<std::byte>(fill.value), bytes.size(), stream);
      if (fill.value_bytes == 1 && !to.is_on_device) std::ranges::fill(bytes, static_cast<std::byte>(fill.value));
      for (std::size_t at = 0; fill.value_bytes > 1 && at < bytes.size(); at += fill.value_bytes)
        std::memcpy(&bytes[at], &fill.value, fill.value_bytes);
    }
  });
  if (!to.is_on_device) hold_for_host(runtime.gpu, fill.extent, stream);
  note_touch(runtime.gpu, to, true);
}

void submit_transfer(Runtime& runtime, Work work, cudaStream_t stream, bool waits) {
  const auto task = runtime.streams.submit(stream, std::move(work), waits ? 0 : runtime.gpu.spec().copy_call_ns);
  if (task && waits) runtime.wait_for({task}, task->channel.id);
}

}  // namespace

void require_pitch(std::size_t pitch, std::size_t width) {
  if (pitch < width) reject(cudaErrorInvalidPitchValue, "rows of {} bytes do not fit a pitch of {}", width, pitch);
}

Work copy_work(const Copy& copy) {
  return {.kind = Work::Kind::Copy,
          .run = [copy](Runtime& runtime, StreamId stream) { run_copy(runtime, copy, stream); }};
}

Work fill_work(const Fill& fill) {
  return {.kind = Work::Kind::Fill,
          .run = [fill](Runtime& runtime, StreamId stream) { run_fill(runtime, fill, stream); }};
}

// Which calls wait is from "API synchronization behavior" in CUDA's manual.

void submit_copy(Runtime& runtime, const Copy& copy, cudaStream_t stream, Form form) {
  if (is_empty(copy.extent)) return;
  const auto [to, from] = ends_of(runtime, copy);
  const bool is_managed = to.is_managed() || from.is_managed();
  if (form == Form::Synchronous)
    return submit_transfer(runtime, copy_work(copy), stream, is_managed || !to.is_on_device || !from.is_on_device);

  const std::size_t bytes = span_of(copy.from, copy.extent);
  if (from.is_pageable() && to.is_on_device && bytes <= runtime.gpu.spec().staging_bytes &&
      !runtime.streams.at(stream).capture) {
    const auto* first = static_cast<const std::byte*>(copy.from.ptr);
    const auto staged = std::make_shared<std::vector<std::byte>>(first, first + bytes);
    Copy rest = copy;
    rest.from.ptr = staged->data();
    const auto run = [rest, staged](Runtime& running, StreamId id) { run_copy(running, rest, id); };
    return submit_transfer(runtime, {.kind = Work::Kind::Copy, .run = run}, stream, false);
  }
  const bool is_within_host = !to.is_on_device && !from.is_on_device && !is_managed;
  submit_transfer(runtime, copy_work(copy), stream, to.is_pageable() || from.is_pageable() || is_within_host);
}

void submit_fill(Runtime& runtime, const Fill& fill, cudaStream_t stream, Form form) {
  if (is_empty(fill.extent)) return;
  const End to = end_of(runtime, "destination", fill.to, fill.extent, Said::Device);
  submit_transfer(runtime, fill_work(fill), stream, form == Form::Synchronous && to.allocation->host != nullptr);
}

cudaPitchedPtr allocate_rows(Runtime& runtime, cudaExtent extent) {
  const std::size_t pitch = round_up(extent.width, kPitchAlignment);
  std::size_t bytes = 0;
  if (pitch < extent.width || __builtin_mul_overflow(pitch, extent.height, &bytes) ||
      __builtin_mul_overflow(bytes, extent.depth, &bytes)) {
    reject(cudaErrorMemoryAllocation, "the size does not fit in 64 bits");
  }
  return {runtime.allocate(bytes, MemoryKind::Device), pitch, extent.width, extent.height};
}

}  // namespace warpglass::simt::cuda
