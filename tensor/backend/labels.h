// What the current thread is doing, for the labels of launches and copies.
#pragma once

#include "simt/instruments/profile/run.h"
#include "warpglass/backend.h"

namespace warpglass {

const simt::Label& current_label();

struct LabelScope : Scope {
  explicit LabelScope(simt::Label label);
};

/// Names the op, unless it is part of another: the matmul within conv2d is labelled conv2d.
struct OpScope : LabelScope {
  explicit OpScope(std::string_view op);
};

/// Sets `variable` and returns what undoes that, for a Scope.
template <class T>
std::function<void()> set_for_now(T& variable, T value) {
  std::swap(variable, value);
  return [&variable, before = std::move(value)]() mutable { variable = std::move(before); };
}

}  // namespace warpglass
