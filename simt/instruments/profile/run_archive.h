// A run on its way from one process to another of the same build. An archive is never kept, so it has no version.
#pragma once

#include <string>

#include "simt/instruments/profile/run.h"

namespace warpglass::simt {

std::string to_archive(const Run& run);

/// An archive does not hold the device and the mode, so they must be those of the run that was saved.
Run from_archive(const std::string& bytes, const DeviceSpec& device, Mode mode);

}  // namespace warpglass::simt
