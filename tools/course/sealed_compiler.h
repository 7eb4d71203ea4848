// Compiles a submission so that it can read nothing but itself.
#pragma once

#include "simt/cuda/compiler/compiler.h"
#include "tools/course/submission.h"

namespace warpglass::course {

/// Runs clang on a virtual file system that holds the submission, the standard headers and nothing else.
///
/// Compiling throws ErrorKind::Compile, Unsupported or Limit. It changes the environment and the current directory, so
/// it needs a process to itself. `scratch` is an empty folder.
class SealedCompiler {
 public:
  /// Asks clang where the standard headers are, and has the prelude precompiled.
  SealedCompiler(const simt::DeviceOptions& device, bool with_host);

  /// Gives PTX: device code only, with `appendix` after the main file.
  [[nodiscard]] std::string compile(const Submission& submission, std::string_view appendix,
                                    const std::filesystem::path& scratch) const;
  /// Gives the bytes of an executable. Needs `with_host`.
  [[nodiscard]] std::string compile_program(const Submission& submission, const std::filesystem::path& scratch) const;

 private:
  class Compilation;

  simt::cuda::CompileOptions options_;
  std::vector<std::filesystem::path> header_folders_;
  simt::cuda::TemporaryFolder preludes_;  // If the cache cannot hold them.
  simt::cuda::Words device_prelude_;
  simt::cuda::Words host_prelude_;
};

}  // namespace warpglass::course
