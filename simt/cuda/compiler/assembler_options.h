// ptxas's options, written into the PTX for lowering to find.
#pragma once

#include <cstdint>
#include <string>

namespace warpglass::simt::cuda {

/// -maxrregcount: gives .maxnreg to each kernel of clang's PTX that sets no limit of its own. 0 is no cap.
std::string with_register_cap(std::string ptx, std::uint32_t registers);

/// -Xptxas -O0: marks each kernel as one that lowering is not to optimise.
std::string without_optimisation(std::string ptx);

}  // namespace warpglass::simt::cuda
