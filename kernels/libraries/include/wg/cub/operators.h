// The operators and small types that CUB had until CUDA 13.
#pragma once

#define CubDebug(code) (code)
#define CubDebugExit(code)                                                           \
  if (const cudaError_t __wg_code = (code)) {                                        \
    fprintf(stderr, "CUDA error %d [%s, %d]\n", (int)__wg_code, __FILE__, __LINE__); \
    exit(1);                                                                         \
  }

namespace cub {

template <class Key, class Value>
struct KeyValuePair {
  Key key;
  Value value;
};

#pragma clang force_cuda_host_device begin
struct Sum {
  template <class A, class B>
  auto operator()(const A& a, const B& b) const {
    return a + b;
  }
};

struct Max {
  template <class A, class B>
  std::common_type_t<A, B> operator()(const A& a, const B& b) const {
    return b > a ? b : a;
  }
};

struct Min {
  template <class A, class B>
  std::common_type_t<A, B> operator()(const A& a, const B& b) const {
    return b < a ? b : a;
  }
};

// Of equal values, the one with the lesser key.
struct ArgMax {
  template <class Pair>
  Pair operator()(const Pair& a, const Pair& b) const {
    return b.value > a.value || (b.value == a.value && b.key < a.key) ? b : a;
  }
};

struct ArgMin {
  template <class Pair>
  Pair operator()(const Pair& a, const Pair& b) const {
    return b.value < a.value || (b.value == a.value && b.key < a.key) ? b : a;
  }
};
#pragma clang force_cuda_host_device end

}  // namespace cub
