#include "tools/debug/sources.h"

#include "simt/base/files.h"
#include "tools/debug/unit.h"

namespace warpglass::debug {

const std::vector<std::string>& Sources::lines(const std::string& file) {
  const auto [entry, added] = files_.try_emplace(file);
  try {
    if (added && is_regular_file(folder_ / file)) entry->second = lines_of(read_file(folder_ / file));
  } catch (const std::exception&) {
    entry->second.clear();  // Whoever shows the file says that it is missing.
  }
  return entry->second;
}

}  // namespace warpglass::debug
