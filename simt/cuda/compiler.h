// The compiler driver: from CUDA, C++ and C to PTX, objects and programs, through the cache.
#pragma once

#include <cstdint>
#include <string>

#include "simt/cuda/back_end.h"
#include "simt/cuda/cache.h"
#include "simt/cuda/process.h"

namespace warpglass::simt::cuda {

enum class DeviceCompiler { Clang, Nvcc };
enum class Language { Cuda, Cpp, C, None };

/// By the file's extension. `None` is for the linker.
Language language_of(const std::filesystem::path& file);

struct CompileOptions {
  DeviceCompiler compiler = DeviceCompiler::Clang;
  Words preprocessor;  ///< -I, -D and their kin, for host and device.
  Words host;          ///< For host code only.
  Words linker;        ///< Libraries and flags, in order.
  std::string standard = "c++17";
  bool debug_device = false;  ///< -G: leaves device code unoptimised.
  bool fast_math = false;
  std::uint32_t max_registers = 0;  ///< -maxrregcount, which only holds through clang; 0 for no limit.
  bool relocatable = false;         ///< -rdc: device code may use that of other files.
};

/// Failures throw ErrorKind::Compile or Unsupported, with the compiler's output. Products last as long as this does.
class Compiler {
 public:
  explicit Compiler(CompileOptions options) : options_(std::move(options)) {}

  Product ptx(const std::string& source);
  /// Always through clang. `name` stands for the text in errors and in the PTX's lines.
  Product ptx_of_text(std::string_view text, std::string_view name);
  /// The LLVM IR that it comes from, whose debug information has the names and types that PTX lacks.
  Product ir_of_text(std::string_view text, std::string_view name);
  Product object(const std::string& source, Language language);
  /// For those who give no flags: turns OpenMP on, for this and all that follows, if the source includes its header.
  Product object_of_program(const std::string& source);
  /// A program, or with -shared among the linker's flags a library, that finds our runtime by itself.
  Product link(const Words& objects);
  std::string preprocess(const std::string& source, Language language);
  /// What turns a .cu file into LLVM IR, without the names of either.
  [[nodiscard]] Words device_command() const;
  [[nodiscard]] std::string ptx_of_ir(std::string_view ir, std::string_view name) const;

 private:
  Product clang_cuda(const std::string& source, bool with_host);
  Product run_tool(const Words& command, const std::string& source);
  /// Flags, besides `mended`, that get clang past errors that nvcc would not give. Empty if there are none.
  Words respell_failed_files(const std::string& errors, const Words& mended);

  [[nodiscard]] Optimisation optimisation() const;
  [[nodiscard]] Words clang_command(Language language) const;
  [[nodiscard]] Words host_command(Language language) const;
  [[nodiscard]] Words nvcc_command() const;

  CompileOptions options_;
  TemporaryFolder folder_;
};

}  // namespace warpglass::simt::cuda
