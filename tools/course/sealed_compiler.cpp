#include "tools/course/sealed_compiler.h"

#include <sys/resource.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>

#include "simt/base/error.h"
#include "simt/base/files.h"
#include "simt/base/text.h"
#include "simt/cuda/compiler/front_end.h"
#include "simt/cuda/compiler/nvcc_dialect.h"
#include "simt/cuda/compiler/prelude.h"
#include "simt/instruments/profile/format.h"
#include "tools/course/host_ir.h"

namespace warpglass::course {
namespace {

namespace fs = std::filesystem;
using simt::cuda::Process;
using simt::cuda::Words;
using simt::cuda::operator+;  // NOLINT(misc-unused-using-decls)

constexpr const char* kMainFile = "./.main.cu";
constexpr rlim_t kLargestCompilerOutput = 16 << 20;

/// The runtime reads its options at the first call, so this makes one before `main` can call setenv. And as on a
/// terminal, what a program has printed is not lost if it is killed.
constexpr std::string_view kEarlyStart = R"(__attribute__((constructor(102))) static void __wg_start() {
  setvbuf(stdout, nullptr, _IOLBF, 0);
  int count;
  cudaGetDeviceCount(&count);
}
)";

void put_file(const fs::path& path, std::string_view text) {
  create_directories(path.parent_path());
  if (!(std::ofstream(path, std::ios::binary) << text << std::flush)) {
    fail(ErrorKind::Input, "cannot write {} in the temporary folder", path.filename().string());
  }
}

/// Clang resolves ".." before it looks a path up here, so none leads out of these folders.
std::string file_system_of(const std::vector<fs::path>& paths) {
  nlohmann::ordered_json overlay = {{"version", 0}, {"fallthrough", false}, {"use-external-names", false}};
  for (const fs::path& path : paths) {
    overlay["roots"].push_back({{"type", is_directory(path) ? "directory-remap" : "file"},
                                {"name", path.lexically_normal().string()},
                                {"external-contents", weakly_canonical(path).string()}});
  }
  return overlay.dump();
}

/// What a compiler says as it dies differs from run to run, as does the limit that it meets first.
[[noreturn]] void fail_at_limits(std::string_view name) {
  fail(ErrorKind::Limit, "the compiler could not finish {} within its limits of time, memory and output", name);
}

/// With the start of a compiler's errors, safe to print.
[[noreturn]] void fail_briefly(ErrorKind kind, std::string_view errors) {
  constexpr std::size_t kMostLines = 40;
  std::vector<std::string_view> lines = split(errors, '\n');
  lines.resize(std::min(lines.size(), kMostLines));
  std::string shown;
  for (const std::string_view line : lines) shown += simt::printable(line, 2 * simt::kPageColumns) + '\n';
  fail(kind, "{}", trim(shown));
}

}  // namespace

/// While it lives, this process works in a copy of the submission's folder and can write no large file.
class SealedCompiler::Compilation {
 public:
  Compilation(const SealedCompiler& sealed, const Submission& submission, const fs::path& scratch,
              std::string_view before, std::string_view after)
      : sealed_(sealed),
        name_(submission.name),
        scratch_(scratch),
        files_(scratch / "files"),
        compiler_(sealed.options_),
        // Through #line an error can name any file, and only the submission's own may be read.
        front_end_(kMainFile, name_, [this](const std::string& file) {
          return fs::canonical(file).string().starts_with((canonical(files_) / "").string());
        }) {
    using simt::cuda::respell_for_clang;
    for (const auto& [path, text] : submission.headers) put_file(files_ / path, respell_for_clang(text));
    put_file(
        files_ / submission.subfolder / kMainFile,
        fmt::format("{}{}{}", before, simt::cuda::as_file_named(respell_for_clang(submission.text), name_), after));
    std::vector<fs::path> visible = sealed.header_folders_;
    visible.insert(visible.end(), {files_, scratch_ / "main.ptx"});
    for (const Words* flags : {&sealed.device_prelude_, &sealed.host_prelude_}) {
      if (!flags->empty()) visible.emplace_back(flags->back());
    }
    put_file(scratch_ / "overlay.json", file_system_of(visible));
    // Clang runs there so that no name of a temporary folder gets into its messages.
    fs::current_path(files_ / submission.subfolder);
    ::setenv("SOURCE_DATE_EPOCH", "0", 1);  // Fixes __DATE__ and __TIME__.
    ::setenv("LLVM_DISABLE_SYMBOLIZATION", "1", 1);
    ::setenv("WARPGLASS_CACHE", (scratch_ / "cache").c_str(), 1);  // No student's work stays in the grader's.
    // The compiler's messages and its output are files, so one limit holds both.
    ::getrlimit(RLIMIT_FSIZE, &file_size_before_);
    const rlimit during{std::min(kLargestCompilerOutput, file_size_before_.rlim_max), file_size_before_.rlim_max};
    ::setrlimit(RLIMIT_FSIZE, &during);
  }
  Compilation(const Compilation&) = delete;

