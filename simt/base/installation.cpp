#include "simt/base/installation.h"

#include <dlfcn.h>

namespace warpglass {
namespace {

// Asked at once: the loader's path may be relative, and the program may change its working folder.
[[maybe_unused]] const std::filesystem::path& data_folder_at_start = data_folder();

}  // namespace

const std::filesystem::path& data_folder() {
  static const std::filesystem::path folder = [] {
    static const char kInThisLibrary = 0;
    Dl_info library{};
    ::dladdr(&kInThisLibrary, &library);
    return std::filesystem::weakly_canonical(library.dli_fname).parent_path() / "warpglass";
  }();
  return folder;
}

}  // namespace warpglass
