#include "simt/instruments/warp_choice.h"

#include <algorithm>
#include <array>
#include <optional>

#include "simt/base/error.h"
#include "simt/base/text.h"

namespace warpglass::simt {
namespace {

constexpr auto kWarpChoiceKeys = std::to_array<std::string_view>({"launch", "block", "warp", "cycle", "kernel"});
constexpr std::array kWarpChoiceRanges{&WarpChoice::launches, &WarpChoice::blocks, &WarpChoice::warps,
                                       &WarpChoice::cycles};

/// Up to the first comma that is not within a template's arguments.
std::string_view take_choice_item(std::string_view& text) {
  std::size_t end = 0;
  for (int depth = 0; end < text.size() && (text[end] != ',' || depth > 0); ++end) {
    depth += (text[end] == '<' ? 1 : 0) - (text[end] == '>' ? 1 : 0);
  }
  const std::string_view item = trim(text.substr(0, end));
  text.remove_prefix(std::min(end + 1, text.size()));
  return item;
}

std::pair<std::uint64_t, std::uint64_t> parse_span(const std::string& what, std::string_view text) {
  const std::size_t dash = text.find('-', 1);
  const std::uint64_t first = parse_count(what, trim(text.substr(0, dash)));
  if (dash == std::string_view::npos) return {first, first};
  const std::string_view rest = trim(text.substr(dash + 1));
  const std::uint64_t last = rest.empty() ? ~std::uint64_t{0} : parse_count(what, rest);
  if (last < first) fail(ErrorKind::Input, "{}: the range {} ends before it starts", what, text);
  return {first, last};
}

}  // namespace

bool WarpChoice::Ranges::admits(std::uint64_t number) const {
  return spans.empty() ||
         std::ranges::any_of(spans, [&](const auto& span) { return span.first <= number && number <= span.second; });
}

bool WarpChoice::admits_kernel(std::string_view name) const {
  const std::string_view stem = name.substr(0, name.find('<'));
  return kernels.empty() ||
         std::ranges::any_of(kernels, [&](const std::string& kernel) { return kernel == name || kernel == stem; });
}

WarpChoice WarpChoice::parse(std::string_view what, std::string_view text) {
  WarpChoice choice;
  if (to_lower(trim(text)) == "all") return choice;
  std::optional<std::size_t> key;
  while (!text.empty()) {
    std::string_view item = take_choice_item(text);
    if (const std::size_t equals = item.find('='); equals != std::string_view::npos) {
      key = parse_choice(fmt::format("a key of {}", what), trim(item.substr(0, equals)), kWarpChoiceKeys);
      item = trim(item.substr(equals + 1));
    }
    if (!key)
      fail(ErrorKind::Input, "{} must be 'all' or such as launch=0,block=0-3,cycle=100-200, not '{}'", what, item);
    if (item.empty()) fail(ErrorKind::Input, "{}: {} needs a value", what, kWarpChoiceKeys[*key]);
    if (*key < kWarpChoiceRanges.size()) {
      (choice.*kWarpChoiceRanges[*key])
          .spans.push_back(parse_span(fmt::format("{} {}", what, kWarpChoiceKeys[*key]), item));
    } else {
      choice.kernels.emplace_back(item);
    }
  }
  return choice;
}

WarpChoice WarpChoice::parse_blocks(std::string_view what, std::string_view text) {
  const auto refuse = [&] {
    fail(ErrorKind::Input, "{} chooses by kernel=, launch= and block=, as in launch=0,block=3, and not by '{}'", what,
         text);
  };
  if (!text.empty() && text.substr(0, text.find(',')).find('=') == std::string_view::npos) refuse();
  WarpChoice choice = parse(what, text);
  if (!choice.warps.spans.empty() || !choice.cycles.spans.empty()) refuse();
  return choice;
}

}  // namespace warpglass::simt
