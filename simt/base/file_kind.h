// What a file holds, so that an output replaces only an earlier output of its own kind.
#pragma once

#include <filesystem>
#include <string_view>

namespace warpglass {

enum class FileKind {
  Unknown,  ///< Missing, empty, or text that neither its name nor its start tells anything of.
  Source,
  Table,
  Text,
  Binary,
  Compiled,  ///< By a compiler: a program, an object, an archive, PTX or preprocessed text.
  Array,
  Checkpoint,
  Json,
  Page,
  Trace,
  WarpLog,
  Journal,  ///< Of a sweep.
};

/// By its first bytes, or else by its name. Never throws.
FileKind kind_of_file(const std::filesystem::path& path);

/// Whether an output of that kind can take the file's place with nothing of value lost. Never throws.
bool may_replace(FileKind output, const std::filesystem::path& path);

/// Words that go before a file's name: "the source file", "the run in".
std::string_view describe(FileKind kind);

}  // namespace warpglass
