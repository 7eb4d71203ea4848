#include "simt/base/error.h"
#include "simt/base/file_claims.h"
#include "simt/base/interrupt.h"
#include "simt/cuda/supervisor.h"
#include "tools/cli/commands.h"
#include "tools/cli/compile_options.h"
#include "tools/cli/shared_options.h"

namespace warpglass::cli {
namespace {

namespace cuda = simt::cuda;
using cuda::Words;
using cuda::operator+;

bool is_source(const std::string& file) { return cuda::language_of(file) != cuda::Language::None; }

std::string build_program(cuda::Compiler& compiler, const Words& files) {
  const InterruptGuard guard;  // So that temporary files are removed.
  Words objects;
  for (const std::string& file : files) {
    if (!is_source(file) && !file.ends_with(".o") && !file.ends_with(".a") && !file.ends_with(".so")) {
      fail(ErrorKind::Input, "'{}' is not a source file; the program's own arguments go after --", file);
    }
    objects.push_back(is_source(file) ? take_product(compiler.object_of_program(file)) : file);
  }
  std::string program = take_product(compiler.link(objects));
  if (guard.interrupted()) fail(ErrorKind::Interrupted, "interrupted");
  return program;
}

}  // namespace

int run_command(CommandLine& line) {
  cuda::CompileOptions compile{.host = {"-O2"}};
  simt::SimulationOptions options{.device = {.checks = simt::Checks::All}};
  Words arguments;
  line.usage("FILE.cu... [OPTIONS] [-- ARGUMENTS]");
  line.usage("PROGRAM [OPTIONS] [-- ARGUMENTS]");
  line.epilogue(
      "Examples:\n  warpglass run saxpy.cu\n  warpglass run main.cpp kernels.cu -I include --device t4 -- 4096\n"
      "  warpglass run pytest -- -q tests/");
  add_compile_options(line, compile);
  const auto for_linker = [&](auto flag, const auto& value) { compile.linker.push_back(std::string(flag) + value); };
  line.option(",l", "NAME", "link a library", for_linker);
  line.option(",L", "FOLDER", "look for libraries there too", for_linker);
  add_simulation_options(line, options);
  line.after_dashes(arguments);
  const Words operands = line.parse(1, CommandLine::kAny);
  const bool from_source = is_source(operands.front());
  if (!from_source) line.refuse_if_given("Compiling", "on a program that is built already");
  for (const std::string& word : operands + arguments) claim_argument(word);
  claim_input("/dev/stdin");
  cuda::Gathering gathering(options);

  compile.relocatable = operands.size() > 1;
  compile.set_device(options.device);
  cuda::Compiler compiler(compile);
  const std::string program = from_source ? build_program(compiler, operands) : cuda::locate_program(operands.front());
  const Words words = from_source ? Words{std::filesystem::path(operands.front()).replace_extension()} : operands;

  return cuda::supervise(program, words + arguments, options, gathering);
}

}  // namespace warpglass::cli
