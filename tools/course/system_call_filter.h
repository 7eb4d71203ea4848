// What a program in the sandbox may not ask of Linux.
#pragma once

#include <string>

namespace warpglass::course {

/// A seccomp program, as `bwrap --seccomp` reads it. It allows threads but no second process, so that the limits of one
/// process on time and memory are those of the whole sandbox.
std::string system_call_filter();

}  // namespace warpglass::course
