// The ranges that a program names, by NVTX or by PyTorch's record_function.
#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

namespace warpglass::simt::cuda {

/// Ranges that have begun and not ended. Any thread may use them.
class OpenRanges {
 public:
  /// `key` tells who may end it. Returns how many with that key were open.
  int begin(std::uintptr_t key, std::string name);
  /// Ends the latest with this key. Returns how many such are left, or -1 if there was none.
  int end(std::uintptr_t key);
  void append_names(std::string& path) const;

 private:
  struct Range {
    std::uintptr_t key = 0;
    std::string name;
  };

  mutable std::mutex mutex_;
  std::vector<Range> ranges_;
};

/// Those of the calling thread.
OpenRanges& thread_ranges();

/// The process's open ranges, those of a thread that this one works for, and its own: "epoch 3/loss".
std::string range_path(const OpenRanges* employers = nullptr);

}  // namespace warpglass::simt::cuda
