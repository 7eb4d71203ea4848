#include "simt/cuda/compiler/nvcc_build.h"

#include "simt/base/error.h"
#include "simt/base/file_claims.h"
#include "simt/base/files.h"
#include "simt/cuda/compiler/dependencies.h"
#include "simt/cuda/compiler/diagnostics.h"
#include "simt/cuda/toolkit.h"
#include "simt/ptx/debug_build.h"

namespace warpglass::simt::cuda {
namespace {

namespace fs = std::filesystem;
using Goal = NvccCommand::Goal;

void claim_named_files(const NvccCommand& command) {
  const FileKind kind = command.goal == Goal::Dependencies ? FileKind::Text : FileKind::Compiled;
  if (!command.output.empty()) claim_output("-o", command.output, kind);
  if (!command.dependency_file.empty()) claim_output("-MF", command.dependency_file, FileKind::Text);
  for (const std::string& input : command.inputs) claim_input(input);
}

class NvccBuild {
 public:
  explicit NvccBuild(const NvccCommand& command) : command_(command), compiler_(command.options) {}

  /// One result for each source.
  void translate(const std::string& source) {
    if (language_of(source) == Language::None) fail(ErrorKind::Input, "{} is not a .cu, .cpp or .c file", source);
    if (command_.goal == Goal::Preprocessed)
      return write_file(output_or("-"), compiler_.preprocess(source, language_of(source)));
    const bool is_ptx = command_.goal == Goal::Ptx;
    const Product product = is_ptx ? compiler_.ptx(source) : compiler_.object(source, language_of(source));
    const std::string usual_name =
        fs::path(source).filename().replace_extension(is_ptx ? command_.ptx_extension : ".o");
    if (command_.goal == Goal::Dependencies) return write_rule(product, usual_name, output_or("-"));
    const std::string output = claimed_output(usual_name, "compiling " + source);
    const std::string rule_file = fs::path(output).replace_extension(".d");
    if (command_.writes_dependencies && command_.dependency_file.empty())
      claim_output("-MD", rule_file, FileKind::Text);
    deliver(product, output);
    show_device_code(source);
    if (command_.writes_dependencies) write_rule(product, output, rule_file);
  }

  void link_program() { deliver(compiler_.link(objects()), claimed_output("a.out")); }

  void archive() {
    TemporaryFolder folder;
    const std::string file = folder.new_file(".a");
    const Process::Result result = Process(Words{archiver_program(), "qcs", file} + objects()).finish();
    if (!result.succeeded) fail_to_build("the archive could not be made", result.output);
    deliver({.file = file}, claimed_output("a.a"));
  }

  /// The runtime links the objects' PTX, which leaves nothing to do here.
  void link_device_code() { deliver(compiler_.object("/dev/null", Language::C), claimed_output("a_dlink.o")); }

 private:
  [[nodiscard]] Language language_of(const std::string& file) const {
    const bool is_built = file.ends_with(".o") || file.ends_with(".a") || file.ends_with(".so");
    return command_.language && !is_built ? *command_.language : cuda::language_of(file);
  }

  [[nodiscard]] std::string output_or(const std::string& usual) const {
    return command_.output.empty() ? usual : command_.output;
  }

  /// What -o names was claimed at the start.
  [[nodiscard]] std::string claimed_output(const std::string& usual, std::string_view writer = "linking") const {
    if (command_.output.empty()) claim_output(writer, usual, FileKind::Compiled);
    return output_or(usual);
  }

  Words objects() {
    Words files;
    for (const std::string& input : command_.inputs) {
      if (language_of(input) == Language::None) {
        if (!fs::exists(input)) fail(ErrorKind::Input, "there is no file {}", input);
        files.push_back(input);
        continue;
      }
      const Product object = compiler_.object(input, language_of(input));
      show_warnings(object);
      show_device_code(input);
      files.push_back(object.file);
    }
    return files;
  }

  /// For -keep and -res-usage.
  void show_device_code(const std::string& source) {
    if (language_of(source) != Language::Cuda || (!command_.keeps_ptx && !command_.resources.any())) return;
    if (command_.goal == Goal::Ptx && command_.ptx_extension == ".ptx") return;  // Nothing is assembled or left over.
    const std::string ptx(ptx::without_debug_build(read_file(compiler_.ptx(source).file)));
    if (command_.keeps_ptx) {
      const fs::path kept = command_.keep_folder / fs::path(source).filename().replace_extension(".ptx");
      claim_output("-keep", kept, FileKind::Compiled);
      write_file(kept, ptx);
    }
    if (command_.resources.any()) fmt::print(stderr, "{}", describe_resources(ptx, source, command_.resources));
  }

  void show_warnings(const Product& product) const {
    if (!command_.quiet) fmt::print(stderr, "{}", product.warnings);
  }

  void deliver(const Product& product, const std::string& output) const {
    show_warnings(product);
    const std::string made = read_file(product.file);
    const bool is_for_reading = command_.goal == Goal::Ptx && command_.ptx_extension == ".ptx";
    write_file(output, is_for_reading ? ptx::without_debug_build(made) : made);
    if (fs::is_regular_file(output)) fs::permissions(output, fs::status(product.file).permissions());
  }

  void write_rule(const Product& product, const std::string& usual_target, const std::string& usual_file) const {
    const std::string& target = command_.dependency_target.empty() ? usual_target : command_.dependency_target;
    const Words files =
        command_.omits_system_headers ? compiler_.without_system_headers(product.inputs) : product.inputs;
    std::string rules = write_dependencies(target, files);
    for (std::size_t i = 1; command_.writes_phony_targets && i < files.size(); ++i)
      rules += write_dependencies(files[i], {});
    write_file(command_.dependency_file.empty() ? usual_file : command_.dependency_file, rules);
  }

  const NvccCommand& command_;
  Compiler compiler_;
};

}  // namespace

void build_as_nvcc(const NvccCommand& command) {
  claim_named_files(command);
  NvccBuild build(command);
  switch (command.goal) {
    case Goal::Program: build.link_program(); break;
    case Goal::Archive: build.archive(); break;
    case Goal::DeviceLink: build.link_device_code(); break;
    default:
      if (command.inputs.size() > 1 && !command.output.empty())
        fail(ErrorKind::Input, "-o names one file, but each of the {} inputs makes its own", command.inputs.size());
      for (const std::string& source : command.inputs) build.translate(source);
  }
}

}  // namespace warpglass::simt::cuda
