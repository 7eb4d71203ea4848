// What `train --kernel OP=FILE.cu` does before and after the training.
#pragma once

#include <map>
#include <nlohmann/json_fwd.hpp>
#include <string>

#include "tools/course/capstone.h"

namespace warpglass::course {

/// Checks each choice that is a file, and says how that went. Returns 0, or the exit status if one is not fit to train.
int check_own_kernels(const std::map<std::string, std::string>& kernels, const simt::DeviceOptions& device);

/// Those kernels beside the built-in ones, on the calls that the backend has made.
class KernelComparison {
 public:
  KernelComparison(const std::map<std::string, std::string>& kernels, const Backend& backend);

  /// Adds "own_kernels", if there are any.
  void add_to(nlohmann::ordered_json& training) const;
  void print() const;

 private:
  struct Entry {
    std::string op;
    std::string file;
    std::vector<Match> matches;
  };
  [[nodiscard]] std::string text(const Entry& entry, Painter paint) const;

  std::vector<Entry> entries_;
  const simt::Run* run_ = nullptr;
};

}  // namespace warpglass::course
