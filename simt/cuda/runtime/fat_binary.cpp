#include "simt/cuda/runtime/fat_binary.h"

#include <lz4.h>
#include <zstd.h>

#include <charconv>
#include <climits>
#include <cstring>
#include <utility>

#include "simt/base/error.h"

namespace warpglass::simt::cuda {
namespace {

// NVIDIA does not document these layouts. They are as `fatbinary` of CUDA 12 and 13 writes them.
constexpr std::string_view kFatBinaryMagic = "\x50\xED\x55\xBA";
constexpr std::uint64_t kLz4Flag = 0x2000;
constexpr std::uint64_t kZstdFlag = 0x8000;
constexpr std::uint64_t kSpecificFlag = 0x100000;  // For sm_90a, say, which a device prefers to sm_90.

struct FileHeader {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_bytes;
  std::uint64_t bytes;
};

struct EntryHeader {
  FatBinary::Entry::Kind kind;
  std::uint16_t version;
  std::uint32_t header_bytes;
  std::uint64_t padded_bytes;
  std::uint32_t compressed_bytes;
  std::uint32_t options_offset;
  std::uint32_t code_version;
  std::uint32_t architecture;
  std::uint64_t name;
  std::uint64_t flags;
  std::uint64_t reserved;
  std::uint64_t unpacked_bytes;
};

template <class T>
T read_header(std::string_view bytes) {
  T header;
  bytes.copy(reinterpret_cast<char*>(&header), sizeof(T));
  return header;
}

[[noreturn]] void damaged(std::string_view cause) { fail(ErrorKind::Compile, "the fat binary is damaged: {}", cause); }

}  // namespace

std::string FatBinary::Entry::unpack() const {
  if ((flags & (kLz4Flag | kZstdFlag)) == 0) return std::string(payload);
  if (unpacked_bytes > INT_MAX || payload.size() > INT_MAX) damaged("an entry claims more than 2 GiB");
  std::string bytes(unpacked_bytes, '\0');
  const bool is_whole =
      (flags & kZstdFlag) != 0
          ? ZSTD_decompress(bytes.data(), bytes.size(), payload.data(), payload.size()) == bytes.size()
          : std::cmp_equal(LZ4_decompress_safe(payload.data(), bytes.data(), static_cast<int>(payload.size()),
                                               static_cast<int>(bytes.size())),
                           bytes.size());
  if (!is_whole) damaged("an entry cannot be decompressed");
  return bytes;
}

std::uint32_t FatBinary::Entry::register_cap() const {
  constexpr std::string_view kOption = "maxrregcount";
  const std::size_t at = header.find(kOption);
  std::uint32_t registers = 0;
  if (at != std::string_view::npos && at + kOption.size() < header.size())
    std::from_chars(&header[at] + kOption.size() + 1, header.end(), registers);
  return registers;
}

bool FatBinary::begins(const char* image) {
  return std::strncmp(image, kFatBinaryMagic.data(), kFatBinaryMagic.size()) == 0;
}

FatBinary::FatBinary(const char* image) {
  const auto file = read_header<FileHeader>({image, sizeof(FileHeader)});
  for (std::string_view rest(image + file.header_bytes, file.bytes); !rest.empty();) {
    if (rest.size() < sizeof(EntryHeader)) damaged("it ends within an entry");
    const auto entry = read_header<EntryHeader>(rest);
    if (entry.header_bytes < sizeof(EntryHeader) || entry.header_bytes > rest.size() ||
        entry.padded_bytes > rest.size() - entry.header_bytes) {
      damaged("an entry does not fit in it");
    }
    const std::uint64_t bytes = entry.compressed_bytes != 0 ? entry.compressed_bytes : entry.padded_bytes;
    entries_.push_back({.kind = entry.kind,
                        .architecture = entry.architecture,
                        .flags = entry.flags,
                        .header = rest.substr(0, entry.header_bytes),
                        .payload = rest.substr(entry.header_bytes, bytes),
                        .unpacked_bytes = entry.unpacked_bytes});
    rest.remove_prefix(entry.header_bytes + entry.padded_bytes);
  }
}

const FatBinary::Entry* FatBinary::newest(Entry::Kind kind, unsigned least, unsigned most) const {
  const auto rank = [](const Entry& entry) { return std::pair(entry.architecture, entry.flags & kSpecificFlag); };
  const Entry* best = nullptr;
  for (const Entry& entry : entries_) {
    if (entry.kind != kind || entry.architecture < least || entry.architecture > most) continue;
    if (best == nullptr || rank(entry) > rank(*best)) best = &entry;
  }
  return best;
}

const FatBinary::Entry* FatBinary::ptx_for(unsigned architecture) const {
  if (const Entry* runnable = newest(Entry::Kind::Ptx, 0, architecture)) return runnable;
  const Entry* oldest = nullptr;
  for (const Entry& entry : entries_) {
    if (entry.kind == Entry::Kind::Ptx && (oldest == nullptr || entry.architecture < oldest->architecture))
      oldest = &entry;
  }
  return oldest;
}

const FatBinary::Entry* FatBinary::cubin_for(unsigned architecture) const {
  // Machine code runs only within its major version.
  return newest(Entry::Kind::Cubin, architecture / 10 * 10, architecture);
}

}  // namespace warpglass::simt::cuda
