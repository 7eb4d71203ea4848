// Reading what --json wrote.
#pragma once

#include <filesystem>
#include <string_view>

#include "simt/instruments/profile/json.h"

namespace warpglass::simt {

/// Throws ErrorKind::Input, starting with `name`, if the text is cut short, is not a run, or is of a newer format.
/// In the result `kernels`, `launches` and `findings` are lists of objects; each kernel has a `name`, `launches`,
/// `metrics` and `lines`; each line has a `file`, `line` and `metrics`; each launch has a `kernel` and `metrics`; and
/// a metric is a number or null. Anything else may be missing: a run on the cpu backend has no `device`.
Json parse_saved_run(std::string_view text, std::string_view name);

Json read_saved_run(const std::filesystem::path& path);

}  // namespace warpglass::simt
