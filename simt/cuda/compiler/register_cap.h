#pragma once

#include <cstdint>
#include <string>

namespace warpglass::simt::cuda {

/// -maxrregcount: gives .maxnreg to each kernel of clang's PTX that sets no limit of its own. 0 is no cap.
std::string with_register_cap(std::string ptx, std::uint32_t registers);

}  // namespace warpglass::simt::cuda
