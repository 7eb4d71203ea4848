#include "tools/stand_ins/watched_program.h"

#include <unistd.h>

#include "simt/base/error.h"
#include "simt/base/file_claims.h"
#include "simt/base/files.h"
#include "simt/cuda/compiler/compiler.h"
#include "simt/cuda/supervisor.h"

namespace warpglass::stand_ins {

namespace cuda = simt::cuda;

WatchedProgram run_watched(const Words& command, const simt::SimulationOptions& options,
                           const std::optional<cuda::LaunchChoice>& launches) {
  const std::string& name = command.front();
  if (cuda::language_of(name) != cuda::Language::None)
    fail(ErrorKind::Input, "{0} is a source file; build it first, as with 'nvcc {0}'", name);
  for (const std::string& word : command) claim_argument(word);
  simt::claim_outputs(options);
  const cuda::ToolSession session(launches);
  cuda::Gathering gathering(options);
  gathering.prints_summary = false;
  const int status = cuda::supervise(cuda::locate_program(name), command, options, gathering);
  return {gathering.whole(), session.events(), status};
}

ToolLog::ToolLog(std::string name) {
  if (name.empty() || name == "stdout" || name == "stderr") {
    stream_ = name == "stderr" ? stderr : stdout;
    return;
  }
  if (const std::size_t at = name.find("%p"); at != std::string::npos) name.replace(at, 2, std::to_string(::getpid()));
  if (name.find('%') != std::string::npos) fail(ErrorKind::Unsupported, "--log-file knows only %p, in '{}'", name);
  file_ = std::move(name);
  claim_output("--log-file", file_, file_.ends_with(".csv") ? FileKind::Table : FileKind::Text);
}

void ToolLog::write(std::string_view text) {
  if (stream_ == nullptr) {
    text_ += text;
    return;
  }
  std::fwrite(text.data(), 1, text.size(), stream_);
  std::fflush(stream_);
}

void ToolLog::finish() const {
  if (stream_ == nullptr) write_file(file_, text_);
}

}  // namespace warpglass::stand_ins
