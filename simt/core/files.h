#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace warpglass {

/// The whole file. Throws ErrorKind::Input, naming the file and the cause.
std::string read_file(const std::filesystem::path& path);

/// Writes the file whole or not at all: an older one stays until the new one is complete.
void write_file(const std::filesystem::path& path, std::string_view contents);

/// Throws what write_file would, if that can be told now. For files that are written after long work.
void check_writable(const std::filesystem::path& path);

}  // namespace warpglass
