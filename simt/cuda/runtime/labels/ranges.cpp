#include "simt/cuda/runtime/labels/ranges.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <deque>
#include <set>

namespace warpglass::simt::cuda {
namespace {

/// Those of nvtxRangeStart, which belong to no thread. They are never destroyed, as the program's destructors may use
/// them.
OpenRanges& process_ranges() {
  static auto* const ranges = new OpenRanges;
  return *ranges;
}

/// nvtxEventAttributes_t
struct NvtxEvent {
  enum class Text : std::int32_t { None, Ascii, Wide, Registered };

  std::uint64_t version_and_category, colour, payload_type, payload;
  Text type;
  const void* message;
};

std::string text_of(const char* text) { return text != nullptr ? text : ""; }

std::string text_of(const wchar_t* text) {
  std::string narrow;
  for (; text != nullptr && *text != 0; ++text) narrow += *text > 0 && *text < 0x80 ? static_cast<char>(*text) : '?';
  return narrow;
}

std::string text_of(const NvtxEvent* event) {
  if (event == nullptr || event->type == NvtxEvent::Text::None) return "";
  if (event->type == NvtxEvent::Text::Wide) return text_of(static_cast<const wchar_t*>(event->message));
  return text_of(static_cast<const char*>(event->message));
}

/// The handle of a domain or of a registered string is its text.
template <class Text>
const char* nvtx_handle(Text text) {
  static std::mutex mutex;
  static auto* const known = new std::set<std::string>;
  const std::scoped_lock lock(mutex);
  return known->insert(text_of(text)).first->c_str();
}

template <class Text>
const char* nvtx_register(const char* /*domain*/, Text text) {
  return nvtx_handle(text);
}

/// CUB and Thrust put a range around each of their algorithms, which only repeats the names of the kernels.
bool is_hidden(const char* domain) { return domain != nullptr && std::strcmp(domain, "CCCL") == 0; }

template <class Text>
int nvtx_push_in(const char* domain, Text text) {
  return thread_ranges().begin(reinterpret_cast<std::uintptr_t>(domain), is_hidden(domain) ? "" : text_of(text));
}
int nvtx_pop_in(const char* domain) { return thread_ranges().end(reinterpret_cast<std::uintptr_t>(domain)); }

std::atomic<std::uint64_t> last_started_range = 0;

template <class Text>
std::uint64_t nvtx_start_in(const char* /*domain*/, Text text) {
  const std::uint64_t id = ++last_started_range;
  process_ranges().begin(id, text_of(text));
  return id;
}
void nvtx_end_in(const char* /*domain*/, std::uint64_t id) { process_ranges().end(id); }

template <class Text>
int nvtx_push(Text text) {
  return nvtx_push_in(nullptr, text);
}
template <class Text>
std::uint64_t nvtx_start(Text text) {
  return nvtx_start_in(nullptr, text);
}

/// What NVIDIA's headers offer a tool: tables of the functions that their calls go to.
struct NvtxCallbacks {
  using Function = void (*)();
  enum Module : int { kCore = 1, kDomains = 5 };

  void set(Module module, unsigned id, auto* function) const {
    Function** table = nullptr;
    unsigned size = 0;
    if (table_of(module, &table, &size) != 0 && id < size) *table[id] = reinterpret_cast<Function>(function);
  }

  std::size_t bytes;
  int (*table_of)(Module module, Function*** table, unsigned* size);
};

}  // namespace

int OpenRanges::begin(std::uintptr_t key, std::string name) {
  const std::scoped_lock lock(mutex_);
  ranges_.push_back({key, std::move(name)});
  return static_cast<int>(std::ranges::count(ranges_, key, &Range::key)) - 1;
}

int OpenRanges::end(std::uintptr_t key) {
  const std::scoped_lock lock(mutex_);
  const auto latest =
      std::find_if(ranges_.rbegin(), ranges_.rend(), [&](const Range& range) { return range.key == key; });
  if (latest == ranges_.rend()) return -1;
  ranges_.erase(std::prev(latest.base()));
  return static_cast<int>(std::ranges::count(ranges_, key, &Range::key));
}

void OpenRanges::append_names(std::string& path) const {
  constexpr std::size_t kLongestPath = 1000;  // For a program that pushes and never pops.
  const std::scoped_lock lock(mutex_);
  for (const Range& range : ranges_) {
    if (path.size() > kLongestPath) return;
    if (!range.name.empty()) path.append(path.empty() ? "" : "/").append(range.name);
  }
}

OpenRanges& thread_ranges() {
  // They outlive the thread: others may work for it, and the program's destructors may make calls.
  static std::mutex mutex;
  static auto* const all = new std::deque<OpenRanges>;
  thread_local OpenRanges* const own = [] {
    const std::scoped_lock lock(mutex);
    return &all->emplace_back();
  }();
  return *own;
}

std::string range_path(const OpenRanges* employers) {
  std::string path;
  process_ranges().append_names(path);
  if (employers != nullptr && employers != &thread_ranges()) employers->append_names(path);
  thread_ranges().append_names(path);
  return path;
}

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

// For our own nvToolsExt.h.
int __cudaRangePush(const char* name) { return nvtx_push(name); }
int __cudaRangePop() { return nvtx_pop_in(nullptr); }
std::uint64_t __cudaRangeStart(const char* name) { return nvtx_start(name); }
void __cudaRangeEnd(std::uint64_t id) { nvtx_end_in(nullptr, id); }

/// Code that was built with NVIDIA's NVTX headers calls this in the library that $NVTX_INJECTION64_PATH names.
int InitializeInjectionNvtx2(const void* (*export_table)(std::uint32_t id)) {
  constexpr std::uint32_t kCallbacks = 1;
  const auto* nvtx = static_cast<const NvtxCallbacks*>(export_table(kCallbacks));
  if (nvtx == nullptr) return 0;
  // The numbers are those of NvtxCallbackIdCore and NvtxCallbackIdCore2.
  using enum NvtxCallbacks::Module;
  nvtx->set(kCore, 4, nvtx_start<const NvtxEvent*>);
  nvtx->set(kCore, 5, nvtx_start<const char*>);
  nvtx->set(kCore, 6, nvtx_start<const wchar_t*>);
  nvtx->set(kCore, 7, __cudaRangeEnd);
  nvtx->set(kCore, 8, nvtx_push<const NvtxEvent*>);
  nvtx->set(kCore, 9, nvtx_push<const char*>);
  nvtx->set(kCore, 10, nvtx_push<const wchar_t*>);
  nvtx->set(kCore, 11, __cudaRangePop);
  nvtx->set(kDomains, 2, nvtx_start_in<const NvtxEvent*>);
  nvtx->set(kDomains, 3, nvtx_end_in);
  nvtx->set(kDomains, 4, nvtx_push_in<const NvtxEvent*>);
  nvtx->set(kDomains, 5, nvtx_pop_in);
  nvtx->set(kDomains, 10, nvtx_register<const char*>);
  nvtx->set(kDomains, 11, nvtx_register<const wchar_t*>);
  nvtx->set(kDomains, 12, nvtx_handle<const char*>);
  nvtx->set(kDomains, 13, nvtx_handle<const wchar_t*>);
  return 1;
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)
}  // namespace warpglass::simt::cuda
