#include "simt/cuda/runtime/labels/python_stack.h"

#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>
#include <optional>

#include "simt/cuda/toolkit.h"

namespace warpglass::simt::cuda {
namespace {

/// The start of CPython 3.13's _PyRuntime, where it tells debuggers the offsets of its structures' members.
struct DebugOffsets {
  std::array<char, 8> cookie;
  std::uint64_t version;
  std::uint64_t is_free_threaded;
  std::array<std::uint64_t, 3 + 13> of_runtime_and_interpreter;
  struct {
    std::uint64_t size, previous, next, interpreter, current_frame, id, native_id, data_stack, status;
  } thread;
  struct {
    std::uint64_t size, previous, code, instruction, locals, owner;
  } frame;
  struct {
    std::uint64_t size, file;
  } code;
};

template <class T = const void*>
T member_at(const void* object, std::uint64_t offset) {
  T value;
  std::memcpy(static_cast<void*>(&value), static_cast<const std::byte*>(object) + offset, sizeof value);
  return value;
}

template <class Function>
Function* of_python(const char* name) {
  return reinterpret_cast<Function*>(::dlsym(RTLD_DEFAULT, name));
}

/// None of these functions allocates or counts a reference.
struct Interpreter {
  const DebugOffsets* offsets = of_python<const DebugOffsets>("_PyRuntime");
  const void* (*own_thread)() = of_python<const void*()>("PyGILState_GetThisThreadState");
  int (*line_of)(const void*) = of_python<int(const void*)>("PyUnstable_InterpreterFrame_GetLine");
  std::ptrdiff_t (*to_wide)(const void*, wchar_t*, std::ptrdiff_t) =
      of_python<std::ptrdiff_t(const void*, wchar_t*, std::ptrdiff_t)>("PyUnicode_AsWideChar");

  [[nodiscard]] bool is_known() const {
    constexpr std::uint64_t kVersion = 0x030D;
    return offsets != nullptr && std::string_view(offsets->cookie.data(), offsets->cookie.size()) == "xdebugpy" &&
           offsets->version >> 16 == kVersion && offsets->is_free_threaded == 0;
  }
};

const Interpreter& interpreter() {
  static const Interpreter found;
  return found;
}

/// From the innermost, for as long as `visit` returns true.
void for_each_python_frame(const auto& visit) {
  constexpr char kOwnedByC = 3;  // Such a frame only marks where C has called Python.
  const Interpreter& python = interpreter();
  const void* thread = python.is_known() ? python.own_thread() : nullptr;
  if (thread == nullptr) return;
  const DebugOffsets& offsets = *python.offsets;
  for (const void* frame = member_at(thread, offsets.thread.current_frame); frame != nullptr;
       frame = member_at(frame, offsets.frame.previous)) {
    if (member_at<char>(frame, offsets.frame.owner) == kOwnedByC) continue;
    if (!visit(frame, member_at(frame, offsets.frame.code))) return;
  }
}

void append_utf8(std::string& text, std::uint32_t letter) {
  const bool is_raw_byte = letter >= 0xDC80 && letter <= 0xDCFF;  // Python's escape for one that is not UTF-8.
  if (letter < 0x80 || is_raw_byte) return text.push_back(static_cast<char>(letter));
  const int more = letter < 0x800 ? 1 : letter < 0x10000 ? 2 : 3;
  text += static_cast<char>(0xFF80 >> more | letter >> 6 * more);
  for (int i = more - 1; i >= 0; --i) text += static_cast<char>(0x80 | (letter >> 6 * i & 0x3F));
}

/// Empty for an installed package, the standard library, or code that PyTorch has generated.
std::string own_file_of(const void* code) {
  constexpr auto kOthers = std::to_array<std::wstring_view>({L"/site-packages/", L"/dist-packages/", L"/lib/python3.",
                                                             L"<frozen ", L"<eval_with_key>", L"/warpglass_hooks/"});
  // Not on the stack, of which a signal handler may have little.
  const void* name = member_at(code, interpreter().offsets->code.file);
  std::wstring wide(std::max<std::ptrdiff_t>(interpreter().to_wide(name, nullptr, 0), 1) - 1, L'\0');
  interpreter().to_wide(name, wide.data(), std::ssize(wide));
  if (std::ranges::any_of(kOthers, [&](auto part) { return wide.find(part) != std::wstring::npos; })) return "";
  std::string file;
  for (const wchar_t letter : wide) append_utf8(file, letter);
  const std::string generated = environment("TORCHINDUCTOR_CACHE_DIR");  // Inductor sets it, if the user has not.
  return !generated.empty() && file.starts_with(generated + (generated.ends_with('/') ? "" : "/")) ? "" : file;
}

/// Empty unless the code is the user's. That from a string is only theirs under `python -c`.
std::string users_file_of(const void* code) {
  std::string file = own_file_of(code);
  if (file != "<string>") return file;
  const void* outermost = nullptr;
  for_each_python_frame([&](const void* /*frame*/, const void* each) {
    outermost = each;
    return true;
  });
  return own_file_of(outermost) == file ? file : "";
}

}  // namespace

std::vector<PythonCall> python_calls() {
  std::vector<PythonCall> calls;
  for_each_python_frame([&](const void* frame, const void* code) {
    calls.push_back({code, member_at(frame, interpreter().offsets->frame.locals)});
    return true;
  });
  return calls;
}

SourceLine python_line() {
  SourceLine place;
  for_each_python_frame([&](const void* frame, const void* code) {
    std::string file = users_file_of(code);
    if (const int line = file.empty() ? 0 : interpreter().line_of(frame); line > 0) place = {std::move(file), line};
    return place.line == 0;
  });
  return place;
}

bool is_called_from_python_line() {
  bool is_users = false;
  for_each_python_frame([&](const void* /*frame*/, const void* code) {
    is_users = !users_file_of(code).empty();
    return false;
  });
  return is_users;
}

}  // namespace warpglass::simt::cuda
