#include <sys/resource.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>
#include <optional>

#include "simt/base/error.h"
#include "simt/base/files.h"
#include "simt/base/text.h"
#include "simt/cuda/compiler/compiler.h"
#include "simt/cuda/compiler/front_end.h"
#include "simt/cuda/compiler/nvcc_dialect.h"
#include "simt/instruments/profile/format.h"
#include "tools/course/submission.h"

namespace warpglass::course {
namespace {

namespace fs = std::filesystem;
using simt::cuda::Process;
using simt::cuda::Words;
using simt::cuda::operator+;  // NOLINT(misc-unused-using-decls)

constexpr const char* kMainFile = "./.main.cu";
constexpr rlim_t kLargestCompilerOutput = 16 << 20;

void put_file(const fs::path& path, std::string_view text) {
  create_directories(path.parent_path());
  if (!(std::ofstream(path, std::ios::binary) << text << std::flush)) {
    fail(ErrorKind::Input, "cannot write {} in the temporary folder", path.filename().string());
  }
}

/// Clang resolves ".." before it looks a path up here, so none leads out of these folders.
std::string file_system_of(const std::vector<fs::path>& folders) {
  nlohmann::ordered_json overlay = {{"version", 0}, {"fallthrough", false}, {"use-external-names", false}};
  for (const fs::path& folder : folders) {
    overlay["roots"].push_back({{"type", "directory-remap"},
                                {"name", folder.lexically_normal().string()},
                                {"external-contents", canonical(folder).string()}});
  }
  return overlay.dump();
}

std::string with_name(std::string_view name, const std::string& text) {
  std::string escaped;
  for (const unsigned char letter : name) escaped += fmt::format("\\{:03o}", letter);
  return fmt::format("#line 1 \"{}\"\n{}", escaped, text);
}

/// The compiler's messages and its output are files, so one limit holds both.
void start_compiler(std::optional<Process>& process, const Words& command, const fs::path& overlay,
                    const fs::path& output) {
  rlimit before{};
  ::getrlimit(RLIMIT_FSIZE, &before);
  const rlimit during{std::min(kLargestCompilerOutput, before.rlim_max), before.rlim_max};
  ::setrlimit(RLIMIT_FSIZE, &during);
  process.emplace(command + Words{"-ivfsoverlay", overlay, "-w", "-ferror-limit=5", "-fno-crash-diagnostics", "-Xclang",
                                  "-disable-pragma-debug-crash", kMainFile, "-o", output});
  ::setrlimit(RLIMIT_FSIZE, &before);
}

/// After a compiler has failed: returns if another try is worth it, or throws the start of its errors, safe to print.
void respell_or_fail(simt::cuda::FrontEnd& front_end, const Process::Result& result, const std::string& log,
                     std::string_view name) try {
  // What a compiler says as it dies differs from run to run, as does the limit that it meets first.
  if (result.has_crashed || simt::cuda::read_errors(result.output, "").empty())
    fail(ErrorKind::Limit, "the compiler could not finish {} within its limits of time, memory and output", name);
  front_end.respell_or_fail(result.output, log);
} catch (const Error& error) {
  constexpr std::size_t kMostLines = 40;
  std::vector<std::string_view> lines = split(error.what(), '\n');
  lines.resize(std::min(lines.size(), kMostLines));
  std::string shown;
  for (const std::string_view line : lines) shown += simt::printable(line, 2 * simt::kPageColumns) + '\n';
  fail(error.kind(), "{}", trim(shown));
}

}  // namespace

SealedCompiler::SealedCompiler(const simt::DeviceOptions& device) {
  options_.set_device(device);
  const Words command = simt::cuda::Compiler(options_).device_command();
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
  const fs::path files = scratch / "files";
  for (const auto& [path, text] : submission.headers) put_file(files / path, simt::cuda::respell_for_clang(text));
  put_file(files / submission.subfolder / kMainFile,
           with_name(submission.name, simt::cuda::respell_for_clang(submission.text)).append(appendix));
  std::vector<fs::path> visible = header_folders_;
  visible.push_back(files);
  put_file(scratch / "overlay.json", file_system_of(visible));
  // Clang runs there so that no name of a temporary folder gets into its messages.
  const fs::path home = fs::current_path();
  fs::current_path(files / submission.subfolder);
  ::setenv("SOURCE_DATE_EPOCH", "0", 1);  // Fixes __DATE__ and __TIME__.
  ::setenv("LLVM_DISABLE_SYMBOLIZATION", "1", 1);

  const simt::cuda::Compiler compiler(options_);
  // Through #line an error can name any file, and only the submission's own may be read.
  simt::cuda::FrontEnd front_end(kMainFile, submission.name, [&](const std::string& file) {
    return fs::canonical(file).string().starts_with((canonical(files) / "").string());
  });
  for (;;) {
    const std::string log = front_end.new_log_file();
    std::optional<Process> process;
    start_compiler(process, compiler.device_command() + simt::cuda::log_flags(log), scratch / "overlay.json",
                   scratch / "main.ll");
    const Process::Result result = process->finish();
    if (result.succeeded) break;
    respell_or_fail(front_end, result, log, submission.name);
    for (const auto& [file, respelled] : front_end.copies()) put_file(fs::absolute(file), read_file(respelled));
  }
  std::string ptx = compiler.ptx_of_ir(read_file(scratch / "main.ll"), submission.name);
  fs::current_path(home);
  return ptx;
}

}  // namespace warpglass::course
