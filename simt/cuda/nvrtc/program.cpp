#include "simt/cuda/nvrtc/program.h"

#include <nlohmann/json.hpp>

#include "simt/base/error.h"
#include "simt/base/files.h"
#include "simt/base/text.h"
#include "simt/cuda/compiler/nvcc_resources.h"
#include "simt/ptx/debug_build.h"

namespace warpglass::simt::cuda::nvrtc {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kAddressPrefix = "__wg_name_expression_";
/// Only clang's virtual file system has it. It is deep, since a header's name may begin with "../".
constexpr const char* kHeaderFolder = "/nvrtc/headers/given/as/strings";

/// A file with this text, whose name is the same in every run, so that what is compiled from it can be cached.
std::string lasting_file(const std::string& text, TemporaryFolder& folder) {
  const auto write = [&] {
    const std::string file = folder.new_file(".h");
    write_file(file, text);
    return Product{.file = file};
  };
  return cached_for_all({"text", text}, write).file;
}

/// The flags with which clang finds the program's own headers.
Words header_flags(const Source& source, TemporaryFolder& folder) {
  if (source.headers.empty()) return {};
  nlohmann::json files = nlohmann::json::array();
  for (const auto& [name, text] : source.headers) {
    files.push_back({{"type", "file"},
                     {"name", (fs::path(kHeaderFolder) / name).lexically_normal()},
                     {"external-contents", lasting_file(as_file_named(text, name), folder)}});
  }
  const nlohmann::json overlay{{"version", 0}, {"roots", files}};
  const std::string description = overlay.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  return {"-ivfsoverlay", lasting_file(description, folder), "-iquote", kHeaderFolder, "-I", kHeaderFolder};
}

std::string whole_text(const Source& source, const Options& options) {
  std::string text;
  if (options.device_is_default) text += "#include <wg/default_device.h>\n";
  for (const std::string& header : options.pre_includes) text += fmt::format("#include \"{}\"\n", header);
  text += as_file_named(source.text, source.name) + "\n\n";
  if (options.device_is_default) text += "#pragma clang attribute __wg_default_device.pop\n";
  // Taking its address instantiates a template, and leaves its lowered name in the PTX as a variable's value.
  for (std::size_t index = 0; index < source.name_expressions.size(); ++index) {
    text += fmt::format("#line 1 \"name expression\"\n__device__ auto* {}{} = ({});\n", kAddressPrefix, index,
                        source.name_expressions[index]);
  }
  return text;
}

/// Removes the variables that `whole_text` added, such as ".global .u64 __wg_name_expression_0 = generic(table);".
void take_lowered_names(std::string& ptx, Words& names) {
  for (std::size_t at = ptx.find(kAddressPrefix); at != std::string::npos; at = ptx.find(kAddressPrefix, at)) {
    const std::size_t start = ptx.rfind('\n', at) + 1;
    const std::size_t end = ptx.find('\n', at);
    const std::string rest = ptx.substr(at + kAddressPrefix.size(), end - at - kAddressPrefix.size());
    if (const std::size_t before = rest.find_last_of("( "); rest.find(" = ") != std::string::npos)
      names.at(std::stoul(rest)) = rest.substr(before + 1, rest.find_first_of(");", before) - before - 1);
    ptx.erase(start, end - start);
    at = start;
  }
}

}  // namespace

Compiled compile(const Source& source, const Options& options) {
  TemporaryFolder folder;
  CompileOptions flags = options.nvcc.options;
  flags.preprocessor = header_flags(source, folder) + flags.preprocessor;
  if (options.searches_source_folder)
    flags.preprocessor.push_back("-iquote" + (fs::path(".") / source.name).parent_path().string());
  Compiler compiler(flags);
  const Product product = compiler.ptx_of_text(whole_text(source, options), source.name);

  Compiled compiled{.ptx = read_file(product.file),
                    .log = options.nvcc.quiet ? "" : product.warnings,
                    .lowered_names = Words(source.name_expressions.size())};
  take_lowered_names(compiled.ptx, compiled.lowered_names);
  for (std::size_t index = 0; index < compiled.lowered_names.size(); ++index) {
    if (!compiled.lowered_names[index].empty()) continue;
    fail(ErrorKind::Compile, "the name expression '{}' is not the address of a kernel or a device variable",
         source.name_expressions[index]);
  }
  if (options.nvcc.resources.any() && options.makes_cubin && !flags.relocatable)
    compiled.log +=
        describe_resources(std::string(ptx::without_debug_build(compiled.ptx)), source.name, options.nvcc.resources);
  return compiled;
}

}  // namespace warpglass::simt::cuda::nvrtc
