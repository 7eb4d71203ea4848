#include <algorithm>
#include <cstdio>
#include <new>

#include "simt/core/error.h"
#include "simt/core/files.h"
#include "simt/core/options.h"
#include "simt/core/terminal.h"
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

}  // namespace
}  // namespace warpglass::cli

int main(int argc, char** argv) {
  using namespace warpglass;
  try {
    const int status = cli::dispatch({argv + 1, argv + argc});
    write_file("-", "");  // Flushes, so that a full disk is an error and not a short file.
    return status;
  } catch (const simt::KernelError& error) {
    std::fprintf(stderr, "%s\n", error.what());  // A finding starts with its own place and severity.
    return exit_status(error.kind());
  } catch (const Error& error) {
    cli::print_error(error.what());
    return exit_status(error.kind());
  } catch (const std::bad_alloc&) {
    cli::print_error("the host is out of memory");
    return exit_status(ErrorKind::Limit);
  } catch (const std::exception& error) {
    cli::print_error(error.what());
    return 1;
  }
}
