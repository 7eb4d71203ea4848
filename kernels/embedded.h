#pragma once

#include <span>

#include "simt/base/embedded.h"

namespace warpglass::kernels {

/// The PTX of each .cu file of this folder: "matmul.ptx", ...
std::span<const EmbeddedFile> embedded_ptx();

/// Those files and their headers, for the report.
std::span<const EmbeddedFile> embedded_sources();

}  // namespace warpglass::kernels
