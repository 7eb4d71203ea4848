// What a kernel may use of the C library: printf, assert, memcpy, memset and clock.
#pragma once
#pragma clang system_header

extern "C" {
// Clang turns a call of printf into one of vprintf.
__device__ int printf(const char* format, ...);
__device__ int vprintf(const char* format, const char* arguments);
__device__ void __assertfail(const char* message, const char* file, unsigned line, const char* function,
                             __SIZE_TYPE__ character_size);
__device__ void* malloc(__SIZE_TYPE__ bytes) __attribute__((nothrow, malloc));
__device__ void free(void* pointer) __attribute__((nothrow));
}

__WG_DEVICE void __assert_fail(const char* message, const char* file, unsigned line, const char* function) {
  __assertfail(message, file, line, function, sizeof(char));
}

__WG_DEVICE void* memcpy(void* to, const void* from, __SIZE_TYPE__ bytes) { return __builtin_memcpy(to, from, bytes); }
__WG_DEVICE void* memset(void* to, int value, __SIZE_TYPE__ bytes) { return __builtin_memset(to, value, bytes); }

__WG_DEVICE long long clock64() {
  long long cycles;
  asm volatile("mov.u64 %0, %%clock64;" : "=l"(cycles) : : "memory");
  return cycles;
}
__WG_DEVICE long clock() { return clock64(); }

__WG_DEVICE void __trap() { asm volatile("trap;" : : : "memory"); }
__WG_DEVICE void __brkpt() { asm volatile("brkpt;"); }
__WG_DEVICE void __nanosleep(unsigned nanoseconds) { asm volatile("nanosleep.u32 %0;" : : "r"(nanoseconds)); }
