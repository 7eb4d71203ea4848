#include "simt/instruments/profile/kernel_names.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <vector>

#include "simt/base/text.h"

namespace warpglass::simt {
namespace {

using Pieces = std::vector<std::string_view>;

/// Splits at a separator that no brackets enclose.
Pieces split_outside_brackets(std::string_view text, std::string_view separator) {
  Pieces pieces;
  int depth = 0;
  std::size_t start = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (std::string_view("<({[").find(text[at]) != std::string_view::npos) ++depth;
    if (std::string_view(">)}]").find(text[at]) != std::string_view::npos) --depth;
    if (depth != 0 || at < start || !text.substr(at).starts_with(separator)) continue;
    pieces.push_back(trim(text.substr(start, at - start)));
    start = at + separator.size();
  }
  pieces.push_back(trim(text.substr(start)));
  return pieces;
}

/// The list within the first brackets of this kind: "a" and "b<c>" of "f<a, b<c>>(d)".
Pieces listed_within(std::string_view text, char open, char close) {
  const std::size_t start = text.find(open);
  int depth = 0;
  for (std::size_t at = start; at < text.size(); ++at) {
    depth += static_cast<int>(text[at] == open) - static_cast<int>(text[at] == close);
    if (depth == 0) return split_outside_brackets(text.substr(start + 1, at - start - 1), ",");
  }
  return {};
}

std::string_view identifier_of(std::string_view part) {
  part = part.substr(0, part.find_first_of("<([*"));
  if (part.ends_with(" const")) part.remove_suffix(std::string_view(" const").size());
  const std::size_t start = part.find_last_of(" &");
  return start == std::string_view::npos ? part : part.substr(start + 1);
}

Pieces template_arguments(std::string_view part) {
  return part.find('<') < part.find('(') ? listed_within(part, '<', '>') : Pieces{};
}

/// Empty unless it is a scalar type.
std::string_view scalar_name(std::string_view type) {
  constexpr auto kNames = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"float", "float"},
      {"double", "double"},
      {"bool", "bool"},
      {"int", "int"},
      {"long", "long"},
      {"short", "short"},
      {"char", "char"},
      {"Half", "half"},
      {"__half", "half"},
      {"half_t", "half"},
      {"BFloat16", "bfloat16"},
      {"__nv_bfloat16", "bfloat16"},
      {"complex", "complex"},
      {"bfloat16_t", "bfloat16"},
  });
  const auto* found = std::ranges::find(kNames, identifier_of(type), [](const auto& pair) { return pair.first; });
  return found != kNames.end() ? found->second : "";
}

/// Containers, and what says how a kernel reaches memory and not what it computes.
bool is_plumbing(std::string_view word) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"array", "Array", "tuple", "pair", "void", "Offset", "Load", "Store", "Metadata", "Iterator", "iterator",
       "olicy", "TensorInfo", "Layout", "Shape", "NullType", "integral_constant"});
  return std::ranges::any_of(kWords, [&](std::string_view part) { return word.find(part) != std::string_view::npos; });
}

/// "add" of "CUDAFunctor_add", and "Gelu" of "GeluCUDAKernelImpl".
std::string without_filler(std::string_view word) {
  constexpr auto kFillers = std::to_array<std::string_view>(
      {"CUDAFunctor_", "Functor", "_functor", "Kernel", "_kernel", "CUDA", "_cuda", "Impl", "_impl", "launch_"});
  std::string rest(word);
  for (const std::string_view filler : kFillers) {
    if (const std::size_t at = rest.find(filler); at != std::string::npos && filler.size() < rest.size())
      rest.erase(at, filler.size());
  }
  return rest;
}

