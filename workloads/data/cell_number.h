#pragma once

#include <optional>
#include <string_view>

namespace warpglass::workloads {

/// A finite number with a decimal point or a decimal comma. "true" and "false" are 1 and 0.
std::optional<double> cell_number(std::string_view cell);

/// Whether it is empty, or says that a value is missing: "?", "NA", "null" and so on, in any letter case.
bool is_missing(std::string_view cell);
/// Also what says so only in a column of numbers, and could be a label: "-", "None".
bool is_missing_number(std::string_view cell);

/// Whether it is like "1,234", in which the comma may just as well group thousands.
bool may_group_thousands(std::string_view cell);

}  // namespace warpglass::workloads
