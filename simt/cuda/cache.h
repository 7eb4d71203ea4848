// Compiled files, kept in WARPGLASS_CACHE or else ~/.cache/warpglass. A cache that cannot be used only costs time.
#pragma once

#include <functional>
#include <string>

#include "simt/cuda/process.h"

namespace warpglass::simt::cuda {

struct Product {
  std::string file;
  Words inputs;  ///< Every file that was read to make it.
  std::string warnings;
};

/// What `make` gave for the same recipe in this directory, if no input has changed since; otherwise calls it.
Product cached(const Words& recipe, const std::function<Product()>& make);

}  // namespace warpglass::simt::cuda
