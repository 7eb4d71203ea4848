#include "simt/compile/lower.h"

#include <algorithm>
#include <cstdlib>
#include <string>

#include "simt/compile/cost/registers.h"
#include "simt/compile/passes/passes.h"
#include "simt/ptx/names.h"

namespace warpglass::simt::lower {
namespace {

void combine_instructions(Code& code, const Passes& passes) {
  if (passes.fold) share_bases(code);
  if (passes.merge_shared) merge_shared_accesses(code);
  if (!passes.fold) return;
  fold(code);
  fuse(code);
  coalesce_copies(code);
  simplify_control_flow(code);
}

void select_instructions(Code& code, const ptx::Module& module, const Passes& passes) {
  simplify_control_flow(code);
  if (passes.fold) fold(code);
  if (passes.fold && passes.predicate) separate_spaces(code);
  combine_instructions(code, passes);
  order_blocks(code);
  if (passes.fold && passes.unroll && unroll_loops(code, module.is_from_llvm)) combine_instructions(code, passes);
  if (passes.predicate) predicate_short_branches(code);
  if (passes.fold) split_variables(code);
  save_across_calls(code);
  if (passes.fold) absorb_operands(code);
}

void allocate_registers(Code& code, const ptx::Function& kernel, const DeviceSpec& device, const Passes& passes,
                        Program& program) {
  const std::uint32_t limit = register_limit(kernel, device);
  const std::uint32_t known = kernel.known_registers;
  if (passes.hoist_loads) sink_values(code);
  const std::uint32_t needed = std::ranges::max(register_pressure(code));
  const bool has_uniform_registers = passes.fold && architecture_of(device) >= 75;
  const std::uint32_t uniform = has_uniform_registers ? needed - words_outside_uniform_registers(code) : 0;
  const std::uint32_t target = std::min(limit, known != 0 ? known : register_target(needed - uniform, device));
  if (passes.hoist_loads) hoist_loads(code, std::min(usable_words(target) + uniform, usable_words(limit)));
  program.registers_per_thread = known != 0 ? target : std::min(target, allocated_registers(code));
  if (passes.fold && passes.spill && needed > usable_words(limit)) {
    program.spill_bytes = spill_values(code, usable_words(limit));
  }
}

}  // namespace

unsigned architecture_of(const DeviceSpec& device) {
  std::string digits = device.compute_capability;
  std::erase(digits, '.');
  return std::strtoul(digits.c_str(), nullptr, 10);
}

DeviceAddress function_address(const ptx::Function& function) {
  // Even, since in a pointer to a member function the lowest bit says that it is virtual.
  return (std::hash<std::string>{}(function.name) % (DeviceAddress{1} << 40) + 1) * 8;
}

Program lower_kernel(const ptx::Module& module, const ptx::Function& kernel, std::span<const DeviceAddress> addresses,
                     const DeviceSpec& device, const Passes& chosen) {
  const Passes& passes = module.is_debug || !kernel.is_optimised ? kUnoptimised : chosen;
  Program program{.name = ptx::source_name(kernel.name), .required_block = kernel.required_threads};
  if (kernel.max_threads) program.max_threads = kernel.max_threads->volume();

  Code code = translate(module, kernel, addresses, program);
  code.keeps_branches = program.is_unoptimised = module.is_debug;
  select_instructions(code, module, passes);
  program.call_frame_bytes += code.call_frame_bytes;
  if (passes.fold && !module.is_debug) promote_frame(code, program);
  if (passes.fold && !module.is_debug) combine_atomics(code, device);
  allocate_registers(code, kernel, device, passes, program);
  if (passes.fold) {
    price_instructions(code);
    price_reconvergence(code);
  }
  emit_program(code, program);
  return program;
}

}  // namespace warpglass::simt::lower
