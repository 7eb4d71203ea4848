// Everything that training needs to go on as if it had never stopped, in one safetensors file.
#pragma once

#include <map>
#include <string>

#include "warpglass/tensor_data.h"

namespace warpglass {

struct Checkpoint {
  std::string file;                          ///< Where it was loaded from, for error messages.
  std::map<std::string, State> groups;       ///< The array "hidden.W" of "model" is "model.hidden.W" in the file.
  std::map<std::string, std::string> notes;  ///< The file's metadata.
  int format = 2;  ///< Format 1 says nothing of how the data was read, or of what was trained on.

  // These throw ErrorKind::Input if there is none.
  [[nodiscard]] const TensorData& array(const std::string& group, const std::string& name) const;
  [[nodiscard]] const std::string& note(const std::string& name) const;
};

/// Writes the file whole or not at all.
void save_checkpoint(const std::string& path, const Checkpoint& checkpoint);

/// Refuses a file that is cut short or damaged, or in a format that this version does not know.
Checkpoint load_checkpoint(const std::string& path);

}  // namespace warpglass
