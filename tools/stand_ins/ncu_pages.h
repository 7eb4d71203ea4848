// A profile as Nsight Compute prints it: tables, or comma-separated values.
#pragma once

#include "tools/stand_ins/ncu_profile.h"
#include "tools/stand_ins/ncu_sections.h"

namespace warpglass::stand_ins {

struct PageOptions {
  std::vector<Section> sections;  ///< With just the rows to print, in `header`.
  bool is_raw = false;            ///< There is then one section, without a title.
  bool is_csv = false;
  bool scales_units = true;
  bool shows_rules = true;
  bool summarises = false;  ///< Launches of one kernel and shape share a table.
  simt::cuda::NameBase name_base = simt::cuda::NameBase::Demangled;
};

std::string page_text(const Profile& profile, const PageOptions& options);

}  // namespace warpglass::stand_ins
