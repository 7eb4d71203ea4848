// The two ways into this library.
#include <filesystem>

#include "simt/cuda/process.h"
#include "tools/debug/session.h"

namespace warpglass::debug {

/// From `warpglass debug`.
extern "C" [[gnu::visibility("default")]] int warpglass_debug(const Request& request) {
  simt::cuda::TemporaryFolder folder;
  ::setenv(kSettingsVariable, folder.new_file(".cbor").c_str(), 1);
  Session session({.script = {request.script.begin(), request.script.end()},
                   .batch = request.batch,
                   .folder = std::filesystem::current_path()},
                  &request);
  for (const PtxFile& file : request.modules) session.add_module(simt::ptx::parse(file.text, file.name), file.text);
  if (!request.batch && input_is_terminal()) say("'help' lists the commands, and 'start' stops in the first kernel.");
  return session.run_outside();
}

/// From the program that it started. It is never destroyed, since the program's destructors may launch kernels.
extern "C" [[gnu::visibility("default")]] simt::Debugger* warpglass_attach_debugger() {
  static auto* const session = new Session(load_settings(), nullptr);
  return session;
}

}  // namespace warpglass::debug
