// Two saved runs side by side.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "simt/base/terminal.h"
#include "simt/instruments/profile/json.h"

namespace warpglass::simt {

struct DiffOptions {
  std::string name_a = "A";
  std::string name_b = "B";
  /// A kernel of each run. If there are any, only these are compared.
  std::vector<std::pair<std::string, std::string>> kernels;
  bool all = false;  ///< Every kernel and every metric that changed, not only the largest changes.
  Painter paint;
};

/// The runs are as parse_saved_run gives them. Throws ErrorKind::Input if one lacks a kernel that the options name.
std::string diff_text(const Json& a, const Json& b, const DiffOptions& options = {});

}  // namespace warpglass::simt
