// The run as a JSON value, for those who add to it:
//   Json json = run_json(run);
//   json["training"] = {{"losses", losses}};
//   write_file(path, json_text(json));
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "simt/instruments/profile/run.h"

namespace warpglass::simt {

using Json = nlohmann::ordered_json;

inline constexpr int kJsonFormat = 1;

Json run_json(const Run& run);

/// Whole numbers are written without a fraction, so that readers get integers.
Json number_json(double value);

/// [x, y, z]
Json dim_json(Dim3 value);

/// Adds "partial" and "partial_reason", unless the reason is empty.
void mark_partial(Json& run, const std::string& reason);

/// Every key of the device, with its value.
Json device_json(const DeviceSpec& device);

/// An object as text, with a line for each member and for each object in a member's list.
/// Bytes that are not UTF-8 become U+FFFD, and NaN becomes null.
std::string json_text(const Json& object);

}  // namespace warpglass::simt
