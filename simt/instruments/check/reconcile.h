#pragma once

#include <vector>

#include "simt/compile/program.h"

namespace warpglass::simt::check {

/// Joins the findings of a launch with those of its replay, so that each bug is told once and at its true lines.
/// `as_written` is the kernel that was replayed.
std::vector<Finding> reconcile(std::vector<Finding> launched, const std::vector<Finding>& replayed,
                               const Program& as_written);

/// False where the optimiser has merged an access with another, or moved it, and so lost its line.
bool names_accesses(const Finding& finding, const Program& as_written);

}  // namespace warpglass::simt::check
