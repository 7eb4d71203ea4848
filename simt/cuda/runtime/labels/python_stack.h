// The calling thread's Python frames. They are read without the GIL, which the thread has usually released and which
// another may hold while it waits for the runtime. That is safe, since only this thread changes them.
// Outside CPython 3.13, whose layout this knows, the stack is empty.
#pragma once

#include <vector>

#include "warpglass/simt_types.h"

namespace warpglass::simt::cuda {

struct PythonCall {
  const void* code = nullptr;
  const void* first_local = nullptr;  ///< `self`, in a method. Only its identity may be used.
};

/// The innermost first.
std::vector<PythonCall> python_calls();

/// The innermost line outside installed packages, the standard library and generated code, or an empty place.
SourceLine python_line();
/// Whether that line's frame is the innermost of all.
bool is_called_from_python_line();

}  // namespace warpglass::simt::cuda