  ~Compilation() {
    ::setrlimit(RLIMIT_FSIZE, &file_size_before_);
    std::error_code removed;
    fs::current_path(home_, removed);
  }

  std::string ptx() { return compiler_.ptx_of_ir(ir_of(compiler_.device_command(), sealed_.device_prelude_), name_); }

  std::string program() {
    put_file(scratch_ / "main.ptx", ptx() + '\0');
    const Words with_ptx{"-S", "-emit-llvm", "-Xclang", "-fcuda-include-gpubinary", "-Xclang", scratch_ / "main.ptx"};
    const Words host = compiler_.host_command(simt::cuda::Language::Cuda);
    require_plain_host_code(ir_of(host + with_ptx, sealed_.host_prelude_), name_);
    const Process::Result result =
        Process({host.front(), "-c", "-fPIC", "-w", "-fno-crash-diagnostics", scratch_ / "main.ll", "-o", ".main.o"})
            .finish();
    if (result.has_crashed) fail_at_limits(name_);
    try {
      if (!result.succeeded) simt::cuda::fail_to_build(name_ + " did not compile", result.output);
      return read_file(compiler_.link({".main.o"}).file);
    } catch (const Error& error) {
      // The linker's complaints get the form of the compiler's, so that they are marked at their lines too.
      std::string errors = error.what();
      // What follows that is advice on other commands.
      if (errors.starts_with("the program has no main")) fail(error.kind(), "{} has no main function", name_);
      boost::replace_all(errors, (fs::current_path() / "").string(), "");
      boost::replace_all(errors, "./" + name_, name_);
      boost::replace_all(errors, ": undefined reference", ": error: undefined reference");
      fail_briefly(error.kind(), errors);
    }
  }

 private:
  /// Leaves it in main.ll as well.
  std::string ir_of(const Words& command, const Words& prelude) {
    const Words sealing{"-ivfsoverlay",
                        scratch_ / "overlay.json",
                        "-w",
                        "-ferror-limit=5",
                        "-fno-crash-diagnostics",
                        "-Xclang",
                        "-disable-pragma-debug-crash",
                        kMainFile,
                        "-o",
                        scratch_ / "main.ll"};
    for (bool has_prelude = true;;) {
      const std::string log = front_end_.new_log_file();
      const Process::Result result =
          Process(command + simt::cuda::log_flags(log) + (has_prelude ? prelude : Words{}) + sealing).finish();
      if (result.succeeded) return read_file(scratch_ / "main.ll");
      if (simt::cuda::blames_precompiled_prelude(result.output) && std::exchange(has_prelude, false)) continue;
      if (result.has_crashed || simt::cuda::read_errors(result.output, "").empty()) fail_at_limits(name_);
      try {
        front_end_.respell_or_fail(result.output, log);
      } catch (const Error& error) {
        fail_briefly(error.kind(), error.what());
      }
      for (const auto& [file, respelled] : front_end_.copies()) put_file(fs::absolute(file), read_file(respelled));
    }
  }

  const SealedCompiler& sealed_;
  std::string name_;
  fs::path scratch_;
  fs::path files_;
  fs::path home_ = fs::current_path();
  rlimit file_size_before_{};
  simt::cuda::Compiler compiler_;
  simt::cuda::FrontEnd front_end_;
};

SealedCompiler::SealedCompiler(const simt::DeviceOptions& device, bool with_host) {
  options_.set_device(device);
  const simt::cuda::Compiler compiler(options_);
  const Words command = compiler.device_command();
  device_prelude_ = simt::cuda::precompiled_prelude_flags(command, preludes_);
  if (with_host)
    host_prelude_ = simt::cuda::precompiled_prelude_flags(compiler.host_command(simt::cuda::Language::Cuda), preludes_);
  const std::string listing =
      Process(command + Words{"-Xclang", "-v", "-Xclang", "-init-only", "-", "-o", "-"}).finish().output;
  const std::size_t first = listing.find("#include <...>");
  const std::size_t end = listing.find("End of search list");
  if (end == std::string::npos) fail(ErrorKind::Input, "clang did not list its headers:\n{}", listing);
  for (const std::string_view line : split(std::string_view(listing).substr(first, end - first), '\n')) {
    if (line.starts_with(" /")) header_folders_.emplace_back(trim(line));
  }
}

std::string SealedCompiler::compile(const Submission& submission, std::string_view appendix,
                                    const fs::path& scratch) const {
  return Compilation(*this, submission, scratch, "", appendix).ptx();
}

std::string SealedCompiler::compile_program(const Submission& submission, const fs::path& scratch) const {
  return Compilation(*this, submission, scratch, kEarlyStart, "").program();
}

}  // namespace warpglass::course
