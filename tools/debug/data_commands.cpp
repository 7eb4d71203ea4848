#include <algorithm>
#include <climits>

#include "simt/base/error.h"
#include "simt/base/text.h"
#include "tools/debug/arguments.h"
#include "tools/debug/commands.h"
#include "tools/debug/show.h"

namespace warpglass::debug {
namespace {

constexpr int kLinesListed = 10;
constexpr std::uint64_t kMostExamined = 1 << 16;

void print_expression(Session& session, std::string_view arguments) {
  const Format format = take_format(arguments);
  const Expression expression = parse_expression(arguments);
  const auto value = [&](const Thread& thread) { return evaluate(expression, thread); };
  say("{}", across_lanes(session.launch().thread(), arguments, value, Room::Table, format));
}

void print_type(Session& session, std::string_view arguments) {
  const Thread thread = session.launch().thread();
  const DataType* named = thread.find_type(arguments);
  const DataType& type = named != nullptr ? *named : *evaluate(parse_expression(arguments), thread).type;
  std::string members;
  for (const DataType::Member& member : type.members)
    members += fmt::format("\n    {};", trim(member.type->name + " " + member.name));
  say("type = {}{}", type.name, members.empty() ? "" : " {" + members + "\n}");
}

void add_display(Session& session, std::string_view arguments) {
  Settings& settings = session.settings;
  if (arguments.empty()) {
    for (const auto& [number, text] : settings.displays) show_display(session.launch().thread(), number, text);
    return;
  }
  std::string_view expression = arguments;
  take_format(expression);
  parse_expression(expression);
  if (session.has_thread()) show_display(session.launch().thread(), settings.last_display + 1, arguments);
  settings.displays[++settings.last_display] = arguments;
}

void remove_displays(Session& session, std::string_view arguments) {
  if (arguments.empty()) session.settings.displays.clear();
  while (!arguments.empty()) {
    const auto number = static_cast<int>(parse_count("a display's number", take_word(arguments), 1, INT_MAX));
    if (session.settings.displays.erase(number) == 0) fail(ErrorKind::Input, "there is no display {}", number);
  }
}

void examine_memory(Session& session, std::string_view arguments) {
  const Thread thread = session.launch().thread();
  const std::string_view options = arguments.starts_with('/') ? take_word(arguments).substr(1) : "";
  const std::string_view letters = options.substr(std::min(options.find_first_not_of("0123456789"), options.size()));
  const std::string_view digits = options.substr(0, options.size() - letters.size());
  const std::uint64_t count = digits.empty() ? 1 : parse_count("the count", digits, 1, kMostExamined);
  const Value start = evaluate(parse_expression(arguments), thread);

  // Unless the letters say otherwise, memory holds what the pointer says.
  const DataType* unit = start.type->target;
  while (unit != nullptr && unit->kind == DataType::Kind::Array) unit = unit->target;
  Format format = unit == nullptr || !unit->is_scalar() ? 'x' : 0;
  if (format != 0) unit = &builtin_type("int");
  for (const char letter : letters) {
    if (const std::size_t size = std::string_view("bhwg").find(letter); size != std::string_view::npos) {
      if (unit->bytes != 1U << size) unit = &integer_type(true, 1U << size);
    } else {
      const std::string spelled{'/', letter};
      std::string_view word = spelled;
      format = take_format(word);
    }
  }
  std::uint64_t address = integer_of(thread, start);
  // PTX keeps shared addresses in 32 bits.
  if (address >= simt::kSharedStride && address <= UINT32_MAX &&
      thread.warp.grid.environment.memory.find(address) == nullptr) {
    address = generic_address({simt::Space::Shared, address});
  }
  const std::uint64_t across = unit->bytes >= sizeof(int) ? 4 : 8;
  for (std::uint64_t done = 0; done < count;) {
    std::string row = fmt::format("{:#x}:", address);
    try {
      for (const std::uint64_t end = std::min(count, done + across); done < end; ++done, address += unit->bytes) {
        row += '\t' + value_text(thread, {.type = unit, .address = address}, format);
      }
    } catch (const Error&) {
      if (done % across != 0) say("{}", row);
      throw;
    }
    say("{}", row);
  }
  session.repeated = fmt::format("x/{} ({}*){:#x}", options, unit->name, address);
}

void set_variable(Session& session, std::string_view arguments) {
  std::string_view rest = arguments;
  const std::string_view first = take_word(rest);
  // Scripts for gdb start with these, and here they are always so.
  if (first == "pagination" || first == "confirm" || first == "height" || first == "width" || first == "breakpoint")
    return;
  if (first == "var" || first == "variable") arguments = rest;
  const std::size_t equals = arguments.find('=');
  if (equals == std::string_view::npos) fail(ErrorKind::Input, "write 'set var NAME = VALUE'");
  Runner& launch = session.launch();
  const Thread thread = launch.thread();
  const Value target = evaluate(parse_expression(arguments.substr(0, equals)), thread);
  if (!target.address || simt::exec::place_of_generic(*target.address).space == simt::Space::Param) {
    fail(ErrorKind::Input, "only what lies in global, shared or local memory can be set");
  }
  static_cast<void>(thread.bytes_of(target));  // Throws unless it is there.
  const Value value = converted(thread, evaluate(parse_expression(arguments.substr(equals + 1)), thread), *target.type);
  launch.machine.write(id_of(thread.warp), thread.lane, *target.address, thread.bytes_of(value));
}

/// A line here need have no code.
simt::SourceLine listed_place(Session& session, std::string_view text) {
  const std::size_t colon = text.rfind(':');
  const std::string_view number = text.substr(colon + 1);
  if (number.empty() || number.find_first_not_of("0123456789") != std::string_view::npos) {
    const std::optional<simt::SourceLine> line = source_of(session, parse_location(session, text));
    if (!line) fail(ErrorKind::Input, "no function '{}' is known yet", text);
    return *line;
  }
  const auto line = static_cast<int>(parse_count("a line number", number, 1, INT_MAX / 2));
  if (colon == std::string_view::npos) return {current_file(session), line};
  const std::string typed(text.substr(0, colon));
  return {names_file(typed, current_file(session)) ? current_file(session) : typed, line};
}

void list_source(Session& session, std::string_view arguments) {
  simt::SourceLine& next = session.next_listed;
  const std::size_t comma =
      arguments.find('<') == std::string_view::npos ? arguments.find(',') : std::string_view::npos;
  simt::SourceLine from = next;
  if (arguments == "-") {
    from.line -= 2 * kLinesListed;
  } else if (!arguments.empty() || next.file.empty()) {
    from = arguments.empty() ? source_of(session, {}).value_or(simt::SourceLine{})
                             : listed_place(session, trim(arguments.substr(0, comma)));
    if (comma == std::string_view::npos) from.line -= kLinesListed / 2;
  }
  if (from.file.empty())
    fail(ErrorKind::Input, "no source is known until the program runs; 'list FILE:LINE' shows any file");
  const std::vector<std::string>& lines = session.sources.lines(from.file);
  if (lines.empty()) fail(ErrorKind::Input, "cannot read {}", from.file);
  const auto total = static_cast<int>(lines.size());
  if (from.line > total) fail(ErrorKind::Input, "{} has only {} lines", from.file, total);
  from.line = std::max(from.line, 1);
  const std::string_view until = comma == std::string_view::npos ? "" : trim(arguments.substr(comma + 1));
  const int last = std::min(total, until.empty() ? from.line + kLinesListed - 1 : listed_place(session, until).line);
  for (next = from; next.line <= last; ++next.line) say("{}\t{}", next.line, lines[next.line - 1]);
  session.repeated = arguments == "-" ? "list -" : "list";
}

void disassemble_function(Session& session, std::string_view arguments) {
  constexpr std::ptrdiff_t kAround = 10;
  if (!arguments.empty() && arguments != "all") fail(ErrorKind::Input, "write 'disassemble' or 'disassemble all'");
  const Thread thread = session.launch().thread();
  const CodeMap& code = thread.code;
  const Pc pc = path_of(thread.warp, thread.lane)->pc;
  const simt::lower::Origins::Site& site = code.origins.sites[code.origins.site_of_op[pc]];
  const std::vector<simt::ptx::Instruction>& body = code.origins.copies[site.copy].function->body;
  int shown_line = 0;
  for (std::ptrdiff_t index = 0; index < std::ssize(body); ++index) {
    if (arguments.empty() && std::abs(index - site.instruction) > kAround) continue;
    const simt::ptx::Location place =
        body[index].locations.empty() ? simt::ptx::Location{} : body[index].locations.front();
    if (place.line != 0 && std::exchange(shown_line, place.line) != place.line) {
      const std::vector<std::string>& lines = session.sources.lines(code.origins.module->files.at(place.file));
      say("{}\t{}", place.line, place.line <= std::ssize(lines) ? lines[place.line - 1] : "");
    }
    say("{}", instruction_text(code, body[index], index == site.instruction));
  }
}

}  // namespace

Commands data_commands() {
  static constexpr auto kCommands = std::to_array<Command>({
      {"print p", "[/F] EXPRESSION",
       "show a value in every lane that stands with this one\n"
       "C's operators and casts work on variables, threadIdx and its kin, PTX registers (%r1), $lane and $warp.\n"
       "x[0]@8 is eight elements. F is x (hex), d, u, o, t (binary), c or f.",
       print_expression},
      {"display disp", "[/F] [EXPRESSION]", "print it at every stop", add_display},
      {"undisplay", "[NUMBER...]", "stop doing so", remove_displays},
      {"ptype whatis", "EXPRESSION", "show its type", print_type},
      {"x", "[/NFU] ADDRESS",
       "show global, shared or local memory\nN units in format F, as for print. U is b, h, w or g: 1, 2, 4 or 8 bytes. "
       "For example: x/8fw &tile[1][0]",
       examine_memory},
      {"set", "var NAME = VALUE", "change a variable of this thread, or memory", set_variable},
      {"list l", "[LOCATION | FIRST,LAST | -]", "show source lines", list_source},
      {"disassemble", "[all]", "show the PTX around this instruction, or its whole function", disassemble_function},
  });
  return kCommands;
}

}  // namespace warpglass::debug
