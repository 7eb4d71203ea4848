#include "tools/course/sandbox.h"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <grp.h>
#include <unistd.h>

#include <cstring>
#include <set>

#include "simt/base/error.h"
#include "simt/base/files.h"
#include "simt/base/text.h"
#include "simt/cuda/toolkit.h"
#include "tools/course/system_call_filter.h"

namespace warpglass::course {
namespace {

namespace fs = std::filesystem;
using simt::cuda::Words;
using simt::cuda::operator+;  // NOLINT(misc-unused-using-decls)

constexpr const char* kSandboxHome = "/home/student";
constexpr int kMostThreads = 64;
constexpr uid_t kNobody = 65534;

/// What the sandbox takes from this machine.
struct SandboxParts {
  std::string bubblewrap;
  std::string prlimit;
  std::set<fs::path> files;  ///< The second of those, our runtime, and the libraries that they load.
};

std::string required_program(const std::string& name) {
  const std::optional<std::string> found = simt::cuda::find_program(name);
  if (!found) fail(ErrorKind::Input, "{} is not on the PATH", name);
  return fs::absolute(*found);
}

SandboxParts find_sandbox_parts() {
  SandboxParts parts{required_program("bwrap"), required_program("prlimit")};
  Words own{parts.prlimit};
  for (const fs::path& library : fs::directory_iterator(simt::cuda::toolkit_libraries())) {
    if (library.filename().native().starts_with("libwarpglass_")) own.push_back(library);
  }
  parts.files.insert(own.begin(), own.end());
  const std::string listing = simt::cuda::Process(Words{"ldd"} + own).finish().output;
  for (const std::string_view line : split(listing, '\n')) {  // "\tlibm.so.6 => /lib/libm.so.6 (0x7f...)"
    const std::size_t start = line.find('/');
    if (!line.starts_with('\t') || start == std::string_view::npos) continue;
    const fs::path library = fs::path(line.substr(start, line.rfind(" (") - start)).lexically_normal();
    parts.files.insert(library);
    if (library.filename() != "libc.so.6") continue;
    // A compiler that builds for an older C library asks for these too.
    for (const char* name : {"libpthread.so.0", "libdl.so.2", "librt.so.1"})
      parts.files.insert(library.parent_path() / name);
  }
  std::erase_if(parts.files, [](const fs::path& file) { return !exists(file); });
  return parts;
}

const SandboxParts& sandbox_parts() {
  static const SandboxParts parts = find_sandbox_parts();
  return parts;
}

/// Linux counts no threads against root, and lets it change files such as /dev/null even from within a namespace.
void give_up_root() {
  if (::geteuid() != 0) return;
  if (::setgroups(0, nullptr) != 0 || ::setgid(kNobody) != 0 || ::setuid(kNobody) != 0)
    fail(ErrorKind::Input, "cannot change from root to the user nobody: {}", std::strerror(errno));
}

}  // namespace

const std::string& sandbox_problem() {
  static const std::string problem = []() -> std::string {
    std::string cause;
    try {
      const JobResult tried = run_job({.program = read_file(sandbox_parts().prlimit),
                                       .arguments = {"--version"},
                                       .deadline = std::chrono::steady_clock::time_point::max()});
      if (tried.status == 0) return "";
      cause = trim(tried.printed.substr(0, tried.printed.find('\n')));
    } catch (const Error& error) {
      if (error.kind() == ErrorKind::Interrupted) throw;
      cause = error.what();
    }
    return fmt::format(
        "a student's host code runs only in a sandbox, and there is none that works here: {}\n"
        "Install bubblewrap 0.7 or later ('apt install bubblewrap', or 'conda install -c conda-forge bubblewrap'). It "
        "needs user namespaces, which a container or AppArmor may forbid.",
        cause);
  }();
  return problem;
}

Words sandbox_command(const Job& job, const JobFiles& links, std::vector<Descriptor>& held) {
  const SandboxParts& parts = sandbox_parts();
  Words command{parts.bubblewrap, "--unshare-all", "--unshare-user", "--new-session", "--die-with-parent"};
  const auto add = [&](const Words& words) { command.insert(command.end(), words.begin(), words.end()); };
  const auto hold = [&](std::string_view bytes) { return held.emplace_back(Descriptor::holding(bytes)).pass_on(); };
  add({"--hostname", "sandbox", "--seccomp", hold(system_call_filter())});

  std::size_t opened = held.size();
  for (const fs::path& file : parts.files) held.emplace_back(::open(file.c_str(), O_RDONLY | O_CLOEXEC));
  give_up_root();
  std::set<std::string> library_folders;
  for (const fs::path& file : parts.files) {
    const Descriptor& descriptor = held[opened++];
    library_folders.insert(file.parent_path());
    // What lies where only root can reach it, such as an installation in /root, is copied in.
    add(::access(file.c_str(), R_OK) == 0 ? Words{"--ro-bind", file, file}
                                          : Words{"--perms", "0555", "--file", descriptor.pass_on(), file});
  }
  add({"--proc", "/proc", "--dev", "/dev", "--remount-ro", "/dev"});

  const fs::path home = kSandboxHome;
  std::uint64_t room = kSandboxDiskBytes + job.program.size();
  for (const auto& [name, bytes] : job.inputs) room += bytes.size();
  add({"--size", std::to_string(room), "--tmpfs", home, "--chdir", home});
  add({"--perms", "0555", "--file", hold(job.program), home / kProgramFile});
  for (const auto& [name, bytes] : job.inputs) add({"--file", hold(bytes), home / name});
  for (const auto& [name, target] : links) add({"--symlink", target, home / name});
  add({"--remount-ro", "/"});

  add({"--setenv", "LD_LIBRARY_PATH", fmt::format("{}", fmt::join(library_folders, ":"))});
  for (const auto& [name, value] : job.environment) add({"--setenv", name, value});
  // Set outside the namespace, this limit would count all of the user's threads.
  add({parts.prlimit, fmt::format("--nproc={}", kMostThreads), home / kProgramFile});
  return command + job.arguments;
}

}  // namespace warpglass::course
