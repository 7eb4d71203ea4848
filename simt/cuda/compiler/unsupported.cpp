#include "simt/cuda/compiler/unsupported.h"

#include <algorithm>

#include "simt/base/error.h"
#include "simt/base/files.h"
#include "simt/base/text.h"
#include "simt/cuda/compiler/elf_imports.h"
#include "simt/cuda/toolkit.h"

namespace warpglass::simt::cuda {
namespace {

/// The words of each line of a list, but for comments.
std::vector<Words> read_list(const char* name) {
  const std::string text = read_file(toolkit_folder() / "unsupported" / name);
  std::vector<Words> rows;
  for (const std::string_view line : split(text, '\n')) {
    if (line.empty() || line.starts_with('#')) continue;
    const std::vector<std::string_view> words = split(line, ' ');
    rows.emplace_back(words.begin(), words.end());
  }
  return rows;
}

bool is_listed(const std::string& name) {
  static const std::vector<Words> kNames = read_list("names.txt");
  const auto matches = [&](std::string_view listed) {
    return listed.ends_with('*') ? name.starts_with(listed.substr(0, listed.size() - 1)) : name == listed;
  };
  return std::ranges::any_of(kNames, [&](const Words& row) { return std::ranges::any_of(row, matches); });
}

}  // namespace

std::filesystem::path unsupported_headers() { return toolkit_folder() / "unsupported" / "include"; }

bool is_unsupported_header(const std::string& file) { return file.starts_with(unsupported_headers().string()); }

std::string unsupported_name_at(Cursor name) {
  if (!name.is_name() || name - 1 == ".") return "";
  if (is_listed(name->text)) return name->text;
  if (name - 1 != ":" || name - 2 != ":") return "";
  const std::string qualified = (name - 3)->text + "::" + name->text;
  return is_listed(qualified) || is_listed("::" + name->text) ? qualified : "";
}

void refuse_unsupported_libraries(const Words& objects, const Words& linker_flags) {
  Words imports;
  for (const std::string& object : objects) imports = std::move(imports) + imports_of(object).symbols;
  std::ranges::sort(imports);
  for (const Words& library : read_list("libraries.txt")) {
    const std::string& file = library.at(0);
    const std::string& prefix = library.at(1);
    if (std::ranges::count(linker_flags, file) + std::ranges::count(linker_flags, "-l" + file) == 0) continue;
    const auto call = std::ranges::find_if(imports, [&](const std::string& name) { return name.starts_with(prefix); });
    if (call != imports.end())
      fail(ErrorKind::Unsupported, "{} is part of {}, which is not supported", *call, library.at(2));
  }
}

void refuse_unsupported_imports(const std::string& program) {
  ElfImports imports = imports_of(program);
  for (const std::string& needed : imports.libraries) {
    const std::string name = needed.substr(0, needed.find(".so"));
    for (const Words& library : read_list("libraries.txt")) {
      if (name == "lib" + library.at(0))
        fail(ErrorKind::Unsupported, "{} needs {}, and {} is not supported", program, needed, library.at(2));
    }
    if (exists(toolkit_libraries() / (name + ".so")) && !exists(toolkit_libraries() / needed)) {
      fail(ErrorKind::Unsupported,
           "{} needs {}, which is not supported; rebuild it with 'warpglass cc' in place of nvcc", program, needed);
    }
  }
  std::ranges::sort(imports.symbols);
  for (const std::string& name : imports.symbols) {
    if (is_listed(name)) fail(ErrorKind::Unsupported, "{} needs {}, which is not supported", program, name);
  }
}

}  // namespace warpglass::simt::cuda
