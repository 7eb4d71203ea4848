// Reading what users type.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace warpglass {

std::string_view trim(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string to_lower(std::string_view text);

// In these, `what` starts the message of the ErrorKind::Input that bad text throws: "--threads", "a.toml:3: sm_count".

/// A whole number from `least` to `most`: "4096", "4_096", "4e9".
std::uint64_t parse_count(std::string_view what, std::string_view text, std::uint64_t least = 0,
                          std::uint64_t most = std::numeric_limits<std::uint64_t>::max());
/// A finite number.
double parse_number(std::string_view what, std::string_view text);
/// The index of `text` in `choices`, whatever its letter case.
std::size_t parse_choice(std::string_view what, std::string_view text, std::span<const std::string_view> choices);

/// "; did you mean 'train'?" if one of `names` is close to `typed`, else "".
std::string suggestion(std::string_view typed, std::span<const std::string_view> names);

/// "a, b or c"
std::string join_words(std::span<const std::string_view> words, std::string_view conjunction = "or");

}  // namespace warpglass
