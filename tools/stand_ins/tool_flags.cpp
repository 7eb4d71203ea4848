#include "tools/stand_ins/tool_flags.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>

#include "simt/base/error.h"
#include "simt/base/text.h"

namespace warpglass::stand_ins {
namespace {

std::string_view last_name(std::string_view names) { return names.substr(names.rfind(' ') + 1); }

}  // namespace

void ToolFlags::add(std::string_view names, bool takes_value, const Reader& read) {
  for (const std::string_view name : split(names, ' ')) options_.push_back({std::string(name), takes_value, read});
}

void ToolFlags::option(std::string_view names, std::string_view value_name, std::string_view help, const Reader& read) {
  constexpr std::size_t kNameColumns = 38;
  const std::string form = fmt::format("{} {}", fmt::join(split(names, ' '), ", "), value_name);
  help_ += form.size() < kNameColumns ? fmt::format("  {:<{}}{}\n", form, kNameColumns, help)
                                      : fmt::format("  {}\n  {:<{}}{}\n", trim(form), "", kNameColumns, help);
  add(names, !value_name.empty(), read);
}

void ToolFlags::flag(std::string_view names, std::string_view help, bool& target) {
  option(names, "", help, [&target](const std::string&) { target = true; });
}

void ToolFlags::text(std::string_view names, std::string_view value_name, std::string_view help, std::string& target) {
  option(names, value_name, help, [&target](const std::string& value) { target = value; });
}

void ToolFlags::count(std::string_view names, std::string_view help, std::uint64_t& target) {
  option(names, "N", help,
         [&target, names](const std::string& value) { target = parse_count(last_name(names), value); });
}

void ToolFlags::yes_or_no(std::string_view names, std::string_view help, bool& target) {
  static constexpr auto kAnswers =
      std::to_array<std::string_view>({"no", "yes", "off", "on", "false", "true", "0", "1"});
  option(names, "yes|no", help, [&target, names](const std::string& value) {
    target = parse_choice(last_name(names), value, kAnswers) % 2 == 1;
  });
}

void ToolFlags::choice(std::string_view names, const Choices& choices, std::string_view help, std::string& target,
                       const Choices& lacking) {
  option(names, fmt::format("{}", fmt::join(choices, "|")), help, [=, this, &target](const std::string& value) {
    if (std::ranges::count(lacking, value) != 0) refuse(fmt::format("{} {}", last_name(names), value));
    target = choices[parse_choice(last_name(names), value, choices)];
  });
}

void ToolFlags::always(std::string_view names, const Choices& values) {
  for (const std::string_view name : split(names, ' ')) {
    add(name, !values.empty(), [=, this](const std::string& value) {
      if (!values.empty() && values.front() != "*" && std::ranges::count(values, value) == 0)
        refuse(fmt::format("{} {}", name, value));
    });
  }
}

void ToolFlags::lacks(std::string_view names) { add(names, false, nullptr); }

const ToolFlags::Option& ToolFlags::find(const std::string& name) const {
  if (const auto exact = std::ranges::find(options_, name, &Option::name); exact != options_.end()) return *exact;
  // The real tools take the start of a long name, and handouts use that: `--metric`.
  const auto is_longer = [&](const Option& option) { return name.starts_with("--") && option.name.starts_with(name); };
  if (std::ranges::count_if(options_, is_longer) == 1) return *std::ranges::find_if(options_, is_longer);
  std::vector<std::string_view> names(options_.size());
  std::ranges::transform(options_, names.begin(), &Option::name);
  fail(ErrorKind::Input, "unknown option '{}'{}\n'{} --help' lists the options.", name,
       name.size() > 2 ? suggestion(name, names) : "", tool_);
}

Words ToolFlags::parse(const Words& arguments) {
  flag("-h --help", "show this", wants_help_);
  auto word = arguments.begin();
  for (; word != arguments.end() && word->starts_with('-') && *word != "--"; ++word) {
    std::string name = word->substr(0, word->find('='));
    std::optional<std::string> value;
    if (name != *word) value = word->substr(name.size() + 1);
    if (!name.starts_with("--") && std::ranges::count(options_, name, &Option::name) == 0) {  // "-c1"
      const auto letter = std::ranges::find(options_, name.substr(0, 2), &Option::name);
      if (letter != options_.end() && letter->takes_value) name.resize(2), value = word->substr(2);
    }
    const Option& option = find(name);
    if (!option.read) refuse(option.name);
    if (value && !option.takes_value) fail(ErrorKind::Input, "{} takes no value", option.name);
    if (!value && option.takes_value && word + 1 == arguments.end())
      fail(ErrorKind::Input, "{} needs a value", option.name);
    option.read(value ? *value : option.takes_value ? *++word : "");
  }
  return {word != arguments.end() && *word == "--" ? word + 1 : word, arguments.end()};
}

bool ToolFlags::shows_help() const {
  if (wants_help_)
    fmt::print("{}\nAfter 'warpglass env' this is '{}'. WARPGLASS_DEVICE chooses the GPU.\n", help_, tool_);
  return wants_help_;
}

void ToolFlags::refuse(std::string_view what, std::string_view instead) const {
  fail(ErrorKind::Unsupported, "{}'s {} is not supported{}{}", tool_, what, instead.empty() ? "" : "; ", instead);
}

Words comma_separated(std::string_view list) {
  Words items;
  for (const std::string_view item : split(list, ',')) {
    if (!trim(item).empty()) items.emplace_back(trim(item));
  }
  return items;
}

}  // namespace warpglass::stand_ins
