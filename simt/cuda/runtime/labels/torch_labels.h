// What PyTorch is doing on the calling thread. It is told by PyTorch's observers of operators and read from Python's
// stack, so nothing in the model is wrapped or hooked, and torch.compile sees no difference.
// warpglass_hooks/for_profile.py turns it on.
#pragma once

#include "simt/gpu/work_records.h"

namespace warpglass::simt::cuda {

/// Outside PyTorch it has only the range.
Label present_label();

/// The user's Python line. Backward work that has none has that of the forward work which it belongs to.
SourceLine present_python_line();

/// Whether the user's own code is asking for a tensor with no values, as torch.empty does.
bool is_making_empty_tensor();

}  // namespace warpglass::simt::cuda
