#include <algorithm>
#include <ranges>

#include "simt/base/error.h"
#include "simt/base/files.h"
#include "tools/debug/arguments.h"
#include "tools/debug/commands.h"

namespace warpglass::debug {
namespace {

using simt::exec::Wait;

void show_briefly(const Thread& thread, const std::string& name, const std::function<Value(const Thread&)>& value,
                  Format format = 0) {
  try {
    say("{}", across_lanes(thread, name, value, Room::Line, format));
  } catch (const Error& error) {
    say("{} = <{}>", name, error.what());
  }
}

void show_ptx_parameters(const Thread& thread) {
  const simt::ptx::Function& function = *thread.code.origins.copies[thread.selected_frame().code->copy].function;
  for (const simt::ptx::Operand& parameter : function.parameters) {
    const bool is_register = parameter.kind == simt::ptx::Operand::Kind::Register;
    const std::string& name =
        is_register ? function.registers[parameter.index].name : function.variables[parameter.index].name;
    show_briefly(
        thread, name, [&](const Thread& each) { return each.lookup(name); },
        thread.lookup(name).type == &type_of(simt::Type::U64) ? 'x' : 0);
  }
}

template <bool kArguments>
void show_variables(Session& session, std::string_view /*arguments*/) {
  const Thread thread = session.launch().thread();
  const std::vector<const Scope*>& scopes = thread.selected_frame().code->scopes;
  if (scopes.empty() && kArguments) return show_ptx_parameters(thread);
  if (scopes.empty()) return say("This PTX does not describe its variables; 'info registers' shows its registers.");
  bool any = false;
  for (const Scope* scope : scopes) {
    for (const Variable& variable : scope->variables) {
      if (variable.parameter.has_value() != kArguments) continue;
      any = true;
      constexpr std::uint64_t kMostBytesListed = 128;
      if (variable.type->bytes > kMostBytesListed) {
        say("{0} = <{1}; 'print {0}' shows it>", variable.name, variable.type->name);
      } else {
        show_briefly(thread, variable.name,
                     [&](const Thread& each) { return referent(each, each.value_of(variable)); });
      }
    }
  }
  if (!any) say("No {}.", kArguments ? "arguments" : "locals");
}

void show_registers(Session& session, std::string_view names) {
  const Thread thread = session.launch().thread();
  const std::vector<simt::ptx::Register>& registers =
      thread.code.origins.copies[thread.selected_frame().code->copy].function->registers;
  const auto format_of = [&](std::size_t index) { return registers[index].type == simt::Type::B64 ? 'x' : Format{}; };
  if (names.empty()) {
    std::vector<std::size_t> order(registers.size());
    for (std::size_t index = 0; index < order.size(); ++index) order[index] = index;
    std::ranges::sort(order, {}, [&](std::size_t index) {
      return std::tuple(registers[index].type, registers[index].name.size(), registers[index].name);
    });
    for (const std::size_t index : order) {
      show_briefly(
          thread, fmt::format("{:<7}", registers[index].name),
          [&](const Thread& each) { return each.register_value(index); }, format_of(index));
    }
  }
  while (!names.empty()) {
    const std::string_view typed = take_word(names);
    const auto bare = [](std::string_view name) { return name.substr(name.find_first_of("%$") == 0 ? 1 : 0); };
    const auto found =
        std::ranges::find_if(registers, [&](const auto& known) { return bare(known.name) == bare(typed); });
    if (found == registers.end()) fail(ErrorKind::Input, "this function uses no register {}", typed);
    const std::size_t index = found - registers.begin();
    say("{}", across_lanes(
                  thread, found->name, [&](const Thread& each) { return each.register_value(index); }, Room::Table,
                  format_of(index)));
  }
}

void show_shared(Session& session, std::string_view /*arguments*/) {
  const Thread thread = session.launch().thread();
  const std::vector<simt::SharedVariable>& variables = thread.warp.grid.shared_variables;
  if (variables.empty()) say("The kernel uses no shared memory.");
  for (std::size_t index = 0; index < variables.size(); ++index) {
    Value value = thread.shared_variable(index);
    const std::string name =
        fmt::format("{} ({}, at offset {})", variables[index].name, value.type->name, variables[index].offset);
    say("{}", across_lanes(thread, name, [&](const Thread&) { return value; }, Room::Table));
  }
}

std::string mask_picture(LaneMask lanes) {
  std::string picture;
  for (unsigned lane = 0; lane < simt::kWarpSize; ++lane) {
    if (lane % 8 == 0 && lane != 0) picture += ' ';
    picture += (lanes >> lane & 1) != 0 ? '#' : '.';
  }
  return fmt::format("{}  {:#010x}", picture, lanes);
}

std::string path_text(const CodeMap& code, const Warp& warp, const simt::exec::Path& path) {
  const simt::SourceLine& line = code.program.lines[code[path.pc].line];
  const char* state = path.wait == Wait::Barrier     ? "at the barrier"
                      : path.wait == Wait::WarpSync  ? "waiting for other lanes"
                      : &path == &warp.paths().top() ? "active"
                                                     : "waiting";
  return fmt::format("{} at {}:{}", state, line.file, line.line);
}

LaneMask lanes_of_block(const Warp& warp) {
  const std::uint64_t threads = warp.grid.config.block.volume() - std::uint64_t{warp.index} * simt::kWarpSize;
  return threads >= simt::kWarpSize ? simt::kAllLanes : (1U << threads) - 1;
}

void show_masks(Session& session, std::string_view /*arguments*/) {
  const Thread thread = session.launch().thread();
  const Warp& warp = thread.warp;
  say("  0        8        16       24");
  LaneMask shown = 0;
  for (const simt::exec::Path& path : std::views::reverse(warp.paths().all())) {
    const LaneMask lanes = path.lanes & ~std::exchange(shown, shown | path.lanes);
    if (lanes != 0)
      say("{} {}  {}", (lanes >> thread.lane & 1) != 0 ? '*' : ' ', mask_picture(lanes),
          path_text(thread.code, warp, path));
  }
  if (const LaneMask exited = lanes_of_block(warp) & ~shown) say("  {}  exited", mask_picture(exited));
}

void show_warps(Session& session, std::string_view /*arguments*/) {
  const Thread thread = session.launch().thread();
  say("Block {}:", to_string(thread.warp.block.position));
  for (const Warp& warp : thread.warp.block.warps) {
    const bool exited = warp.live() == 0;
    say("{} warp {:<2} {}  {}", &warp == &thread.warp ? '*' : ' ', warp.index,
        mask_picture(exited ? 0 : warp.paths().top().lanes),
        exited ? "exited" : path_text(thread.code, warp, warp.paths().top()));
  }
}

void show_kernel(Session& session, std::string_view /*arguments*/) {
  const Runner& launch = session.launch();
  const simt::exec::Grid& grid = launch.machine.grid();
  say("Kernel {}: grid {}, block {}, {} bytes of shared memory", grid.program.name, to_string(grid.config.grid),
      to_string(grid.config.block), grid.shared_bytes);
  const std::vector<std::uint64_t> resident = launch.machine.resident_blocks();
  const std::uint64_t started = launch.machine.started_blocks();
  say("Blocks: {} finished, {} running, {} not started", started - resident.size(), resident.size(),
      grid.block_count() - started);
  for (const std::uint64_t index : resident) {
    const simt::exec::Block& block = launch.machine.find({index})->block;
    const auto running = std::ranges::count_if(block.warps, [](const Warp& warp) { return warp.live() != 0; });
    const bool in_focus = launch.has_thread() && &launch.thread().warp.block == &block;
    say("{} block {} {}: {} of {} warps have not exited", in_focus ? '*' : ' ', index, to_string(block.position),
        running, block.warps.size());
  }
}

void show_allocations(Session& session, std::string_view /*arguments*/) {
  // Clang gives these a byte each when it does not optimise. No variable of the user's can share their names.
  constexpr auto kBuiltIn = std::to_array<std::string_view>({"threadIdx", "blockIdx", "blockDim", "gridDim"});
  for (const auto& [address, allocation] : session.launch().machine.grid().environment.memory.allocations()) {
    const bool is_built_in = allocation.kind == simt::MemoryKind::Variable && allocation.bytes == 1 &&
                             std::ranges::count(kBuiltIn, allocation.name) != 0;
    if (!is_built_in) say("{:#x} {:>12} bytes  {}", address, allocation.bytes, allocation.name);
  }
}

}  // namespace

Commands info_commands() {
  static constexpr auto kCommands = std::to_array<Command>({
      {"locals l", "", "this function's variables, across the lanes", show_variables<false>},
      {"args", "", "its arguments", show_variables<true>},
      {"registers r", "[NAME...]", "its PTX registers", show_registers},
      {"shared", "", "this block's shared memory", show_shared},
      {"memory", "", "the allocations of global memory", show_allocations},
      {"masks m lanes", "", "which lanes of this warp are active, and where the others wait", show_masks},
      {"warps w threads", "", "where each warp of this block stands", show_warps},
      {"kernel kernels blocks", "", "the launch, and the blocks that are running", show_kernel},
      {"output", "", "what the launch has printed, which the program shows only once it ends",
       [](Session& session, std::string_view) { write_file("-", session.launch().machine.output()); }},
      {"breakpoints b watchpoints", "", "breakpoints and watchpoints", show_breakpoints},
      {"display", "", "what is printed at every stop",
       [](Session& session, std::string_view) {
         for (const auto& [number, text] : session.settings.displays) say("{}: {}", number, text);
       }},
  });
  return kCommands;
}

}  // namespace warpglass::debug
