#pragma once

#include <cstddef>
#include <string>

namespace warpglass::workloads {

/// A data file may hold this much, once unpacked.
inline constexpr std::size_t kMaxDataBytes = std::size_t{1} << 30;

/// The file's bytes, unpacked if it is gzipped.
std::string read_data_file(const std::string& path);

/// The same as UTF-8 text, without a byte-order mark, and with every line ending in "\n" alone.
std::string read_text_file(const std::string& path);

}  // namespace warpglass::workloads
