#include "tools/course/explain.h"

#include "simt/base/error.h"
#include "simt/base/text.h"
#include "simt/instruments/profile/format.h"

namespace warpglass::course {

std::string paragraph(std::string_view text) {
  constexpr std::size_t kIndent = 8;
  const std::string indented = simt::wrapped(simt::printable(text, 1000), kIndent);
  std::string lines;
  for (const std::string_view line : split(indented, '\n')) {
    if (!trim(line).empty()) lines.append(trim(line)).push_back('\n');
  }
  return lines;
}

std::string Scene::at(const simt::SourceLine& place, std::string_view sentence) const {
  return paragraph(fmt::format("{}:{}: {}", place.file, place.line, sentence)) + submission.quote(place);
}

std::string Scene::element_at(simt::DeviceAddress address) const {
  std::string element;
  std::int64_t nearest = std::int64_t{1} << 28;
  for (std::size_t i = 0; i < trial.arrays.size(); ++i) {
    const auto offset = static_cast<std::int64_t>(address - execution.addresses[i]);
    if (offset <= -nearest || offset >= nearest) continue;
    nearest = std::abs(offset);
    element = trial.arrays[i].element_name(offset / static_cast<std::int64_t>(trial.arrays[i].type.bytes));
  }
  return element;
}

}  // namespace warpglass::course
