#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace warpglass::simt {

/// Events in Chrome's trace format. Times are whole nanoseconds, so that spans which touch still do when printed.
class TraceEvents {
 public:
  /// A row of the viewer, within a group of rows.
  struct Row {
    int group = 0;
    std::uint64_t number = 0;
  };

  void name_group(int group, std::string_view name);
  void name_row(Row row, std::string_view name);
  // `arguments` and `values` are the members of a JSON object.
  void span(Row row, std::string_view category, std::string_view name, std::int64_t start, std::int64_t end,
            std::string_view arguments = "");
  void note(Row row, std::string_view text, std::int64_t time);
  void counter(int group, std::string_view name, std::int64_t time, std::string_view values);

  /// The whole file. `members` go before the events.
  [[nodiscard]] std::string finish(std::string_view members) &&;

 private:
  void add(const std::string& members);

  std::string text_;
};

}  // namespace warpglass::simt
