#include "simt/base/error.h"
#include "simt/base/files.h"
#include "simt/cuda/compiler/nvcc_flags.h"
#include "warpglass/simt.h"

namespace warpglass::simt {

cuda::CompileOptions cuda::options_for_text(std::string_view name, const Words& flags) {
  NvccCommand command = parse_nvcc_command(flags);
  if (!command.inputs.empty()) fail(ErrorKind::Input, "'{}' is not a compiler flag", command.inputs.front());
  // The text's own headers are looked for next to the file that it stands for.
  command.options.preprocessor.push_back("-iquote" + (std::filesystem::path(".") / name).parent_path().string());
  return command.options;
}

std::string cuda::device_flag(const DeviceOptions& device) {
  CompileOptions options;
  options.set_device(device);
  return "--compute-capability=" + options.compute_capability;
}

std::string compile_cuda(std::string_view source, std::string_view name, const std::vector<std::string>& flags) {
  cuda::Compiler compiler(cuda::options_for_text(name, flags));
  return read_file(compiler.ptx_of_text(source, name).file);
}

}  // namespace warpglass::simt
