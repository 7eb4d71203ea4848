// Nsight Compute's command line.
#pragma once

#include "tools/stand_ins/ncu_pages.h"

namespace warpglass::stand_ins {

struct NcuOptions {
  Words command;  ///< The program and its arguments.
  simt::cuda::LaunchChoice launches;
  simt::CacheControl cache_control = simt::CacheControl::All;
  PageOptions page;
  bool prints_page = true;
  std::string export_file;  ///< With its extension, as is the next.
  std::string import_file;
  std::string log_file;
  bool overwrites = false;
  bool is_quiet = false;
};

/// Nothing if the arguments only ask for help or a list, which this then prints.
std::optional<NcuOptions> parse_ncu_options(const Words& arguments);

}  // namespace warpglass::stand_ins
