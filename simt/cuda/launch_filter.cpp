#include "simt/cuda/launch_filter.h"

#include <algorithm>
#include <regex>
#include <utility>

#include "simt/base/error.h"
#include "simt/ptx/names.h"

namespace warpglass::simt::cuda {
namespace {

bool lies_in_any(const std::string& range, const Words& wanted) {
  return std::ranges::any_of(wanted, [&](const std::string& part) {
    return fmt::format("/{}/", range).find(fmt::format("/{}/", part)) != std::string::npos;
  });
}

std::string function_name(const std::string& mangled_name) {
  std::string name;
  int depth = 0;
  for (const char letter : ptx::source_name(mangled_name)) {
    depth += letter == '<' ? 1 : 0;
    if (depth == 0) name += letter;
    depth -= letter == '>' ? 1 : 0;
  }
  return name.substr(name.find_last_of(":.") + 1);
}

std::string signature_of(const std::string& mangled_name) {
  const std::optional<std::string> demangled = ptx::demangle(mangled_name);
  if (!demangled) return mangled_name;
  // NVIDIA's tools write "const float *" for "float const*".
  static const std::regex kConst(R"(([(<]|, )([\w: ]+) const(?=[*&]))");
  static const std::regex kPointer(R"(([\w>])([*&]))");
  return std::regex_replace(std::regex_replace(*demangled, kConst, "$1const $2"), kPointer, "$1 $2");
}

/// Counts down to 0, and says whether it was not there yet.
bool take_one(std::uint64_t& left) { return std::exchange(left, left == 0 ? 0 : left - 1) != 0; }

}  // namespace

std::function<bool(const std::string&)> name_matcher(const std::string& wanted) try {
  constexpr std::string_view kRegex = "regex:";
  if (!wanted.starts_with(kRegex)) return [=](const std::string& name) { return wanted.empty() || name == wanted; };
  return [pattern = std::regex(wanted.substr(kRegex.size()))](const std::string& name) {
    return std::regex_search(name, pattern);
  };
} catch (const std::regex_error& error) {
  fail(ErrorKind::Input, "'{}' is not a regular expression: {}", wanted, error.what());
}

LaunchFilter::LaunchFilter(LaunchChoice choice)
    : is_started(choice.from_start), choice_(std::move(choice)), matches_(name_matcher(choice_.kernel)) {}

bool LaunchFilter::chooses(const std::string& mangled_name, const std::string& range) {
  if (!is_started || choice_.count == 0 || take_one(choice_.skip_before_match)) return false;
  if (!choice_.ranges_included.empty() && !lies_in_any(range, choice_.ranges_included)) return false;
  if (lies_in_any(range, choice_.ranges_excluded)) return false;
  const std::string name = name_as(choice_.name_base, mangled_name);
  if (!matches_(name) || (choice_.invocation != 0 && ++invocations_[name] != choice_.invocation)) return false;
  return !take_one(choice_.skip) && take_one(choice_.count);
}

std::string name_as(NameBase base, const std::string& mangled_name) {
  if (base == NameBase::Mangled) return mangled_name;
  return base == NameBase::Function ? function_name(mangled_name) : signature_of(mangled_name);
}

}  // namespace warpglass::simt::cuda
