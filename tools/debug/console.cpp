#include "tools/debug/console.h"

#include <histedit.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <clocale>
#include <memory>

#include "simt/base/terminal.h"
#include "simt/base/text.h"

namespace warpglass::debug {
namespace {

std::atomic<bool> interrupt_pressed = false;

struct Prompting {
  std::string prompt;
  const std::vector<std::string_view>& commands;
};

Prompting& prompting_of(EditLine* editor) {
  void* data = nullptr;
  el_get(editor, EL_CLIENTDATA, &data);
  return *static_cast<Prompting*>(data);
}

char* prompt_of(EditLine* editor) { return prompting_of(editor).prompt.data(); }

unsigned char complete_command(EditLine* editor, int /*key*/) {
  const LineInfo* line = el_line(editor);
  const std::string_view typed(line->buffer, line->cursor);
  std::vector<std::string_view> matches = prompting_of(editor).commands;
  std::erase_if(matches, [&](std::string_view name) { return !name.starts_with(typed); });
  if (matches.size() != 1) return CC_ERROR;
  el_insertstr(editor, fmt::format("{} ", matches.front().substr(typed.size())).c_str());
  return CC_REFRESH;
}

unsigned char abandon_line(EditLine* /*editor*/, int /*key*/) {
  interrupt_pressed = true;
  return CC_EOF;
}

std::optional<std::string> edit_line(Prompting prompting, const std::vector<std::string>& earlier) {
  const std::unique_ptr<History, void (*)(History*)> past(history_init(), history_end);
  HistEvent event;
  history(past.get(), &event, H_SETSIZE, static_cast<int>(earlier.size()) + 1);
  for (const std::string& line : earlier) history(past.get(), &event, H_ENTER, line.c_str());

  const std::unique_ptr<EditLine, void (*)(EditLine*)> editor(el_init("warpglass", stdin, stdout, stderr), el_end);
  el_set(editor.get(), EL_CLIENTDATA, &prompting);
  el_set(editor.get(), EL_PROMPT, prompt_of);
  el_set(editor.get(), EL_EDITOR, "emacs");
  el_set(editor.get(), EL_SIGNAL, 1);
  el_set(editor.get(), EL_HIST, history, past.get());
  el_set(editor.get(), EL_ADDFN, "complete", "Complete a command", complete_command);
  el_set(editor.get(), EL_BIND, "^I", "complete", nullptr);
  // Ctrl-C is a key here. As a signal, the editor would send it on to the supervisor, which would send it back.
  el_set(editor.get(), EL_SETTY, "-d", "-intr", nullptr);
  el_set(editor.get(), EL_ADDFN, "abandon", "Abandon the line", abandon_line);
  el_set(editor.get(), EL_BIND, "^C", "abandon", nullptr);
  el_set(editor.get(), EL_BIND, "^R", "em-inc-search-prev", nullptr);
  el_set(editor.get(), EL_BIND, "^W", "ed-delete-prev-word", nullptr);
  el_source(editor.get(), nullptr);
  for (int count = 0;;) {
    InterruptCatcher::take();
    el_set(editor.get(), EL_PREP_TERM, 1);  // Before the prompt, or a Ctrl-C that answers it at once is lost.
    if (const char* line = el_gets(editor.get(), &count)) return line;
    const bool interrupted = InterruptCatcher::take();
    say("{}", interrupted ? "" : "quit");
    if (!interrupted) return std::nullopt;
  }
}

/// A byte at a time, since the program and the debugger's other process go on reading where this stops.
std::optional<std::string> read_unbuffered() {
  std::string line;
  char letter = 0;
  while (!line.ends_with('\n') && TEMP_FAILURE_RETRY(::read(STDIN_FILENO, &letter, 1)) == 1) line += letter;
  return line.empty() ? std::nullopt : std::optional(line);
}

}  // namespace

bool input_is_terminal() { return ::isatty(STDIN_FILENO) != 0; }

std::optional<std::string> read_line(const std::string& prompt, std::vector<std::string>& history,
                                     const std::vector<std::string_view>& commands) {
  if (input_is_terminal() && !is_terminal(stdout)) fmt::print(stderr, "{}", prompt);
  if (!input_is_terminal() || !is_terminal(stdout)) return read_unbuffered();
  // The editor needs the user's alphabet, and the program must keep its own locale.
  const locale_t users = ::newlocale(LC_CTYPE_MASK, "", nullptr);
  const locale_t programs = ::uselocale(users);
  std::optional<std::string> line = edit_line({prompt, commands}, history);
  ::uselocale(programs);
  if (users != nullptr) ::freelocale(users);
  const std::string_view text = line ? trim(*line) : "";
  if (!text.empty() && (history.empty() || history.back() != text)) history.emplace_back(text);
  return line;
}

InterruptCatcher::InterruptCatcher() {
  struct sigaction action = {};
  action.sa_handler = [](int /*signal*/) { interrupt_pressed = true; };
  ::sigaction(SIGINT, &action, &previous_);
}

InterruptCatcher::~InterruptCatcher() { ::sigaction(SIGINT, &previous_, nullptr); }

bool InterruptCatcher::take() { return interrupt_pressed && interrupt_pressed.exchange(false); }

}  // namespace warpglass::debug
