#include "workloads/data/input_file.h"

#include <zlib.h>

#include <boost/locale/encoding_utf.hpp>
#include <cerrno>
#include <filesystem>
#include <memory>
#include <system_error>

#include "simt/base/error.h"
#include "simt/base/file_claims.h"

namespace warpglass::workloads {
namespace {

void check_data_size(const std::string& path, std::size_t bytes) {
  if (bytes > kMaxDataBytes) fail(ErrorKind::Input, "{} is larger than the limit of {} GiB", path, kMaxDataBytes >> 30);
}

std::string utf16_to_utf8(std::string_view bytes, bool big_endian) {
  std::u16string units(bytes.size() / 2, 0);
  const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(bytes[big_endian ? at ^ 1 : at]); };
  for (std::size_t i = 0; i < units.size(); ++i) units[i] = static_cast<char16_t>(byte(2 * i) | byte(2 * i + 1) << 8);
  return boost::locale::conv::utf_to_utf<char>(units);
}

void unify_line_ends(std::string& text) {
  std::size_t kept = 0;
  char previous = 0;
  for (const char c : text) {
    if (c != '\n' || previous != '\r') text[kept++] = c == '\r' ? '\n' : c;
    previous = c;
  }
  text.resize(kept);
}

}  // namespace

std::string read_data_file(const std::string& path) {
  constexpr unsigned kChunk = 1 << 18;
  claim_input(path);
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> file(gzopen(path.c_str(), "rb"), gzclose);
  if (!file) fail(ErrorKind::Input, "cannot read {}: {}", path, std::generic_category().message(errno));
  if (std::filesystem::is_regular_file(path)) check_data_size(path, std::filesystem::file_size(path));

  std::string bytes;
  for (int count = kChunk; count > 0;) {
    const std::size_t size = bytes.size();
    check_data_size(path, size);
    bytes.resize(size + kChunk);
    count = gzread(file.get(), &bytes[size], kChunk);
    bytes.resize(size + static_cast<std::size_t>(std::max(count, 0)));
  }
  int status = Z_OK;
  gzerror(file.get(), &status);
  if (status == Z_ERRNO) fail(ErrorKind::Input, "cannot read {}: {}", path, std::generic_category().message(errno));
  if (status == Z_BUF_ERROR) fail(ErrorKind::Input, "{} is truncated: it ends inside its gzip stream", path);
  if (status != Z_OK) fail(ErrorKind::Input, "{} is damaged: its gzip stream is not valid", path);
  return bytes;
}

std::string read_text_file(const std::string& path) {
  std::string text = read_data_file(path);
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) text = utf16_to_utf8(text, text[0] == '\xFE');
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  if (text.find('\0') != std::string::npos) {
    fail(ErrorKind::Input, "{} is not text; save it as UTF-8 text, or as CSV if it is a spreadsheet", path);
  }
  unify_line_ends(text);
  return text;
}

}  // namespace warpglass::workloads
