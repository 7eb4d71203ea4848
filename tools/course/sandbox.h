// Bubblewrap, set up so that a program finds its own files, the libraries that it needs, and nothing else.
#pragma once

#include "tools/course/descriptor.h"
#include "tools/course/job.h"

namespace warpglass::course {

inline constexpr const char* kProgramFile = ".warpglass/program";
/// What a program's folder has room for, beyond the files that it is given.
inline constexpr std::uint64_t kSandboxDiskBytes = 16 << 20;

/// Why host code cannot run in a sandbox here, and what to install. Empty if it can. Tries it once.
const std::string& sandbox_problem();

/// For the process that is about to become the job's program, which gives up root here. `links` are made in the
/// program's folder, and the command needs `held` to stay open.
simt::cuda::Words sandbox_command(const Job& job, const JobFiles& links, std::vector<Descriptor>& held);

}  // namespace warpglass::course
