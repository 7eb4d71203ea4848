#include "simt/exec/memory_access.h"

#include "simt/base/error.h"
#include "simt/exec/block.h"
#include "simt/exec/memory_pool.h"

namespace warpglass::simt::exec {
namespace {

std::string action_of(const Op& op, Place place, unsigned bytes) {
  const char* verb = op.effect == isa::Effect::Store ? "write" : op.effect == isa::Effect::Atomic ? "atomic" : "read";
  return fmt::format("{} {} of {} byte{}", to_string(place.space), verb, bytes, bytes == 1 ? "" : "s");
}

DeviceAddress shared_start(const Grid& grid, std::size_t variable) {
  return (variable + 1) * kSharedStride + grid.shared_variables[variable].offset;
}

std::string describe_shared(const Grid& grid, DeviceAddress address) {
  const std::size_t nearest = (address + kSharedStride / 2) / kSharedStride - 1;
  if (nearest >= grid.shared_variables.size()) return fmt::format("at {:#x}, which is in no shared variable", address);
  const SharedVariable& variable = grid.shared_variables[nearest];
  const auto offset = static_cast<std::int64_t>(address - shared_start(grid, nearest));
  const std::string element =
      variable.shape.extents.empty() ? "" : fmt::format("in {}{}, ", variable.name, variable.shape.subscripts(offset));
  if (variable.dynamic) {
    return fmt::format("{}at offset {} of dynamic shared memory, of which the launch asked for {} bytes", element,
                       offset, variable.bytes);
  }
  return fmt::format("{}at offset {} of the {}-byte shared variable {}", element, offset, variable.bytes,
                     variable.name);
}

/// The tensor that the access's address derives from, if that is known.
const Allocation* tensor_of(const Grid& grid, const Step& step) {
  return grid.environment.sees_tensors ? grid.tensors[step.pc] : nullptr;
}

/// The allocation or tensor that holds the address, if the access may reach it.
const Allocation* reachable(const Grid& grid, const Step& step, DeviceAddress address) {
  if (const Allocation* tensor = tensor_of(grid, step)) return tensor->holds(address, 1) ? tensor : nullptr;
  const DeviceMemory& memory = grid.environment.memory;
  return grid.environment.sees_tensors && memory.pool().spans(address) ? memory.pool().find(address)
                                                                       : memory.find(address);
}

bool reaches_freed(const Grid& grid, const Step& step, DeviceAddress address) {
  const DeviceMemory& memory = grid.environment.memory;
  if (tensor_of(grid, step) != nullptr) return false;
  return (memory.pool().spans(address) ? memory.pool().find_freed(address) : memory.find_freed(address)) != nullptr;
}

std::string describe_place(const Grid& grid, const Step& step, Place place) {
  if (place.space == Space::Shared) return describe_shared(grid, place.address);
  if (place.space == Space::Param) return "outside the kernel's parameters";
  if (place.space == Space::Local) {
    return fmt::format("at offset {} of the thread's {} bytes of local memory",
                       static_cast<std::int32_t>(place.address), grid.local_bytes);
  }
  const DeviceMemory& memory = grid.environment.memory;
  const Allocation* tensor = tensor_of(grid, step);
  return fmt::format(
      "at {:#x}, which is {}", place.address,
      tensor != nullptr ? memory.pool().describe(place.address, *tensor) : memory.describe(place.address));
}

std::optional<DeviceAddress> region_start(const Grid& grid, const Step& step, Place place, unsigned bytes) {
  const auto within = [&](DeviceAddress start, Bytes size) {
    return place.address >= start && place.address + bytes <= start + size ? std::optional(start) : std::nullopt;
  };
  if (place.space == Space::Local) return within(0, grid.local_bytes);
  if (place.space == Space::Param) return within(0, grid.bank.size() * kWordBytes);
  if (place.space == Space::Shared) {
    const std::size_t variable = place.address / kSharedStride - 1;
    if (variable >= grid.shared_variables.size()) return std::nullopt;
    return within(shared_start(grid, variable), grid.shared_variables[variable].bytes);
  }
  const Allocation* allocation = reachable(grid, step, place.address);
  return allocation == nullptr ? std::nullopt : within(allocation->address, allocation->bytes);
}

}  // namespace

Place place_of_generic(DeviceAddress address) {
  const Space space = space_of_window(address >> 32);
  return {.space = space, .address = space == Space::Global ? address.value : static_cast<std::uint32_t>(address)};
}

Place place_of(const Warp& warp, const Op& op, unsigned lane) {
  const std::uint32_t low = warp.word(op.source(0))[lane];
  if (has_32_bit_addresses(op.access.space)) return {.space = op.access.space, .address = low + op.access.offset};
  const DeviceAddress address = (DeviceAddress{warp.word(op.source(1))[lane]} << 32 | low) + op.access.offset;
  return op.access.space == Space::Generic ? place_of_generic(address) : Place{op.access.space, address};
}

DeviceAddress check_access(const Warp& warp, const Step& op, unsigned lane, Place place, unsigned bytes) {
  const Grid& grid = warp.grid;
  const auto fault = [&](const char* kind, std::string_view remark) {
    warp.fault(ErrorKind::Fault, kind, op, lane,
               fmt::format("{} {}{}", action_of(op, place, bytes), describe_place(grid, op, place), remark));
  };
  const bool writes = op.effect == isa::Effect::Store || op.effect == isa::Effect::Atomic;
  if ((writes && place.space == Space::Param) || (op.effect == isa::Effect::Atomic && place.space == Space::Local)) {
    warp.fault(ErrorKind::Fault, "address-space", op, lane, "a " + action_of(op, place, bytes) + " is not allowed");
  }
  const auto start = region_start(grid, op, place, bytes);
  if (!start) {
    if (place.space == Space::Global && reaches_freed(grid, op, place.address)) fault("use-after-free", "");
    const bool too_deep = place.space == Space::Local && grid.program.uses_call_stack &&
                          warp.paths().top().depth != 0 && static_cast<std::int32_t>(place.address) > 0;
    fault(too_deep ? "stack-overflow" : "out-of-bounds", too_deep ? grid.about_stack_limit() : "");
  }
  if (place.address % bytes != 0) fault("misaligned", fmt::format("; the address must be a multiple of {}", bytes));
  return start.value_or(0);
}

void remember_allocation(AccessPattern& pattern, const Step& step, const Grid& grid, DeviceAddress address) {
  const Environment& environment = grid.environment;
  const Allocation* allocation = reachable(grid, step, address);
  if (allocation == nullptr) return;
  const Journal::Reach reach = environment.journal != nullptr && step.has_value
                                   ? environment.journal->reach(*allocation, step.effect != isa::Effect::Load)
                                   : Journal::Reach{allocation->data};
  pattern.region_address = allocation->address;
  pattern.region_bytes = allocation->bytes;
  pattern.region_data = reach.data;
  pattern.region_kind = allocation->kind;
  pattern.region_pages = reach.pages;
}

std::byte* host_address(Warp& warp, unsigned lane, Place place) {
  switch (place.space) {
    case Space::Shared: return &warp.block.shared[place.address % kSharedStride];
    case Space::Param: return reinterpret_cast<std::byte*>(warp.grid.bank.data()) + place.address;
    case Space::Local: {
      const std::size_t word = place.address / kWordBytes;
      warp.grow_local(word + 1);
      return reinterpret_cast<std::byte*>(&warp.local[word][lane]) + place.address % kWordBytes;
    }
    default: return warp.grid.environment.memory.bytes(place.address, 1).data();
  }
}

}  // namespace warpglass::simt::exec
