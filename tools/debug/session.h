// Reads commands and runs them: in `warpglass debug` while there is no program, and in the program at a stop.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "simt/instruments/debugger.h"
#include "tools/debug/console.h"
#include "tools/debug/runner.h"

namespace warpglass::debug {

class Session : public simt::Debugger {
 public:
  /// `request` is null inside the program.
  Session(Settings handed, const Request* request);

  void add_module(const simt::ptx::Module& module, std::string_view text) override;
  void add_kernel(const simt::Program& program, simt::lower::Origins origins) override;
  std::vector<simt::Counters> run(simt::exec::Grid& grid, simt::check::Checker* checker) override;

  /// Until the user quits. Returns the exit status.
  int run_outside();

  /// Nothing at the end of the input.
  std::optional<ScriptLine> next_line(const std::string& prompt);
  /// Throws ErrorKind::Input unless a launch is stopped.
  [[nodiscard]] Runner& launch() const;
  [[nodiscard]] bool is_stopped() const { return launch_ != nullptr; }
  [[nodiscard]] bool has_thread() const { return is_stopped() && launch_->has_thread(); }
  /// Whether `units` are all that the program has.
  [[nodiscard]] bool knows_all_code() const { return request_ != nullptr && !request_->modules.empty(); }

  void start_program(std::string_view arguments);
  /// The program's process ends here, and `warpglass debug` goes on with that command.
  [[noreturn]] void end_program(std::string next_command);
  void quit();
  /// Lets the program go on from a launch that has finished or failed.
  void leave_launch() { done_ = true; }

  Settings settings;
  Sources sources;
  std::vector<std::shared_ptr<const Unit>> units;
  Watches watches;
  simt::SourceLine next_listed;  ///< Where `list` goes on.
  std::string repeated;          ///< What an empty line runs.
  std::string last_heading;      ///< Of the last stop. A step repeats only what has changed.
  std::string last_focus;
  std::size_t scripts_read = 0;
  int last_hit = 0;  ///< The breakpoint of the last stop, if it had one.

 private:
  void read_commands();
  void drop_launch_watches();

  const Request* request_;
  std::map<const simt::ptx::Function*, std::shared_ptr<const Unit>> units_by_kernel_;
  std::map<const simt::Program*, CodeMap> kernels_;
  Runner* launch_ = nullptr;
  bool done_ = false;
  bool warned_of_no_variables_ = false;
  int status_ = 0;
};

}  // namespace warpglass::debug
