#pragma once

#include <string>
#include <vector>

#include "simt/base/terminal.h"

namespace warpglass::simt {

/// Aligned columns under a heading. The first column holds names; one too long for the page gets a line to itself.
class Table {
 public:
  enum class Align { Right, Left };
  struct Column {
    std::string heading;
    Align align = Align::Right;
  };

  Table(std::string first_heading, std::vector<Column> others);

  /// `name` may come from a user. `cells`, one for each other column, may be coloured.
  void add_row(std::string_view name, std::vector<std::string> cells);
  [[nodiscard]] std::string text(Painter paint) const;

 private:
  std::vector<Align> aligns_;
  std::vector<std::vector<std::string>> rows_;  ///< The first is the heading.
};

}  // namespace warpglass::simt
