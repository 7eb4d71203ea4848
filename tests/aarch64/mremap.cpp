// Preloaded under qemu 7.2, which refuses the mremap of no bytes by which Linux maps shared memory a second time.
// Here such memory is a file, which can be mapped again.
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdarg>
#include <map>
#include <mutex>

namespace {

std::mutex files_mutex;
auto& files = *new std::map<char*, int, std::greater<>>;  // By where each is mapped.

}  // namespace

extern "C" void* mmap(void* address, size_t bytes, int protection, int flags, int file, off_t offset) {
  if (flags != (MAP_SHARED | MAP_ANONYMOUS)) return mmap64(address, bytes, protection, flags, file, offset);
  file = memfd_create("shared", MFD_CLOEXEC);
  if (ftruncate(file, bytes) != 0) return MAP_FAILED;
  void* const mapped = mmap64(address, bytes, protection, MAP_SHARED, file, 0);
  const std::scoped_lock lock(files_mutex);
  files[static_cast<char*>(mapped)] = file;
  return mapped;
}

extern "C" void* mremap(void* from, size_t old_bytes, size_t bytes, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  void* const to = (flags & MREMAP_FIXED) != 0 ? va_arg(rest, void*) : nullptr;
  va_end(rest);
  if (old_bytes != 0) return reinterpret_cast<void*>(syscall(SYS_mremap, from, old_bytes, bytes, flags, to));
  const std::scoped_lock lock(files_mutex);
  const auto [start, file] = *files.lower_bound(static_cast<char*>(from));
  return mmap64(to, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, file, static_cast<char*>(from) - start);
}
