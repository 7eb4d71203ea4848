// The parts of CUDA 13 that we lack, as toolkit/unsupported/ lists them. A program that needs one is refused by name.
#pragma once

#include <string>

#include "simt/cuda/compiler/tokens.h"
#include "simt/cuda/process.h"

namespace warpglass::simt::cuda {

/// Holds a header that is one #error for each of CUDA's that we lack.
std::filesystem::path unsupported_headers();
bool is_unsupported_header(const std::string& file);

/// The name at the cursor if CUDA declares it and our headers do not; otherwise empty.
std::string unsupported_name_at(Cursor name);

/// After a link has failed: throws ErrorKind::Unsupported if the objects call a library that the flags name and we
/// lack.
void refuse_unsupported_libraries(const Words& objects, const Words& linker_flags);

/// After a program could not be loaded: throws ErrorKind::Unsupported if it needs a library or function that we lack.
void refuse_unsupported_imports(const std::string& program);

}  // namespace warpglass::simt::cuda
