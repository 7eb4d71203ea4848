// Nvcc's container for the device code of a file: PTX and cubins for several architectures, each perhaps compressed.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace warpglass::simt::cuda {

/// It points into the image, which must outlive it.
class FatBinary {
 public:
  struct Entry {
    enum class Kind : std::uint16_t { Ptx = 1, Cubin = 2 };

    Kind kind = Kind::Ptx;
    unsigned architecture = 0;  ///< 86 for sm_86.
    std::uint64_t flags = 0;
    std::string_view header;
    std::string_view payload;
    std::uint64_t unpacked_bytes = 0;

    [[nodiscard]] std::string unpack() const;
    /// The -maxrregcount that nvcc left for the driver to assemble the PTX with, or 0.
    [[nodiscard]] std::uint32_t register_cap() const;
  };

  static bool begins(const char* image);
  explicit FatBinary(const char* image);

  /// The newest PTX that a device of this architecture could run, or else the oldest. Null if there is none.
  [[nodiscard]] const Entry* ptx_for(unsigned architecture) const;
  /// The machine code that such a device would run, or null.
  [[nodiscard]] const Entry* cubin_for(unsigned architecture) const;

 private:
  [[nodiscard]] const Entry* newest(Entry::Kind kind, unsigned least, unsigned most) const;

  std::vector<Entry> entries_;
};

}  // namespace warpglass::simt::cuda
