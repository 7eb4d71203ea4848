// Each of these throws ErrorKind::Input, naming the path and the system's reason.
#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace warpglass {

/// Also reads pipes. Refuses more than `most_bytes`.
std::string read_file(const std::filesystem::path& path, std::size_t most_bytes = std::size_t{1} << 32);

/// Leaves the old file or the whole new one, never a part. Follows links, and writes straight to what cannot be
/// replaced, such as a pipe or /dev/stdout. "-" is standard output.
void write_file(const std::filesystem::path& path, std::string_view contents);

/// Throws now if write_file would later, so that no long run is lost. Changes nothing.
void check_writable(const std::filesystem::path& path);

/// Whether write_file would replace a file, and not write to a stream, a pipe or a device. Never throws.
bool is_replaced_whole(const std::filesystem::path& path);

/// Whether both lead to one file on disk, which need not exist yet. Never throws.
bool is_same_file(const std::filesystem::path& first, const std::filesystem::path& second);

/// Whether write_file would write to standard output. Never throws.
bool is_standard_output(const std::filesystem::path& path);

}  // namespace warpglass
