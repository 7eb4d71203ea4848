// The CUDA runtime writes its summary when it is unloaded, after the program's own destructors have freed their device
// memory. By then exit() has destroyed every static object that was made after main began, this library's included.
// So the linker sends their registration here (--wrap=__cxa_atexit), and they last until this library is unloaded.

#include <atomic>

namespace {

struct LateDestructor {
  void (*destroy)(void*);
  void* object;
  LateDestructor* earlier;
};

std::atomic<LateDestructor*> latest_destructor = nullptr;

[[gnu::destructor]] void run_late_destructors() {
  while (LateDestructor* next = latest_destructor) {
    latest_destructor = next->earlier;
    next->destroy(next->object);
    delete next;
  }
}

}  // namespace

// NOLINTNEXTLINE(bugprone-reserved-identifier, readability-identifier-naming): the linker chooses the name.
extern "C" [[gnu::visibility("hidden")]] int __wrap___cxa_atexit(void (*destroy)(void*), void* object,
                                                                 void* /*library*/) {
  auto* added = new LateDestructor{destroy, object, latest_destructor};
  while (!latest_destructor.compare_exchange_weak(added->earlier, added)) {
  }
  return 0;
}
