// What compiled code needs from elsewhere. It is read with libelf, since a machine need not have binutils.
#pragma once

#include <string>

#include "simt/cuda/process.h"

namespace warpglass::simt::cuda {

struct ElfImports {
  Words libraries;
  Words symbols;
};

/// Of an object, an archive of them, a library or a program. Any other file has none.
ElfImports imports_of(const std::string& file);

}  // namespace warpglass::simt::cuda
