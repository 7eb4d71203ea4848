#include "tools/debug/show.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "simt/base/error.h"
#include "simt/base/terminal.h"
#include "simt/base/text.h"
#include "tools/debug/arguments.h"
#include "tools/debug/value_text.h"

namespace warpglass::debug {
namespace {

std::string painted(Style style, std::string_view text) { return Painter::for_stream(stdout)(style, text); }

/// A library's template arguments can run to pages.
std::string shortened(const std::string& function) {
  constexpr std::size_t kLongestName = 80;
  const std::size_t open = function.find('<');
  const std::size_t close = function.rfind('>');
  if (function.size() <= kLongestName || open > close || close == std::string::npos) return function;
  return function.substr(0, open) + "<...>" + function.substr(close + 1);
}

std::string focus_text(const Thread& thread) {
  const Warp& warp = thread.warp;
  const simt::exec::Path* path = path_of(warp, thread.lane);
  const char* remark = path->wait == simt::exec::Wait::Barrier ? ", at the barrier"
                       : path != &warp.paths().top()           ? ", waiting"
                                                               : "";
  return fmt::format("[block {}, warp {}, {}{}; thread {}]", to_string(warp.block.position), warp.index,
                     lanes_text(lanes_with(warp, thread.lane)), remark, to_string(thread.position()));
}

/// Prints what has changed since the last stop, and then the line.
void show_changes(Session& session, std::string_view prefix) {
  const Thread thread = session.launch().thread();
  const StackFrame frame = thread.selected_frame();
  const std::string heading = fmt::format("{} {} {}", frame.code->function, frame.code->copy, frame.depth);
  if (std::exchange(session.last_heading, heading) != heading || !prefix.empty())
    say("{}{}", prefix, frame_text(thread, false));
  const std::string focus = focus_text(thread);
  if (std::exchange(session.last_focus, focus) != focus || !prefix.empty()) say("{}", painted(Style::Cyan, focus));
  show_line(session, thread);
}

/// Returns what goes before the function's name.
std::string announce(Session& session, const Stop& stop) {
  switch (stop.cause) {
    case Stop::Cause::Arrived: return "";
    case Stop::Cause::Fault: say("\n{}", stop.message); return "Stopped in ";
    case Stop::Cause::Interrupt: say(""); return "Interrupted in ";
    case Stop::Cause::WarpEnd: say("[The warp has finished; switching to the next]"); return "";
    case Stop::Cause::StartOfHistory: say("No more reverse-execution history."); return "";
    case Stop::Cause::LaunchEnd: say("[Kernel {} has finished]", session.launch().code.program.name); return "";
    case Stop::Cause::Trap: break;
  }
  const Breakpoint& first =
      *std::ranges::find(session.settings.breakpoints, stop.breakpoints.front(), &Breakpoint::number);
  const std::string title = painted(Style::Bold, first.title());
  if (first.kind != Breakpoint::Kind::Code) {
    say("\n{}: {}", title, stop.message);
    return "Stopped in ";
  }
  say("{}", stop.message);
  return stop.lanes == 0 ? title + ", " : fmt::format("{} for {}, ", title, lanes_text(stop.lanes));
}

}  // namespace

std::string frame_text(const Thread& thread, bool numbered) {
  const CodeFrame& frame = *thread.selected_frame().code;
  std::vector<std::string> arguments;
  for (const Variable& variable : frame.scopes.empty() ? std::span<const Variable>() : frame.scopes.back()->variables) {
    if (!variable.parameter) continue;
    std::string text = "...";
    try {
      if (variable.type->is_scalar()) text = value_text(thread, thread.value_of(variable));
    } catch (const Error&) {
      text = "?";
    }
    arguments.push_back(fmt::format("{}={}", variable.name, text));
  }
  return fmt::format("{}{} ({}) at {}:{}", numbered ? fmt::format("#{:<3}", thread.frame) : "",
                     painted(Style::Yellow, shortened(frame.function)), fmt::join(arguments, ", "),
                     painted(Style::Green, frame.where.file), frame.where.line);
}

std::string instruction_text(const CodeMap& code, const simt::ptx::Instruction& instruction, bool is_next) {
  std::string text;
  const std::vector<std::string>& lines = code.unit->ptx_lines;
  for (std::size_t line = instruction.ptx_line - 1; line < lines.size() && text.find(';') == std::string::npos;
       ++line) {
    std::string part = lines[line].substr(0, lines[line].find("//"));
    std::ranges::replace(part, '\t', ' ');
    for (const std::string_view word : split(part, ' ')) text += word.empty() ? "" : fmt::format(" {}", word);
  }
  return fmt::format("{} *{:<5}{}", is_next ? "=>" : "  ", instruction.ptx_line, text);
}

void show_line(Session& session, const Thread& thread) {
  constexpr int kLinesListedBefore = 5;
  const simt::SourceLine& where = thread.selected_frame().code->where;
  const std::vector<std::string>& lines = session.sources.lines(where.file);
  const bool is_there = where.line >= 1 && static_cast<std::size_t>(where.line) <= lines.size();
  say("{}\t{}", where.line, is_there ? lines[where.line - 1] : "in " + where.file + ", which cannot be read");
  session.next_listed = {.file = where.file, .line = std::max(where.line - kLinesListedBefore, 1)};
}

void show_place(Session& session) {
  session.last_focus.clear();
  show_changes(session, "");
}

void show_display(const Thread& thread, int number, std::string_view text) {
  const std::string name = fmt::format("{}: {}", number, text);
  const Format format = take_format(text);
  const Expression expression = parse_expression(text);
  say("{}",
      across_lanes(thread, name, [&](const Thread& each) { return evaluate(expression, each); }, Room::Table, format));
}

void show_stop(Session& session, const Stop& stop, bool with_instruction) {
  const std::string prefix = announce(session, stop);
  session.last_hit = stop.breakpoints.empty() ? 0 : stop.breakpoints.front();
  Settings& settings = session.settings;
  std::erase_if(settings.breakpoints, [&](const Breakpoint& breakpoint) {
    if (std::ranges::count(stop.breakpoints, breakpoint.number) == 0) return false;
    for (const std::string& line : std::views::reverse(breakpoint.commands)) settings.script.push_front({line});
    return breakpoint.temporary;
  });
  if (!session.has_thread()) return;

  show_changes(session, prefix);
  if (stop.cause == Stop::Cause::Interrupt && settings.batch) fail(ErrorKind::Interrupted, "stopped by Ctrl-C");
  const Thread thread = session.launch().thread();
  const simt::ptx::Instruction* next = thread.code.instruction(path_of(thread.warp, thread.lane)->pc);
  const bool is_source = !thread.code.origins.module->files.empty();
  if (next != nullptr && is_source && (with_instruction || !thread.code.is_described()))
    say("{}", instruction_text(thread.code, *next, true));
  for (const auto& [number, text] : settings.displays) {
    try {
      show_display(thread, number, text);
    } catch (const Error&) {
      continue;  // It is out of scope.
    }
  }
}

}  // namespace warpglass::debug
