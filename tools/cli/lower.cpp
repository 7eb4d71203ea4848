#include "simt/base/error.h"
#include "simt/instruments/instrumented_gpu.h"
#include "tools/cli/commands.h"
#include "tools/cli/compile_options.h"
#include "tools/cli/shared_options.h"

namespace warpglass::cli {

int lower_command(CommandLine& line) {
  simt::cuda::CompileOptions compile;
  simt::SimulationOptions options;
  line.usage("FILE.cu|FILE.ptx [KERNEL...] [OPTIONS]");
  line.epilogue(
      "Each op comes with its source line and its cost in machine instructions. An op that costs 0 is part of the\n"
      "next one.\n\nExample:\n  warpglass lower matmul.cu matmul_tiled");
  add_compile_options(line, compile);
  add_device_options(line, options);
  const std::vector<std::string> operands = line.parse(1, CommandLine::kAny);
  if (to_lower(operands[0]).ends_with(".ptx")) line.refuse_if_given("Compiling", "on PTX, which is compiled already");

  compile.set_device(options.device);
  simt::InstrumentedGpu gpu(options.device);
  simt::LoadedModule& module = gpu.load(ptx_of_file(operands[0], compile), operands[0]);
  std::vector<std::string> names(operands.begin() + 1, operands.end());
  for (const simt::ptx::Function& function : module.parsed().functions) {
    if (operands.size() == 1 && function.is_kernel && function.is_defined) names.push_back(function.name);
  }
  if (names.empty()) fail(ErrorKind::Input, "{} has no kernels", operands[0]);
  for (const std::string& name : names)
    fmt::print("{}{}", &name == names.data() ? "" : "\n", module.kernel(name).listing());
  return 0;
}

}  // namespace warpglass::cli
