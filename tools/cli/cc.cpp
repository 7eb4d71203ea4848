#include "simt/base/error.h"
#include "simt/cuda/compiler/nvcc_build.h"
#include "simt/cuda/toolkit.h"
#include "tools/cli/commands.h"

namespace warpglass::cli {
namespace {

namespace cuda = simt::cuda;
using cuda::Words;
using cuda::operator+;
using Goal = cuda::NvccCommand::Goal;

constexpr std::string_view kCcHelp = R"(Usage: warpglass cc [NVCC OPTIONS] FILE...

Builds .cu, .cpp and .c files, objects and archives into a program that runs on the simulator.

  -o FILE                  where to write; a.out by default
  -c, -ptx, -lib, --shared make objects, PTX, an archive or a shared library
  -cubin, -fatbin          make PTX under those names, for cuModuleLoad
  -I -D -U -L -l -O -g -std -x -E -M -MD -Xcompiler -Xlinker -rdc -dc --run
                           as in nvcc
  -fmad -ftz -prec-div -prec-sqrt --use_fast_math -maxrregcount -default-stream
                           as in nvcc
  -arch, -gencode          set __CUDA_ARCH__, which is otherwise the device's
  --compute-capability X.Y of that device (default: WARPGLASS_DEVICE's)
  -ccbin COMPILER          compiles .c and .cpp files and links, in place of clang
  -Xptxas -v, -res-usage   print each kernel's registers and memory
  -keep                    also write each .cu file's PTX
  -G                       leave device code unoptimised, with the branches that the source has
  --compiler clang|nvcc    what compiles .cu files (default: clang)

An option that would change a program built by nvcc has that effect here too, or is refused by name.
The program reads WARPGLASS_DEVICE, WARPGLASS_MODE and so on: one for each option of 'warpglass run'.
)";

/// CMake and Makefiles look for these words.
void print_cc_version() {
  fmt::print("Warpglass {}, standing in for nvcc: NVIDIA (R) Cuda compiler driver\n", WARPGLASS_VERSION);
  fmt::print("Cuda compilation tools, release {0}, V{0}.0\n", cuda::kCudaRelease);
}

/// CMake reads the toolkit's folders, the default architecture and the way to link from what `nvcc -v` prints.
void describe_toolkit() {
  const std::string top = cuda::toolkit_folder();
  fmt::print(stderr,
             "#$ TOP={0}\n#$ INCLUDES=\"-I{0}/include\"\n#$ LIBRARIES=\"-L{0}/lib64\"\n#$ {1} -arch compute_80\n"
             "#$ \"{0}/bin/nvcc\" \"-L{0}/lib64\" -lcudart\n",
             top, cuda::clang_program());
}

}  // namespace

int cc_command(CommandLine& line) {
  const cuda::NvccCommand command = cuda::parse_nvcc_command(line.arguments());
  if (command.verbose) describe_toolkit();
  if (command.goal == Goal::Help || command.goal == Goal::Version) {
    command.goal == Goal::Help ? fmt::print("{}", kCcHelp) : print_cc_version();
    return 0;
  }
  if (command.inputs.empty()) fail(ErrorKind::Input, "no input files\n'warpglass cc --help' says more.");

  cuda::build_as_nvcc(command);
  if (!command.run) return 0;
  const std::string program = std::filesystem::absolute(command.output.empty() ? "a.out" : command.output);
  return run_named_command("run", Words{program, "--"} + command.run_arguments);
}

}  // namespace warpglass::cli
