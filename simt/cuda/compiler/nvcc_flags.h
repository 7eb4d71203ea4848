// nvcc's command line.
#pragma once

#include <optional>
#include <string>

#include "simt/cuda/compiler/compiler.h"
#include "simt/cuda/compiler/nvcc_resources.h"

namespace warpglass::simt::cuda {

struct NvccCommand {
  enum class Goal { Program, Objects, Ptx, DeviceLink, Archive, Preprocessed, Dependencies, Version, Help };

  Goal goal = Goal::Program;
  CompileOptions options;
  Words inputs;  ///< Sources, objects and archives.
  std::string output;
  std::string ptx_extension = ".ptx";  ///< A cubin or fat binary of ours is PTX, which our driver loads.
  std::optional<Language> language;    ///< Of every source, whatever its extension.
  bool run = false;
  Words run_arguments;
  bool verbose = false;
  bool quiet = false;
  bool writes_dependencies = false;  ///< Besides the goal.
  bool omits_system_headers = false;
  bool writes_phony_targets = false;
  bool optimises_despite_debug = false;
  ResourceMessages resources;
  bool keeps_ptx = false;
  std::filesystem::path keep_folder;
  std::string dependency_file;
  std::string dependency_target;
};

/// Throws ErrorKind::Unsupported for a flag that cannot have nvcc's effect, and Input for an unknown one.
NvccCommand parse_nvcc_command(Words words);

/// For Compiler::ptx_of_text. `flags` are nvcc's, and name no file to compile.
CompileOptions options_for_text(std::string_view name, const Words& flags);

/// The flag that makes compile_cuda build for this device.
std::string device_flag(const DeviceOptions& device);

DeviceCompiler parse_device_compiler(std::string_view what, std::string_view text);

}  // namespace warpglass::simt::cuda
