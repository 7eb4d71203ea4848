// A value of a TOML file that knows its line and key, so that every complaint names them.
#pragma once

#include <toml++/toml.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "simt/base/error.h"
#include "simt/base/text.h"

namespace warpglass::course {

class Field {
 public:
  Field(const toml::node& node, std::string_view file, std::string key = "")
      : node_(&node), file_(file), key_(std::move(key)) {}

  [[nodiscard]] const toml::node& node() const { return *node_; }
  /// "lesson.toml:12: launch.grid"
  [[nodiscard]] std::string place() const {
    return fmt::format("{}:{}{}{}", file_, std::max(node_->source().begin.line, 1U), key_.empty() ? "" : ": ", key_);
  }
  [[noreturn]] void refuse(std::string_view why) const { fail(ErrorKind::Input, "{}: {}", place(), why); }

  /// A table's members, in the order in which they were written.
  [[nodiscard]] std::vector<std::pair<std::string, Field>> members() const {
    std::vector<std::pair<std::string, Field>> found;
    for (const auto& [name, node] : table()) found.emplace_back(name.str(), member(node, name.str()));
    std::ranges::sort(found, [](const auto& a, const auto& b) {
      return a.second.node_->source().begin < b.second.node_->source().begin;
    });
    return found;
  }

  void allow_only(std::initializer_list<std::string_view> keys) const {
    for (const auto& [name, field] : members()) {
      if (std::ranges::count(keys, name) != 0) continue;
      const std::string hint = suggestion(name, keys);
      field.refuse("unknown key" + (hint.empty() ? "; here there may be " + join_words(keys) : hint));
    }
  }

  [[nodiscard]] std::optional<Field> find(std::string_view name) const {
    const toml::node* found = table().get(name);
    return found == nullptr ? std::nullopt : std::optional(member(*found, name));
  }

  Field operator[](std::string_view name) const {
    if (const std::optional<Field> found = find(name)) return *found;
    refuse(fmt::format("the key {} is missing", name));
  }

  /// A list's items. Any other value is a list of one.
  [[nodiscard]] std::vector<Field> items(std::size_t least = 0, std::size_t most = 1000) const {
    if (!node_->is_array()) return {*this};
    std::vector<Field> found;
    for (const toml::node& item : *node_->as_array()) found.emplace_back(item, file_, key_);
    if (found.size() < least || found.size() > most) refuse(fmt::format("must have {} to {} entries", least, most));
    return found;
  }

  [[nodiscard]] std::string text() const {
    if (!node_->is_string()) refuse("must be text in quotes");
    return std::string(trim(node_->as_string()->get()));
  }

  [[nodiscard]] bool boolean() const {
    if (!node_->is_boolean()) refuse("must be true or false");
    return node_->as_boolean()->get();
  }

  [[nodiscard]] std::int64_t integer(std::int64_t least = INT64_MIN, std::int64_t most = INT64_MAX) const {
    if (!node_->is_integer()) refuse("must be a whole number");
    return within(node_->as_integer()->get(), least, most);
  }

  [[nodiscard]] double number(double least = -1e18, double most = 1e18) const {
    if (!node_->is_number()) refuse("must be a number");
    return within(node_->is_integer() ? static_cast<double>(integer()) : node_->as_floating_point()->get(), least,
                  most);
  }

  template <class T>
  T within(T value, T least, T most) const {
    if (std::isnan(value) || value < least || value > most) {
      refuse(fmt::format("must be from {} to {}, not {}", least, most, value));
    }
    return value;
  }

 private:
  [[nodiscard]] const toml::table& table() const {
    if (!node_->is_table()) refuse("must be a table");
    return *node_->as_table();
  }

  [[nodiscard]] Field member(const toml::node& node, std::string_view name) const {
    return {node, file_, key_.empty() ? std::string(name) : fmt::format("{}.{}", key_, name)};
  }

  const toml::node* node_;
  std::string_view file_;
  std::string key_;
};

}  // namespace warpglass::course
