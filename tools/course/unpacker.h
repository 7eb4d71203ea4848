// Archives, as students make them and as learning platforms export them.
#pragma once

#include <cstdint>
#include <filesystem>

namespace warpglass::course {

/// By its extension, in any letter case.
bool names_archive(const std::filesystem::path& file);

/// Its limits hold for all the archives that it unpacks, together.
class Unpacker {
 public:
  Unpacker(std::uint64_t most_mib, std::uint64_t most_files) : most_mib_(most_mib), most_files_(most_files) {}

  /// Makes `folder`, and writes only plain files and folders, all within it: a link becomes an empty file. A second
  /// file of one name becomes "NAME (2).EXTENSION". Throws ErrorKind::Input or Limit.
  void unpack(const std::filesystem::path& file, const std::filesystem::path& folder);

 private:
  void count(std::uint64_t files, std::uint64_t bytes, const std::filesystem::path& file);

  std::uint64_t most_mib_;
  std::uint64_t most_files_;
  std::uint64_t bytes_ = 0;
  std::uint64_t files_ = 0;
};

}  // namespace warpglass::course
