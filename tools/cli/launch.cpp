#include <algorithm>
#include <sstream>

#include "simt/base/error.h"
#include "simt/base/independently.h"
#include "simt/base/interrupt.h"
#include "simt/cuda/verdict.h"
#include "simt/instruments/instrumented_gpu.h"
#include "simt/instruments/profile/outputs.h"
#include "simt/instruments/profile/summary.h"
#include "tools/cli/commands.h"
#include "tools/cli/compile_options.h"
#include "tools/cli/kernel_arguments.h"
#include "tools/cli/shared_options.h"

namespace warpglass::cli {
namespace {

/// "256", "16,16" or "8x8x4".
CommandLine::Reader dimensions_into(simt::Dim3& target) {
  return [&target](std::string_view what, const std::string& text) {
    std::string list = to_lower(text);
    std::ranges::replace(list, 'x', ',');
    std::istringstream sizes(list);
    std::string size;
    target = {};
    for (std::uint32_t* axis : {&target.x, &target.y, &target.z}) {
      if (std::getline(sizes, size, ','))
        *axis = static_cast<std::uint32_t>(parse_count(what, trim(size), 1, UINT32_MAX));
    }
    if (text.empty() || std::getline(sizes, size))
      fail(ErrorKind::Input, "{} must be one to three sizes, not '{}'", what, text);
  };
}

/// Returns the exit status.
int launch_once(simt::InstrumentedGpu& gpu, simt::LoadedKernel& kernel, const simt::LaunchConfig& config,
                KernelArguments& arguments) {
  int status = 0;
  try {
    gpu.launch(kernel, config, arguments.parameters());
    arguments.fetch_results(gpu);
  } catch (const simt::KernelError& error) {
    status = exit_status(error.kind());
    if (error.kind() == ErrorKind::Interrupted) print_message("{}\n", error.what());  // Others are findings.
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Input) throw;  // The device refused the launch, so there is no run to keep.
    print_message("warpglass: {} {}\n", Painter::for_stream(stderr)(Style::Red, "error:"), error.what());
    status = exit_status(error.kind());
  }
  return simt::cuda::outranking_status(status, gpu.run().has_errors() ? exit_status(ErrorKind::Fault) : 0);
}

}  // namespace

int launch_command(CommandLine& line) {
  simt::LaunchConfig config;
  simt::cuda::CompileOptions compile;
  simt::SimulationOptions options{.device = {.checks = simt::Checks::All}};
  line.usage("FILE.cu|FILE.ptx KERNEL --grid G --block B [OPTIONS] ARGUMENTS...");
  line.epilogue(
      fmt::format("{}\n\nExample:\n  warpglass launch saxpy.cu saxpy --grid 4 --block 256 1000 2.0 x.npy y.npy",
                  kKernelArgumentsHelp));
  line.option("grid", "X[,Y[,Z]]", "blocks in the grid", dimensions_into(config.grid));
  line.option("block", "X[,Y[,Z]]", "threads in a block", dimensions_into(config.block));
  line.option("shared", "BYTES", config.shared_bytes, "dynamic shared memory of a block");
  add_compile_options(line, compile);
  add_simulation_options(line, options);
  const std::vector<std::string> operands = line.parse(2, CommandLine::kAny);
  if (!line.given("grid") || !line.given("block")) line.usage_error("--grid and --block are needed");
  if (to_lower(operands[0]).ends_with(".ptx")) line.refuse_if_given("Compiling", "on PTX, which is compiled already");

  compile.set_device(options.device);
  simt::InstrumentedGpu gpu(options.device);
  gpu.start_recording(options);
  simt::LoadedKernel& kernel = gpu.load(ptx_of_file(operands[0], compile), operands[0]).kernel(operands[1]);
  kernel.opted_in_shared_bytes = config.shared_bytes;
  KernelArguments arguments(gpu, kernel, {*kernel.function, operands[0], compile}, std::span(operands).subspan(2));

  const InterruptGuard guard([&gpu] { gpu.interrupt(); });
  const int status = launch_once(gpu, kernel, config, arguments);
  simt::print_summary(gpu.run());
  do_independently({[&] { arguments.write_outputs(); }, [&] { simt::write_outputs(gpu.run(), options); }});
  // Last, and only if all went well, so that a launch that ended in an error can be repeated on the same inputs.
  if (status == 0) {
    arguments.update_inputs();
  } else if (arguments.changes_inputs()) {
    print_message(
        "The inputs were left as they were, because of the errors. x.npy:y.npy keeps such a result in y.npy.\n");
  }
  return status;
}

}  // namespace warpglass::cli
