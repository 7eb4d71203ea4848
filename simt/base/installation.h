#pragma once

#include <filesystem>

namespace warpglass {

/// lib/warpglass, which holds the CUDA toolkit, the lessons and the report's page. It is found from where this library
/// was loaded, so an installation can be moved.
const std::filesystem::path& data_folder();

}  // namespace warpglass
