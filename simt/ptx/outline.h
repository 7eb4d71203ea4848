// A library's module can hold hundreds of kernels in tens of megabytes, of which a program launches a few. An outline
// finds the module's definitions without parsing them, and cuts out the text that one of them needs.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace warpglass::simt::ptx {

class Outline {
 public:
  /// It keeps no reference to the text. Malformed text is left for the parser to report.
  explicit Outline(std::string_view text);

  /// A module of the named kernel or variable and all that it refers to, from the text that was outlined. Nothing if
  /// only the whole will do: a call through a pointer may reach any function, and a debugger reads the sections.
  [[nodiscard]] std::optional<std::string> excerpt(std::string_view text, std::string_view name) const;

 private:
  struct Definition {
    std::size_t begin = 0;
    std::size_t end = 0;
    bool is_common = false;  ///< A directive such as .target, which every excerpt has.
  };

  std::vector<Definition> definitions_;
  std::multimap<std::string, std::size_t, std::less<>> by_name_;  // A function may also be declared.
  bool is_debug_ = false;
};

}  // namespace warpglass::simt::ptx
