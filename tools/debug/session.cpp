#include "tools/debug/session.h"

#include <unistd.h>

#include <boost/program_options/parsers.hpp>

#include "simt/base/error.h"
#include "simt/base/terminal.h"
#include "simt/base/text.h"
#include "simt/cuda/process.h"
#include "simt/cuda/verdict.h"
#include "simt/instruments/options.h"
#include "tools/debug/commands.h"
#include "tools/debug/show.h"

namespace warpglass::debug {
namespace {

std::uint64_t hits_of(const Settings& settings) {
  std::uint64_t hits = 0;
  for (const Breakpoint& breakpoint : settings.breakpoints) hits += breakpoint.hits;
  return hits;
}

std::vector<std::string> words_of(std::string_view arguments) try {
  return boost::program_options::split_unix(std::string(arguments));
} catch (const std::runtime_error& error) {
  fail(ErrorKind::Input, "cannot read the arguments: {}", error.what());
}

/// What `run` would end with, had it got only this far.
int status_of(const Runner& launch) {
  const Machine& machine = launch.machine;
  if (machine.fault()) return exit_status(machine.fault()->kind());
  if (machine.checker() == nullptr) return 0;
  const bool has_error =
      std::ranges::count(machine.checker()->end_launch(), simt::Severity::Error, &simt::Finding::severity) != 0;
  return has_error || launch.has_shown_error ? exit_status(ErrorKind::Fault) : 0;
}

}  // namespace

Session::Session(Settings handed, const Request* request)
    : settings(std::move(handed)), sources(settings.folder), request_(request) {}

void Session::add_module(const simt::ptx::Module& module, std::string_view text) {
  const auto& unit = units.emplace_back(std::make_shared<Unit>(module, text));
  if (module.files.empty()) sources.add(unit->name, unit->ptx_lines);
  for (const simt::ptx::Function& function : module.functions) units_by_kernel_[&function] = unit;
}

void Session::add_kernel(const simt::Program& program, simt::lower::Origins origins) {
  kernels_.erase(&program);
  const std::shared_ptr<const Unit>& unit = units_by_kernel_.at(origins.copies.front().function);
  kernels_.try_emplace(&program, unit, program, std::move(origins));
}

std::vector<simt::Counters> Session::run(simt::exec::Grid& grid, simt::check::Checker* checker) {
  const InterruptCatcher catcher;
  Runner runner(grid, checker, kernels_.at(&grid.program), sources, settings, watches);
  const std::uint64_t hits_before = hits_of(settings);
  const Stop stop = runner.resume();
  if (stop.cause != Stop::Cause::LaunchEnd) {
    // Should the process be killed while it is stopped, the rest of the script is not to run again.
    std::deque<ScriptLine> script = std::exchange(settings.script, {});
    save_settings(settings);
    settings.script = std::move(script);

    launch_ = &runner;
    last_heading = last_focus = "";
    if (!runner.code.is_described() && !std::exchange(warned_of_no_variables_, true)) {
      say("This PTX does not describe its variables, so 'print' and 'info registers' show its registers.");
    }
    show_stop(*this, stop);
    read_commands();
    launch_ = nullptr;
  }
  const std::size_t breakpoints = settings.breakpoints.size();
  drop_launch_watches();
  const bool changed = stop.cause != Stop::Cause::LaunchEnd || hits_of(settings) != hits_before;
  if (changed || settings.breakpoints.size() != breakpoints) save_settings(settings);

  std::string output = runner.machine.output();
  grid.keep_output(0, output);
  if (runner.machine.fault()) throw simt::KernelError(*runner.machine.fault());
  return runner.machine.grid().line_counters();
}

void Session::drop_launch_watches() {
  std::erase_if(settings.breakpoints, [&](const Breakpoint& breakpoint) {
    const auto watch = watches.find(breakpoint.number);
    if (watch == watches.end() || watch->second.space() == simt::Space::Global) return false;
    say("{} is deleted, because {} ends with the launch.", breakpoint.title(), breakpoint.subject);
    return true;
  });
}

int Session::run_outside() {
  const InterruptCatcher catcher;
  read_commands();
  return settings.script_failed ? exit_status(ErrorKind::Input) : status_;
}

std::optional<ScriptLine> Session::next_line(const std::string& prompt) {
  if (!settings.script.empty()) {
    ScriptLine line = std::move(settings.script.front());
    settings.script.pop_front();
    return line;
  }
  const auto typed = settings.batch ? std::nullopt : read_line(prompt, settings.typed, command_names());
  return typed ? std::optional(ScriptLine{std::string(trim(*typed))}) : std::nullopt;
}

void Session::read_commands() {
  for (done_ = false; !done_;) {
    const bool is_scripted = !settings.script.empty();
    const std::optional<ScriptLine> line = next_line("(warpglass) ");
    if (!line) return quit();
    try {
      InterruptCatcher::take();
      run_command(*this, line->text.empty() && !is_scripted ? std::string(repeated) : line->text);
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::Interrupted) {
        launch_ = nullptr;
        throw;
      }
      settings.script_failed |= is_scripted || !input_is_terminal();
      fmt::print(stderr, "{}{} {}\n", line->origin.empty() ? "" : line->origin + ": ",
                 Painter::for_stream(stderr)(Style::Red, "error:"), error.what());
    }
  }
}

Runner& Session::launch() const {
  if (launch_ == nullptr) fail(ErrorKind::Input, "the program is not being run; 'start' stops in its first kernel");
  return *launch_;
}

void Session::start_program(std::string_view arguments) {
  if (request_ == nullptr) end_program(fmt::format("run {}", arguments));
  settings.killed = false;
  save_settings(settings);
  status_ = request_->run(words_of(arguments));
  settings = load_settings();
  if (!settings.killed)
    say("[The program exited {}]", status_ == 0 ? "normally" : fmt::format("with status {}", status_));
}

void Session::end_program(std::string next_command) {
  settings.script.push_front({std::move(next_command)});
  settings.killed = true;
  save_settings(settings);
  const int status = status_of(launch());
  simt::cuda::report_verdict(status);
  std::fflush(nullptr);
  ::_exit(status);
}

void Session::quit() {
  if (request_ == nullptr) end_program("quit");
  done_ = true;
}

}  // namespace warpglass::debug
