// Pictures of what the lanes of one warp did on one line. Each is empty if the line wasted nothing.
#pragma once

#include "tools/course/explain.h"

namespace warpglass::course {

/// The global access of that kind that fetched the most sectors beyond those it needed.
std::string draw_sectors(const Scene& scene, const simt::SourceLine& line, simt::isa::Effect effect);
/// The shared access with the most bank conflicts.
std::string draw_banks(const Scene& scene, const simt::SourceLine& line);
/// The masks of the first warp that ran the line with lanes idle.
std::string draw_masks(const Scene& scene, const simt::SourceLine& line);

}  // namespace warpglass::course
