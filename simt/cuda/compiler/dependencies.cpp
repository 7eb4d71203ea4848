#include "simt/cuda/compiler/dependencies.h"

#include <algorithm>
#include <cctype>
#include <iomanip>
#include <set>
#include <sstream>

#include "simt/base/files.h"
#include "simt/base/text.h"

namespace warpglass::simt::cuda {
namespace {

namespace fs = std::filesystem;

std::string escaped_for_make(std::string_view file) {
  std::string text;
  for (const char letter : file)
    text += (letter == ' ' || letter == '#' ? "\\" : letter == '$' ? "$" : "") + std::string{letter};
  return text;
}

/// Adds the headers that `__has_include` asks for. False if one is not written out.
bool add_headers_asked_for(std::string_view text, std::set<std::string>& names) {
  for (std::size_t at = 0; (at = text.find("__has_include", at)) != std::string_view::npos;) {
    at = text.find_first_not_of("_acdehilnstux", at);  // Past __has_include_next too.
    const std::size_t open = text.find_first_not_of(" \t\r\n\\", at);
    if (open == std::string_view::npos || text[open] != '(') continue;
    const std::string_view operand = trim(text.substr(open + 1, text.find(')', open) - open - 1));
    if (operand.starts_with('<') || operand.starts_with('"')) {
      names.emplace(operand.substr(1, operand.size() - 2));
    } else if (!trim(text.substr(0, at - std::string_view("__has_include").size())).ends_with("define")) {
      return false;
    }
  }
  return true;
}

/// The shortest part of folder/name that does not exist, which stands for every path below it.
std::optional<fs::path> first_absent(const fs::path& folder, const fs::path& name) {
  fs::path path = folder;
  std::error_code unreadable;
  for (const fs::path& part : name) {
    path /= part;
    if (!exists(path, unreadable)) return path;
  }
  return std::nullopt;
}

}  // namespace

Words read_dependencies(std::string_view rule) {
  Words files{""};
  for (std::size_t i = rule.find(": ") + 1; i < rule.size(); ++i) {
    const std::string_view pair = rule.substr(i, 2);
    if (pair == "\\ " || pair == "\\#" || pair == "$$") {
      files.back() += rule[++i];
    } else if (pair == "\\\n" || std::isspace(static_cast<unsigned char>(rule[i])) != 0) {
      files.emplace_back();
    } else {
      files.back() += rule[i];
    }
  }
  std::erase(files, "");
  return files;
}

std::string write_dependencies(std::string_view target, const Words& files) {
  std::string rule = escaped_for_make(target) + ":";
  for (const std::string& file : files) rule += " \\\n  " + escaped_for_make(file);
  return rule + '\n';
}

HeaderSearch::HeaderSearch(const Words& command) {
  // With -###, clang prints the command of its front end, which names every folder, CPATH's too.
  std::istringstream listing(Process(command + Words{"-###", "-fsyntax-only", "/dev/null"}).finish().output);
  Words words;
  for (std::string word; listing >> std::quoted(word);) words.push_back(word);
  for (std::size_t i = 0; i + 1 < words.size(); ++i) {
    const std::string& flag = words[i];
    if (flag == "-I" || flag == "-iquote" || flag == "-idirafter") {
      folders_.push_back(words[++i]);
    } else if (flag.starts_with('-') && flag.ends_with("-isystem")) {
      folders_.push_back(system_folders_.emplace_back(words[++i]));
    } else if (flag.starts_with("-I")) {
      folders_.push_back(flag.substr(2));
    }
  }
}

bool HeaderSearch::is_system_header(const std::string& file) const {
  return std::ranges::any_of(system_folders_,
                             [&](const std::string& folder) { return file.starts_with(folder + '/'); });
}

std::optional<Words> HeaderSearch::absent_headers(const Words& inputs, std::string_view text) const {
  // A header in quotes is first looked for beside the file that includes it.
  std::set<fs::path> folders(folders_.begin(), folders_.end());
  folders.emplace(".");
  for (const std::string& input : inputs) {
    if (!is_system_header(input)) folders.insert((fs::path(".") / input).parent_path());
  }

  std::set<std::string> names;
  if (!add_headers_asked_for(text, names)) return std::nullopt;
  for (const std::string& input : inputs) {
    if (!add_headers_asked_for(read_file(input), names)) return std::nullopt;
    for (const fs::path& folder : folders) {
      const fs::path name = (fs::path(".") / input).lexically_relative(fs::path(".") / folder);
      // The system's headers are many, and none is included by a name that leaves the folder.
      if (!name.empty() && (*name.begin() != ".." || !is_system_header(input))) names.insert(name);
    }
  }

  std::set<std::string> absent;
  for (const fs::path& folder : folders) {
    for (const std::string& name : names) {
      if (const std::optional<fs::path> path = first_absent(folder, name)) absent.insert(*path);
    }
  }
  return Words(absent.begin(), absent.end());
}

}  // namespace warpglass::simt::cuda
