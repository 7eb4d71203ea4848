// Finding a command by its name, and those that are about commands: help, info, source and echo.
#include "tools/debug/commands.h"

#include <algorithm>
#include <cctype>

#include "simt/base/error.h"
#include "simt/base/files.h"
#include "simt/base/text.h"
#include "tools/debug/arguments.h"

namespace warpglass::debug {
namespace {

constexpr std::size_t kMostQueuedLines = 100'000;

Commands general_commands();

std::vector<std::pair<std::string_view, Commands>> command_groups() {
  return {{"Running", running_commands()},
          {"Breakpoints", breakpoint_commands()},
          {"Threads and frames", focus_commands()},
          {"Data and source", data_commands()},
          {"Others", general_commands()}};
}

std::vector<Command> all_commands() {
  std::vector<Command> all;
  for (const auto& [heading, commands] : command_groups()) all.insert(all.end(), commands.begin(), commands.end());
  return all;
}

Command find_command(Commands commands, std::string_view typed, std::string_view help) {
  std::vector<std::string_view> names;
  std::vector<std::string_view> begun;
  for (const Command& command : commands) {
    if (std::ranges::count(split(command.names, ' '), typed) != 0) return command;
    names.push_back(command.name());
    if (command.name().starts_with(typed)) begun.push_back(command.name());
  }
  if (begun.size() == 1) return find_command(commands, begun.front(), help);
  if (!begun.empty()) fail(ErrorKind::Input, "'{}' may be {}", typed, join_words(begun));
  const std::string guess = suggestion(typed, names);
  fail(ErrorKind::Input, "unknown command '{}'{}", typed,
       guess.empty() ? fmt::format("; '{}' lists them", help) : guess);
}

std::string usage_of(const Command& command) {
  std::string names;
  for (const std::string_view name : split(command.names, ' '))
    names += fmt::format("{}{}", names.empty() ? "" : ", ", name);
  return fmt::format("{} {}", names, command.arguments);
}

void list_commands(Commands commands, std::string_view prefix) {
  for (const Command& command : commands) {
    say("  {:<38} {}", fmt::format("{}{}", prefix, usage_of(command)), command.help.substr(0, command.help.find('\n')));
  }
}

void show_info(Session& session, std::string_view arguments) {
  std::string_view subject = take_word(arguments);
  if (subject == "cuda") subject = take_word(arguments);
  if (subject.empty()) return list_commands(info_commands(), "info ");
  find_command(info_commands(), subject, "info").run(session, arguments);
}

void show_help(Session& /*session*/, std::string_view arguments) {
  if (arguments.empty()) {
    for (const auto& [heading, commands] : command_groups()) {
      say("{}:", heading);
      list_commands(commands, "");
    }
    return say("'help COMMAND' says more. A name may be cut short, and an empty line repeats a step.");
  }
  const Command command = find_command(all_commands(), take_word(arguments), "help");
  if (command.name() == "info") return list_commands(info_commands(), "info ");
  say("{}\n{}", trim(usage_of(command)), command.help);
}

void source_script(Session& session, std::string_view file) {
  if (file.empty()) fail(ErrorKind::Input, "'source' needs a file");
  std::deque<ScriptLine>& script = session.settings.script;
  const std::vector<std::string> lines = lines_of(read_file(std::filesystem::path(session.settings.folder) / file));
  if (script.size() + lines.size() > kMostQueuedLines || ++session.scripts_read > kMostQueuedLines / 10) {
    script.clear();
    fail(ErrorKind::Input, "scripts have more than {} lines to run, or read themselves", kMostQueuedLines);
  }
  for (std::size_t index = lines.size(); index-- > 0;) {
    script.push_front({std::string(trim(lines[index])), fmt::format("{}:{}", file, index + 1)});
  }
}

void echo_text(Session& /*session*/, std::string_view text) {
  std::string shown;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool escaped = text[at] == '\\' && at + 1 < text.size();
    if (escaped) ++at;
    shown += escaped && text[at] == 'n' ? '\n' : escaped && text[at] == 't' ? '\t' : text[at];
  }
  write_file("-", shown);
}

Commands general_commands() {
  static constexpr auto kCommands = std::to_array<Command>({
      {"info i", "WHAT", "show locals, registers, masks, warps, shared memory...", show_info},
      {"source", "FILE", "run the commands in a file", source_script},
      {"echo", "TEXT", "print text; \\n ends a line", echo_text},
      {"help h", "[COMMAND]", "list the commands, or explain one", show_help},
      {"quit q exit", "", "end the program and the debugger",
       [](Session& session, std::string_view) { session.quit(); }},
  });
  return kCommands;
}

}  // namespace

std::vector<std::string_view> command_names() {
  std::vector<std::string_view> names;
  for (const Command& command : all_commands()) names.push_back(command.name());
  return names;
}

void run_command(Session& session, std::string_view line) {
  line = trim(line);
  if (line.empty() || line.starts_with('#')) return;
  session.repeated.clear();
  const auto is_in_name = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '_';
  };
  const std::size_t length = std::max<std::size_t>(std::ranges::find_if_not(line, is_in_name) - line.begin(), 1);
  const Command command = find_command(all_commands(), line.substr(0, length), "help");
  if (command.repeats) session.repeated = line;
  command.run(session, trim(line.substr(length)));
}

}  // namespace warpglass::debug
