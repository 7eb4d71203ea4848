// The recordings of a run: how many it keeps, and their place in its JSON.
#pragma once

#include <optional>

#include "simt/instruments/profile/json.h"

namespace warpglass::simt {

bool has_room_for_recording(const Detail& detail, bool is_of_finding);
void note_left_out(Detail& detail, std::string phrase);
/// Those of another process, whose launches follow so many.
void append_recordings(Detail& detail, Detail& later, std::uint64_t launches_before);

/// Whether SimulationOptions::step has chosen any.
bool has_chosen_recording(const Run& run);
/// Adds `recordings` and `recordings_left_out`, if the run has detail.
void add_recordings(Json& json, const Run& run);

/// None if it was folded into an earlier finding, which speaks of another thread or launch.
std::optional<std::size_t> index_of_finding(const Run& run, const Finding& finding);

}  // namespace warpglass::simt
