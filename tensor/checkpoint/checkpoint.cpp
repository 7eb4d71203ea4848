#include "tensor/checkpoint/checkpoint.h"

#include "simt/base/error.h"
#include "simt/base/files.h"
#include "tensor/checkpoint/safetensors.h"

namespace warpglass {
namespace {

constexpr const char* kFormatNote = "warpglass_checkpoint";

}  // namespace

const TensorData& Checkpoint::array(const std::string& group, const std::string& name) const {
  if (!groups.contains(group) || !groups.at(group).contains(name)) {
    fail(ErrorKind::Input, "{} has no array '{}.{}'", file, group, name);
  }
  return groups.at(group).at(name);
}

const std::string& Checkpoint::note(const std::string& name) const {
  if (!notes.contains(name)) fail(ErrorKind::Input, "{} has no '{}' in its metadata", file, name);
  return notes.at(name);
}

void save_checkpoint(const std::string& path, const Checkpoint& checkpoint) {
  Safetensors contents{.metadata = checkpoint.notes};
  contents.metadata.emplace(kFormatNote, std::to_string(checkpoint.format));
  for (const auto& [group, arrays] : checkpoint.groups) {
    for (const auto& [name, array] : arrays) contents.arrays.emplace(fmt::format("{}.{}", group, name), array);
  }
  write_file(path, to_safetensors(contents));
}

Checkpoint load_checkpoint(const std::string& path) {
  Safetensors contents = parse_safetensors(read_file(path), path);
  const auto format = contents.metadata.extract(kFormatNote);
  if (!format) fail(ErrorKind::Input, "{} is a safetensors file, but not a checkpoint of Warpglass", path);
  if (format.mapped() != "1" && format.mapped() != "2") {
    fail(ErrorKind::Input, "{} is a checkpoint of format {}, and this Warpglass reads formats 1 and 2", path,
         format.mapped());
  }
  Checkpoint checkpoint{.file = path, .notes = std::move(contents.metadata), .format = std::stoi(format.mapped())};
  for (const auto& [key, array] : contents.arrays) {
    const std::size_t dot = key.find('.');
    checkpoint.groups[key.substr(0, dot)].emplace(key.substr(dot + 1), array);
  }
  return checkpoint;
}

}  // namespace warpglass