/// What a kernel's template arguments say.
struct Gist {
  /// Returns whether the argument names a functor, itself or within it.
  bool add(std::string_view argument) {
    if (argument.empty()) return false;
    if (argument.starts_with('(') && !argument.ends_with(')'))
      argument.remove_prefix(argument.rfind(')') + 1);  // An enum.
    if (argument == "true" || argument == "false" || argument[0] == '-' || std::isdigit(argument[0]) != 0) {
      numbers.push_back(
          argument.substr(0, std::isalpha(argument[0]) != 0 ? argument.size() : argument.find_first_of("ul")));
      return false;
    }
    Pieces parts = split_outside_brackets(argument, "::");
    const Pieces lambda_parameters = parts.back().starts_with('{') ? listed_within(parts.back(), '(', ')') : Pieces{};
    std::erase_if(parts, [](std::string_view part) { return part.starts_with('{') || part.starts_with("operator"); });
    if (parts.empty()) return false;
    const std::string_view word = identifier_of(parts.back());
    if (const std::string_view scalar = scalar_name(parts.back()); !scalar.empty()) {
      types.push_back(scalar);
      return false;
    }
    if (word.empty() || is_plumbing(word)) return false;
    bool wraps_another = false;
    for (const std::string_view inner : template_arguments(parts.back())) wraps_another |= add(inner);
    for (const std::string_view parameter : lambda_parameters) {
      const std::string_view scalar = scalar_name(split_outside_brackets(parameter, "::").back());
      if (!scalar.empty() && !wraps_another) types.push_back(scalar);
    }
    if (!wraps_another && std::ranges::count(words, without_filler(word)) == 0) words.push_back(without_filler(word));
    if (wraps_another) wrappers.push_back(without_filler(word));
    return true;
  }

  std::vector<std::string> words;
  std::vector<std::string> wrappers;  ///< The innermost first.
  Pieces types;
  Pieces numbers;
};

template <class T>
std::vector<T> first_of(std::vector<T> list, std::size_t most) {
  list.resize(std::min(list.size(), most));
  return list;
}

/// How much of a gist a name shows.
struct NameForm {
  std::size_t wrappers = 0;
  std::size_t types = 1;
  std::size_t numbers = 0;
};

std::string name_in(NameForm form, std::string_view name) {
  constexpr std::size_t kMostWords = 2;
  const std::string_view last = split_outside_brackets(name, "::").back();
  constexpr std::size_t kLongestStem = 72;  // The demangler gives up on the longest names.
  const std::string_view stem = last.substr(0, std::min(last.find('<'), kLongestStem));
  Gist gist;
  for (const std::string_view argument : template_arguments(last)) gist.add(argument);

  std::vector<std::string> arguments = first_of(gist.words, kMostWords);
  const std::string types = fmt::format("{}", fmt::join(first_of(gist.types, form.types), ", "));
  if (!types.empty() && !arguments.empty()) arguments.back() += '<' + types + '>';
  if (!types.empty() && arguments.empty()) arguments.push_back(types);
  for (const std::string& wrapper : first_of(gist.wrappers, form.wrappers))
    arguments.back() = wrapper + '<' + arguments.back() + '>';
  for (const std::string_view number : first_of(gist.numbers, form.numbers)) arguments.emplace_back(number);
  return arguments.empty() ? std::string(stem) : fmt::format("{}<{}>", stem, fmt::join(arguments, ", "));
}

}  // namespace

std::string ShortNames::of(std::string_view name) {
  constexpr auto kLongerForms = std::to_array<NameForm>(
      {{.wrappers = 1}, {.numbers = 2}, {.types = 3}, {.numbers = 5}, {.wrappers = 1, .types = 3, .numbers = 5}});
  const auto claims = [&](const std::string& wanted) {
    return full_names_.try_emplace(wanted, name).first->second == name;
  };
  std::string shortest = name_in({}, name);
  if (claims(shortest)) return shortest;
  for (const NameForm form : kLongerForms) {
    std::string wanted = name_in(form, name);
    if (wanted != name_in(form, full_names_.at(shortest)) && claims(wanted)) return wanted;
  }
  for (int number = 2;; ++number) {
    if (std::string wanted = fmt::format("{} #{}", shortest, number); claims(wanted)) return wanted;
  }
}

}  // namespace warpglass::simt
