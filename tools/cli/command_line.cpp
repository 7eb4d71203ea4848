#include "tools/cli/command_line.h"

#include <algorithm>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <cctype>
#include <sstream>

#include "simt/base/error.h"

namespace warpglass::cli {
namespace {

namespace po = boost::program_options;

constexpr unsigned kHelpColumns = 100;

void describe_option(po::options_description& to, const std::string& name, const std::string& value_name,
                     const std::string& help) {
  if (value_name.empty()) {
    to.add_options()(name.c_str(), help.c_str());
  } else {
    to.add_options()(name.c_str(), po::value<std::string>()->value_name(value_name), help.c_str());
  }
}

/// Takes "-1.5" or "-.5" as an operand, where the library would see an option.
std::vector<po::option> negative_number(std::vector<std::string>& words) {
  const std::string& word = words.front();
  if (word.size() < 2 || word[0] != '-' || (word[1] != '.' && std::isdigit(static_cast<unsigned char>(word[1])) == 0)) {
    return {};
  }
  po::option operand;
  operand.value = operand.original_tokens = {word};
  words.erase(words.begin());
  return {operand};
}

}  // namespace

std::string CommandLine::Option::spelling() const {
  return name.starts_with(',') ? "-" + name.substr(1) : "--" + name.substr(0, name.find(','));
}

CommandLine::CommandLine(std::string_view command, std::string_view summary, std::vector<std::string> arguments)
    : command_(command), summary_(summary), arguments_(std::move(arguments)) {}

void CommandLine::option(std::string_view name, std::string_view value_name, std::string_view help, Reader read,
                         std::string_view default_text) {
  options_.push_back(
      {.name = std::string(name),
       .value_name = std::string(value_name),
       .help = default_text.empty() ? std::string(help) : fmt::format("{} (default: {})", help, default_text),
       .section = section_,
       .read = std::move(read)});
}

void CommandLine::flag(std::string_view name, bool& target, std::string_view help) {
  option(name, "", help, [&target](auto, const auto&) { target = true; });
}

void CommandLine::option(std::string_view name, std::string_view value_name, std::string& target,
                         std::string_view help) {
  const auto read = [&target](auto, const auto& text) { target = text; };
  option(name, value_name, help, read, target);
}

void CommandLine::option(std::string_view name, std::string_view value_name, double& target, std::string_view help) {
  const auto read = [&target](auto what, const auto& text) { target = parse_number(what, text); };
  option(name, value_name, help, read, fmt::format("{}", target));
}

void CommandLine::option(std::string_view name, std::string_view value_name, std::vector<std::string>& target,
                         std::string_view help) {
  option(name, value_name, help, [&target](auto, const auto& text) { target.push_back(text); });
}

std::vector<std::string> CommandLine::parse(std::size_t least, std::size_t most) {
  const auto dashes = std::ranges::find(arguments_, "--");
  if (std::any_of(arguments_.begin(), dashes, [](const auto& word) { return word == "--help" || word == "-h"; })) {
    fmt::print("{}", help_text());
    throw HelpShown{};
  }

  po::options_description known;
  for (const Option& option : options_) describe_option(known, option.name, option.value_name, option.help);
  std::vector<po::option> found;
  try {
    // No abbreviations: an option added later would change what they mean.
    const int style = po::command_line_style::unix_style & ~po::command_line_style::allow_guessing;
    po::command_line_parser parser(std::vector(arguments_.begin(), dashes));
    found = parser.options(known).style(style).extra_style_parser(negative_number).run().options;
  } catch (const po::unknown_option& error) {
    unknown_option(error.get_option_name());
  } catch (const po::error& error) {
    usage_error(error.what());
  }

  std::vector<std::string> operands;
  for (const po::option& word : found) {
    const std::string value = word.value.empty() ? "" : word.value.front();
    if (word.string_key.empty()) {
      operands.push_back(value);
      continue;
    }
    const std::string spelling = word.string_key.starts_with('-') ? word.string_key : "--" + word.string_key;
    Option& option = *std::ranges::find(options_, spelling, &Option::spelling);
    if (!option.value_name.empty() && value.starts_with("--")) {
      usage_error(fmt::format("{} needs a value before {}", spelling, value));
    }
    option.given = true;
    option.read(spelling, value);
  }
  if (dashes != arguments_.end()) {
    std::vector<std::string>& rest = after_dashes_ != nullptr ? *after_dashes_ : operands;
    rest.insert(rest.end(), dashes + 1, arguments_.end());
  }
  if (operands.size() < least) usage_error("too few arguments");
  if (operands.size() > most) usage_error(fmt::format("unexpected argument '{}'", operands[most]));
  for (const auto& check : checks_) check();
  return operands;
}

bool CommandLine::given(std::string_view name) const {
  return std::ranges::any_of(options_, [&](const Option& option) { return option.given && option.name == name; });
}

void CommandLine::refuse_if_given(std::string_view name_or_heading, std::string_view reason) const {
  for (const Option& option : options_) {
    if (option.given && (option.name == name_or_heading || option.section == name_or_heading)) {
      usage_error(fmt::format("{} has no effect {}", option.spelling(), reason));
    }
  }
}

void CommandLine::usage_error(std::string_view message) const {
  fail(ErrorKind::Input, "{}\n{}'warpglass {} --help' says more.", message, usage_text(), command_);
}

void CommandLine::unknown_option(const std::string& typed) const {
  std::vector<std::string> spellings{"--help"};
  for (const Option& option : options_) spellings.push_back(option.spelling());
  const std::vector<std::string_view> names(spellings.begin(), spellings.end());
  const std::string name = typed.substr(0, typed.find('='));
  usage_error(fmt::format("unknown option '{}'{}", name, name.size() > 2 ? suggestion(name, names) : ""));
}

std::string CommandLine::usage_text() const {
  std::string text;
  for (const std::string& form : forms_.empty() ? std::vector<std::string>{"[OPTIONS]"} : forms_) {
    text += fmt::format("{} warpglass {} {}\n", text.empty() ? "Usage:" : "      ", command_, form);
  }
  return text;
}

std::string CommandLine::help_text() const {
  po::options_description all(kHelpColumns);
  for (auto option = options_.begin(); option != options_.end();) {
    const std::string& heading = option->section;
    po::options_description section(heading, kHelpColumns);
    for (; option != options_.end() && option->section == heading; ++option) {
      describe_option(section, option->name, option->value_name, option->help);
    }
    all.add(section);
  }
  std::ostringstream text;
  text << usage_text() << '\n' << summary_ << ".\n" << all;
  if (!epilogue_.empty()) text << '\n' << trim(epilogue_) << '\n';
  return text.str();
}

}  // namespace warpglass::cli
