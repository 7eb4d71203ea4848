#include <algorithm>
#include <cstdio>
#include <new>

#include "simt/base/error.h"
#include "simt/base/file_claims.h"
#include "simt/base/files.h"
#include "simt/base/interrupt.h"
#include "simt/base/signals.h"
#include "simt/base/terminal.h"
#include "simt/instruments/options.h"
#include "tools/cli/commands.h"

namespace warpglass::cli {

int run_named_command(std::string_view name, std::vector<std::string> arguments) {
  const auto* command = std::ranges::find(kCommands, name, &Command::name);
  if (command == kCommands.end()) {
    std::vector<std::string_view> names(kCommands.size());
    std::ranges::transform(kCommands, names.begin(), &Command::name);
    if (name.starts_with('-')) fail(ErrorKind::Input, "'{}' must follow a command: {}", name, join_words(names));
    fail(ErrorKind::Input, "unknown command '{}'{}\n'warpglass --help' lists the commands.", name,
         suggestion(name, names));
  }
  CommandLine line(command->name, command->summary, std::move(arguments));
  const FileClaims claims;
  try {
    return command->run(line);
  } catch (const HelpShown&) {
    return 0;
  }
}

namespace {

int dispatch(const std::vector<std::string>& words) {
  if (words.empty()) {
    run_named_command("help", {});
    return exit_status(ErrorKind::Input);
  }
  const std::string& first = words.front();
  if (first == "--version") {
    fmt::print("warpglass {}\n", WARPGLASS_VERSION);
    return 0;
  }
  return run_named_command(first == "--help" || first == "-h" ? "help" : first, {words.begin() + 1, words.end()});
}

void print_error(const char* message) {
  std::fprintf(stderr, "warpglass: %s %s\n", Painter::for_stream(stderr)(Style::Red, "error:").c_str(), message);
}

int status_of_command(const std::vector<std::string>& words) {
  try {
    const int status = dispatch(words);
    if (status == 0) write_file("-", "");  // Flushes, so that a full disk is an error and not a short file.
    return status;
  } catch (const simt::KernelError& error) {
    std::fprintf(stderr, "%s\n", error.what());  // A finding starts with its own place and severity.
    return exit_status(error.kind());
  } catch (const Error& error) {
    print_error(error.what());
    return exit_status(error.kind());
  } catch (const std::bad_alloc&) {
    print_error("the host is out of memory");
    return exit_status(ErrorKind::Limit);
  } catch (const std::exception& error) {
    print_error(error.what());
    return 1;
  }
}

}  // namespace
}  // namespace warpglass::cli

int main(int argc, char** argv) {
  using namespace warpglass;
  survive_signal(SIGXFSZ);
  const int status = cli::status_of_command({argv + 1, argv + argc});
  const int signal = InterruptGuard::received_signal();
  return status == exit_status(ErrorKind::Interrupted) && signal != 0 ? status_after_signal(signal) : status;
}
