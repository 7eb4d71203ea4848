// The command lines of NVIDIA's tools, whose options end where the program's name begins.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tools/stand_ins/stand_ins.h"

namespace warpglass::stand_ins {

class ToolFlags {
 public:
  using Reader = std::function<void(const std::string& value)>;
  using Choices = std::vector<std::string_view>;

  /// `about` starts the help.
  ToolFlags(std::string tool, std::string about) : tool_(std::move(tool)), help_(std::move(about)) {}

  // `names` are between spaces: "-k --kernel-name".
  void option(std::string_view names, std::string_view value_name, std::string_view help, const Reader& read);
  void flag(std::string_view names, std::string_view help, bool& target);
  void text(std::string_view names, std::string_view value_name, std::string_view help, std::string& target);
  void count(std::string_view names, std::string_view help, std::uint64_t& target);
  /// "yes", "on", "true" or 1, and their opposites.
  void yes_or_no(std::string_view names, std::string_view help, bool& target);
  /// One of `choices`. The real tool's `lacking` ones are refused.
  void choice(std::string_view names, const Choices& choices, std::string_view help, std::string& target,
              const Choices& lacking = {});

  /// Options that ask for what is always so here. With no `values`, they take none; with "*", any.
  void always(std::string_view names, const Choices& values = {});
  /// Options of the real tool that we cannot give their effect.
  void lacks(std::string_view names);

  /// Returns the words after the options. Throws ErrorKind::Unsupported for what we lack, and Input for a mistake.
  Words parse(const Words& arguments);
  /// If parse() met --help, prints that and returns true.
  [[nodiscard]] bool shows_help() const;

  [[noreturn]] void refuse(std::string_view what, std::string_view instead = "") const;

 private:
  struct Option {
    std::string name;
    bool takes_value = false;
    Reader read;  ///< Null if we lack it.
  };

  void add(std::string_view names, bool takes_value, const Reader& read);
  [[nodiscard]] const Option& find(const std::string& name) const;

  std::string tool_;
  std::string help_;
  std::vector<Option> options_;
  bool wants_help_ = false;
};

/// The items of "a,b, c".
Words comma_separated(std::string_view list);

}  // namespace warpglass::stand_ins
