#include "tools/cli/compile_options.h"

#include "simt/base/error.h"
#include "simt/base/files.h"
#include "simt/base/text.h"
#include "simt/cuda/compiler/nvcc_flags.h"

namespace warpglass::cli {

void add_compile_options(CommandLine& line, simt::cuda::CompileOptions& options) {
  const auto include = [&options](std::string_view flag, const std::string& folder) {
    options.add_include_folder(flag, folder);
  };
  const auto define = [&options](std::string_view flag, const std::string& value) {
    options.preprocessor.emplace_back(flag);
    options.preprocessor.push_back(value);
  };
  line.section("Compiling");
  line.option(",I", "FOLDER", "look for headers there too", include);
  line.option(",D", "NAME[=VALUE]", "define a macro", define);
  line.flag(",G", options.debug_device, "leave device code unoptimised, with the branches that the source has");
  line.option("std", "VERSION", options.standard, "the version of C++");
  line.option("maxrregcount", "N", options.max_registers, "the most registers of a thread; 0 for no limit", 0, 1024);
  const auto choose = [&options](auto what, const auto& text) {
    options.compiler = simt::cuda::parse_device_compiler(what, text);
  };
  line.option("compiler", "clang|nvcc", "what compiles .cu files", choose, "clang");
}

std::string take_product(const simt::cuda::Product& product) {
  fmt::print(stderr, "{}", product.warnings);
  return product.file;
}

std::string ptx_of_file(const std::string& file, const simt::cuda::CompileOptions& options) {
  if (to_lower(file).ends_with(".ptx")) return read_file(file);
  simt::cuda::Compiler compiler(options);
  return read_file(take_product(compiler.ptx(file)));
}

}  // namespace warpglass::cli
