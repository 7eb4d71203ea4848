#include <algorithm>

#include "simt/base/error.h"
#include "tools/debug/arguments.h"
#include "tools/debug/commands.h"
#include "tools/debug/show.h"

namespace warpglass::debug {
namespace {

/// Nothing can run after a fault, or after the last warp. Going on from there hands the launch back to the program.
bool leaves_launch(Session& session) {
  const Machine& machine = session.launch().machine;
  if (!machine.fault() && !machine.finished()) return false;
  session.leave_launch();
  return true;
}

void stop_at_next_launch(Session& session) { add_breakpoint(session, {.temporary = true}); }

void start_in_kernel(Session& session, std::string_view arguments) {
  stop_at_next_launch(session);
  session.start_program(arguments);
}

void kill_program(Session& session, std::string_view /*arguments*/) {
  static_cast<void>(session.launch());
  session.end_program("echo [The program was killed]\\n");
}

void continue_all(Session& session, std::string_view arguments) {
  const std::uint64_t times = parse_times(arguments);
  if (leaves_launch(session)) return;
  const auto last = std::ranges::find(session.settings.breakpoints, session.last_hit, &Breakpoint::number);
  if (times > 1 && last == session.settings.breakpoints.end())
    fail(ErrorKind::Input, "a count needs a stop at a breakpoint");
  if (times > 1) last->to_ignore = times - 1;
  const Stop stop = session.launch().resume();
  stop.cause == Stop::Cause::LaunchEnd ? session.leave_launch() : show_stop(session, stop);
}

template <Stride kStride>
void step_forwards(Session& session, std::string_view arguments) {
  for (std::uint64_t left = parse_times(arguments); left > 0; --left) {
    if (leaves_launch(session)) return session.launch().machine.fault() ? void() : stop_at_next_launch(session);
    const Stop stop = session.launch().step(kStride);
    show_stop(session, stop, kStride == Stride::Instruction);
    if (stop.cause != Stop::Cause::Arrived) return;
  }
}

void run_until(Session& session, std::string_view arguments) {
  if (leaves_launch(session)) return;
  Runner& launch = session.launch();
  const CodeMap& code = launch.code;
  const StackFrame from = launch.thread().selected_frame();
  const std::vector<Pc> targets = arguments.empty() ? std::vector<Pc>() : code.find(parse_location(session, arguments));
  if (!arguments.empty() && targets.empty())
    fail(ErrorKind::Input, "kernel {} has no code at {}", code.program.name, arguments);
  show_stop(session, launch.run_to([&](const simt::exec::Path& path) {
    if (!targets.empty()) return std::ranges::count(targets, path.pc) != 0;
    const std::uint32_t depth = depth_of(code, path);
    const bool is_further = depth == from.depth && code.program.lines[code[path.pc].line].line > from.code->where.line;
    return code[path.pc].starts_line && (is_further || depth < from.depth);
  }));
}

template <Stride kStride>
void step_backwards(Session& session, std::string_view arguments) {
  show_stop(session, session.launch().step_backwards(kStride, parse_times(arguments)), kStride == Stride::Instruction);
}

}  // namespace

Commands running_commands() {
  static constexpr auto kCommands = std::to_array<Command>({
      {"run r", "[ARGUMENTS]", "start the program, or start it again",
       [](Session& session, std::string_view arguments) { session.start_program(arguments); }},
      {"start", "[ARGUMENTS]", "likewise, and stop at the first line of the first kernel", start_in_kernel},
      {"continue c", "[N]",
       "run all warps to the next stop\nWith N, passes this breakpoint N - 1 times. Warps take turns, a line each.",
       continue_all, true},
      {"next n", "[N]",
       "run this warp to its next line, over calls\nOther warps run only while it waits for them. At a branch that "
       "splits it, one side runs and then the other.",
       step_forwards<Stride::LineOverCalls>, true},
      {"step s", "[N]", "likewise, into calls", step_forwards<Stride::Line>, true},
      {"stepi si ni nexti", "[N]", "run one PTX instruction of this warp", step_forwards<Stride::Instruction>, true},
      {"finish", "", "run this warp out of the selected function", step_forwards<Stride::OutOfFunction>, true},
      {"until u advance", "[LOCATION]", "run this warp to there, or out of a loop", run_until, true},
      {"reverse-continue rc", "",
       "go back to the last breakpoint, watchpoint or finding\nGoing back runs the launch again from its inputs, and "
       "so reaches no earlier launch.",
       [](Session& session, std::string_view) { show_stop(session, session.launch().resume_backwards()); }, true},
      {"reverse-next rn", "[N]", "go back a line of this warp, over calls", step_backwards<Stride::LineOverCalls>,
       true},
      {"reverse-step rs back", "[N]", "likewise, into calls", step_backwards<Stride::Line>, true},
      {"reverse-stepi rsi", "[N]", "go back one PTX instruction of this warp", step_backwards<Stride::Instruction>,
       true},
      {"reverse-finish", "", "go back to the line that called this function", step_backwards<Stride::OutOfFunction>,
       true},
      {"rewind", "", "go back to the start of the launch",
       [](Session& session, std::string_view) { show_stop(session, session.launch().rewind()); }},
      {"record", "", "do nothing: a launch can always be stepped backwards", [](Session&, std::string_view) {}},
      {"kill k", "", "end the program", kill_program},
  });
  return kCommands;
}

}  // namespace warpglass::debug
