// The compiler driver: from CUDA, C++ and C to PTX, objects and programs, through the cache.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "simt/cuda/compiler/back_end.h"
#include "simt/cuda/compiler/cache.h"
#include "simt/cuda/process.h"
#include "warpglass/simt_types.h"

namespace warpglass::simt::cuda {

enum class DeviceCompiler { Clang, Nvcc };
enum class Language { Cuda, Cpp, C, None };

/// By the file's extension. `None` is for the linker.
Language language_of(const std::filesystem::path& file);

/// The text, after a directive that makes its lines those of a file of this name.
std::string as_file_named(std::string_view text, std::string_view name);

struct CompileOptions {
  DeviceCompiler compiler = DeviceCompiler::Clang;
  Words preprocessor;  ///< -I, -D and their kin, for host and device.
  Words host;          ///< For host code only.
  Words linker;        ///< Libraries and flags, in order.
  std::string standard = "c++17";
  bool debug_device = false;  ///< -G: leaves device code unoptimised.
  bool fast_math = false;
  bool fuses_multiply_add = true;
  // Where these three are not given, `fast_math` decides.
  std::optional<bool> flushes_denormals;
  std::optional<bool> precise_division;
  std::optional<bool> precise_square_root;
  std::uint32_t max_registers = 0;      ///< -maxrregcount; 0 for no limit.
  bool optimises_ptx = true;            ///< False under -Xptxas -O0.
  bool relocatable = false;             ///< -rdc: device code may use that of other files.
  std::string host_compiler;            ///< -ccbin: compiles C and C++ files, and links. Empty for clang.
  std::vector<unsigned> architectures;  ///< Of -arch and -gencode, such as 75. With none, the device's.
  std::string compute_capability;       ///< The device's, such as "7.5". If empty, that of WARPGLASS_DEVICE.

  void set_device(const DeviceOptions& device);
  /// Makefiles name NVIDIA's include folder, which may be there and must not hide ours. That one is left out.
  void add_include_folder(std::string_view flag, const std::string& folder);
};

/// Failures throw ErrorKind::Compile or Unsupported, with the compiler's output. Products last as long as this does.
class Compiler {
 public:
  explicit Compiler(CompileOptions options);

  [[nodiscard]] const CompileOptions& options() const { return options_; }

  Product ptx(const std::string& source);
  /// Always through clang. `name` stands for the text in errors and in the PTX's lines.
  Product ptx_of_text(std::string_view text, std::string_view name);
  /// The LLVM IR that it comes from, whose debug information has the names and types that PTX lacks.
  Product ir_of_text(std::string_view text, std::string_view name);
  Product object(const std::string& source, Language language);
  /// For those who give no flags: turns OpenMP on, for this and all that follows, if the source includes its header.
  /// Nor do launches from device code need -rdc.
  Product object_of_program(const std::string& source);
  /// A program, or with -shared among the linker's flags a library, that finds our runtime by itself.
  Product link(const Words& objects);
  std::string preprocess(const std::string& source, Language language);
  /// What turns a .cu file into LLVM IR, without the names of either.
  [[nodiscard]] Words device_command() const;
  [[nodiscard]] Words host_command(Language language) const;
  [[nodiscard]] std::string ptx_of_ir(std::string_view ir, std::string_view name) const;
  [[nodiscard]] Words without_system_headers(Words files) const;

 private:
  Product clang_cuda(const std::string& source, bool with_host);
  Product nvcc_object(const std::string& source);
  Product run_tool(const Words& command, const std::string& source, Language language);
  [[nodiscard]] bool link_quickly(const Words& objects, const std::string& output) const;
  /// Refuses what ptxas would. Returns the object, with symbols for its device code if that is relocatable.
  std::string assembled(const std::string& object, std::string_view ptx, const std::string& source);
  /// Adds the paths at which a new header would change the product. `text` is the source, if no file holds it.
  [[nodiscard]] Product with_search(Product product, Language language, std::string_view text = "") const;

  /// What __CUDA_ARCH__ is ten times.
  [[nodiscard]] unsigned architecture() const;
  [[nodiscard]] Words arithmetic_flags() const;
  [[nodiscard]] Optimisation optimisation() const;
  [[nodiscard]] Words clang_command(Language language) const;
  [[nodiscard]] Words chosen_host_command(Language language) const;
  [[nodiscard]] Words nvcc_command() const;
  [[nodiscard]] Words link_command(const Words& objects) const;

  CompileOptions options_;
  TemporaryFolder folder_;
  bool has_no_flags_ = false;
};

}  // namespace warpglass::simt::cuda
