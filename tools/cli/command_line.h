// A command declares its options here, then calls parse(). Boost.Program_options stays behind this header.
#pragma once

#include <concepts>
#include <functional>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "simt/base/text.h"

namespace warpglass::cli {

/// Thrown by parse() once it has printed the help; the program then ends with status 0.
struct HelpShown {};

/// Names are given without dashes: "epochs", "output,o" for both --output and -o, ",I" for -I alone.
class CommandLine {
 public:
  /// Gets the option's spelling, for error messages, and its value.
  using Reader = std::function<void(std::string_view what, const std::string& text)>;

  CommandLine(std::string_view command, std::string_view summary, std::vector<std::string> arguments);

  /// What follows "warpglass COMMAND" in the help. Call it once for each form.
  void usage(std::string_view form) { forms_.emplace_back(form); }
  /// Text under the options, such as examples.
  void epilogue(std::string_view text) { epilogue_ = text; }
  /// The heading of the options declared from now on.
  void section(std::string_view heading) { section_ = heading; }

  /// Calls `read` each time the option is given. The help names `default_text` unless it is empty.
  void option(std::string_view name, std::string_view value_name, std::string_view help, Reader read,
              std::string_view default_text = "");

  // With these, the target's present value is the default. It must live until parse().
  void flag(std::string_view name, bool& target, std::string_view help);
  void option(std::string_view name, std::string_view value_name, std::string& target, std::string_view help);
  void option(std::string_view name, std::string_view value_name, double& target, std::string_view help);
  /// May be repeated.
  void option(std::string_view name, std::string_view value_name, std::vector<std::string>& target,
              std::string_view help);

  template <std::integral T>
  void option(std::string_view name, std::string_view value_name, T& target, std::string_view help,
              std::uint64_t least = 0, std::uint64_t most = std::numeric_limits<T>::max()) {
    option(name, value_name, help, count_reader<T>(target, least, most), std::to_string(target));
  }

  template <std::integral T>
  void option(std::string_view name, std::string_view value_name, std::optional<T>& target, std::string_view help,
              std::uint64_t least = 0, std::uint64_t most = std::numeric_limits<T>::max()) {
    option(name, value_name, help, count_reader<T>(target, least, most));
  }

  /// Makes parse() keep the words after "--" apart, in `target`. Otherwise they are operands.
  void after_dashes(std::vector<std::string>& target) { after_dashes_ = &target; }

  /// Makes parse() call `check` once it has read every option.
  void after_parsing(std::function<void()> check) { checks_.push_back(std::move(check)); }

  /// Reads the options and returns the operands, of which there must be from `least` to `most`.
  /// Negative numbers are operands. Throws ErrorKind::Input or HelpShown.
  std::vector<std::string> parse(std::size_t least = 0, std::size_t most = 0);
  static constexpr std::size_t kAny = std::numeric_limits<std::size_t>::max();

  /// Whether parse() met the option, named as when it was declared.
  [[nodiscard]] bool given(std::string_view name) const;

  /// A usage error if parse() met the option, or any option under that heading: "--mode has no effect REASON".
  void refuse_if_given(std::string_view name_or_heading, std::string_view reason) const;

  /// Everything after the command's name, for a command that does not call parse().
  [[nodiscard]] const std::vector<std::string>& arguments() const { return arguments_; }

  /// Throws ErrorKind::Input with the message, the usage and a pointer to the help.
  [[noreturn]] void usage_error(std::string_view message) const;

 private:
  struct Option {
    std::string name;
    std::string value_name;  ///< Empty for a flag.
    std::string help;
    std::string section;
    Reader read;
    bool given = false;

    [[nodiscard]] std::string spelling() const;
  };

  template <class T>
  static Reader count_reader(auto& target, std::uint64_t least, std::uint64_t most) {
    return [&target, least, most](std::string_view what, const std::string& text) {
      target = static_cast<T>(parse_count(what, text, least, most));
    };
  }

  [[nodiscard]] std::string usage_text() const;
  [[nodiscard]] std::string help_text() const;
  [[noreturn]] void unknown_option(const std::string& typed) const;

  std::string command_;
  std::string summary_;
  std::vector<std::string> arguments_;
  std::vector<std::string> forms_;
  std::string epilogue_;
  std::string section_ = "Options";
  std::vector<Option> options_;
  std::vector<std::function<void()>> checks_;
  std::vector<std::string>* after_dashes_ = nullptr;
};

}  // namespace warpglass::cli
