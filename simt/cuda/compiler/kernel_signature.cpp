#include "simt/cuda/compiler/kernel_signature.h"

#include <algorithm>
#include <boost/algorithm/string/erase.hpp>
#include <boost/core/demangle.hpp>
#include <map>

#include "simt/base/error.h"
#include "simt/base/files.h"
#include "simt/base/text.h"
#include "simt/cuda/compiler/nvcc_flags.h"
#include "simt/ptx/names.h"

namespace warpglass::simt::cuda {
namespace {

/// What stands between the commas in the text's last pair of parentheses.
std::vector<std::string> last_parameter_list(std::string_view text) {
  std::vector<std::string> items;
  std::size_t end = text.rfind(')');
  int depth = 0;
  for (std::size_t at = end; end != std::string_view::npos && at-- > 0 && depth >= 0;) {
    depth += text[at] == ')' || text[at] == '>' ? 1 : text[at] == '(' || text[at] == '<' ? -1 : 0;
    if (depth > 0 || (depth == 0 && text[at] != ',')) continue;
    items.emplace(items.begin(), trim(text.substr(at + 1, end - at - 1)));
    end = at;
  }
  return items;
}

std::vector<NpyType> dtypes_of(std::string name) {
  using enum NpyType::Kind;
  static const std::map<std::string_view, std::vector<NpyType>> known = {
      {"bool", {{Bool, 1}, {Unsigned, 1}}},
      {"char", {{Signed, 1}, {Unsigned, 1}, {Bool, 1}}},
      {"signedchar", {{Signed, 1}}},
      {"uchar", {{Unsigned, 1}, {Bool, 1}}},
      {"short", {{Signed, 2}}},
      {"ushort", {{Unsigned, 2}}},
      {"int", {{Signed, 4}}},
      {"uint", {{Unsigned, 4}}},
      {"long", {{Signed, 8}}},
      {"ulong", {{Unsigned, 8}}},
      {"longlong", {{Signed, 8}}},
      {"ulonglong", {{Unsigned, 8}}},
      {"__half", {{Float, 2}}},
      {"__nv_bfloat16", {{Unsigned, 2}, {Signed, 2}}},  // NumPy has no such type, so its bits travel as integers.
      {"float", {{Float, 4}, {Complex, 8}}},
      {"double", {{Float, 8}, {Complex, 16}}},
  };
  // Spelled as CUDA's vectors are, "unsigned int" is "uint", and uint4 is found by leaving out its length.
  if (name.starts_with("unsigned ")) name.replace(0, name.find(' '), "u");
  std::erase(name, ' ');
  if (name.ends_with("_16a") || name.ends_with("_32a")) name.resize(name.rfind('_'));
  if (!known.contains(name) && name.find_last_of("1234") == name.size() - 1 && !name.empty()) name.pop_back();
  return known.contains(name) ? known.at(name) : std::vector<NpyType>();
}

DeclaredType declared_type(const std::string& text) {
  const auto stars = std::ranges::count(text.substr(text.rfind('>') + 1), '*');
  std::string element = text.substr(0, text.find_first_of("*(&"));
  for (const char* qualifier : {" const", " volatile"}) boost::erase_all(element, qualifier);
  return {.text = text,
          .is_pointer = stars > 0 || text.ends_with('&'),
          .dtypes = stars > 1 ? std::vector<NpyType>() : dtypes_of(element)};
}

}  // namespace

KernelSignature::KernelSignature(const ptx::Function& kernel, std::string file, CompileOptions options)
    : kernel_(kernel), file_(std::move(file)), options_(std::move(options)), types_(kernel.parameters.size()) {
  std::string mangled = kernel.name;
  if (!mangled.starts_with("_Z")) {
    // The name of a template's instance spells out its argument, which here is the kernel's type.
    const std::string ir = llvm_ir(fmt::format(
        "\ntemplate <class> __global__ void __wg_type() {{}}\ntemplate __global__ void __wg_type<decltype({})>();\n",
        kernel.name));
    const std::size_t start = std::min(ir.find("_Z9__wg_type"), ir.size());
    mangled = ir.substr(start, ir.find_first_of("( \",", start) - start);
  }
  std::string signature = boost::core::demangle(mangled.c_str());
  if (signature.ends_with(">()")) signature.resize(signature.size() - 2);
  const std::vector<std::string> texts = last_parameter_list(signature);
  // Numba's mangled names list arrays, of which each is several parameters.
  if (texts.size() == types_.size()) std::ranges::transform(texts, types_.begin(), declared_type);
}

std::string KernelSignature::describe(std::size_t parameter) const {
  std::string declaration = types_[parameter].text;
  const std::string ir = llvm_ir("");
  if (const std::size_t start = ir.find('@' + kernel_.name + '('); start != std::string::npos) {
    const auto items = last_parameter_list(ir.substr(start, ir.find('\n', start) - start));
    if (items.size() == types_.size()) declaration += ' ' + items[parameter].substr(items[parameter].rfind('%') + 1);
  }
  if (declaration.empty()) declaration = kernel_.variables[kernel_.parameters[parameter].index].name;
  return fmt::format("argument {} of {} ({})", parameter + 1, ptx::source_name(kernel_.name), trim(declaration));
}

std::string KernelSignature::llvm_ir(const std::string& appendix) const {
  if (to_lower(file_).ends_with(".ptx")) return "";
  CompileOptions options = options_;
  options.preprocessor =
      options_for_text(file_, {}).preprocessor + options.preprocessor + Words{"-fno-discard-value-names"};
  try {
    Compiler compiler(options);
    return read_file(compiler.ir_of_text(read_file(file_) + appendix, file_).file);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::Interrupted) throw;
    return "";
  }
}

}  // namespace warpglass::simt::cuda
