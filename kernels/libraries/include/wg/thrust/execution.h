// Where an algorithm runs, and how it fails.
#pragma once

namespace thrust {

/// The only category of errors.
struct cuda_category {};

class system_error : public std::runtime_error {
 public:
  struct error_code {
    int number;
    int value() const { return number; }
  };

  explicit system_error(cudaError_t code, cuda_category = {}, const std::string& context = "")
      : runtime_error(context + (context.empty() ? "" : ": ") + cudaGetErrorName(code) + ": " +
                      cudaGetErrorString(code)),
        code_{code} {}
  error_code code() const { return code_; }

 private:
  error_code code_;
};

namespace system {
using thrust::system_error;
}

namespace detail {

inline void check(cudaError_t code) {
  if (code == cudaSuccess) return;
  cudaGetLastError();
  if (code == cudaErrorMemoryAllocation) throw std::bad_alloc();
  throw system_error(code);
}

template <bool kOnDevice>
struct Policy {
  cudaStream_t stream = nullptr;

  Policy on(cudaStream_t chosen) const { return {chosen}; }
};

template <class T>
constexpr bool kIsPolicy = std::is_same_v<T, Policy<true>> || std::is_same_v<T, Policy<false>>;

/// Where an iterator's elements are. A counting iterator's are anywhere. Among several iterators the greatest decides.
enum class Space { Any, Host, Device };

template <class T, class = void>
constexpr bool kIsIterator = std::is_pointer_v<T>;
template <class T>
constexpr bool kIsIterator<T, std::void_t<typename T::iterator_category>> = true;

template <class T, class = void>
constexpr Space kSpaceOfOne = kIsIterator<T> ? Space::Host : Space::Any;
template <class T>
constexpr Space kSpaceOfOne<T, std::void_t<decltype(T::kSpace)>> = T::kSpace;

template <class... T>
constexpr Space kSpaceOf = std::max({kSpaceOfOne<T>...});

}  // namespace detail

constexpr detail::Policy<false> host, seq;
constexpr detail::Policy<true> device;

namespace cuda {
constexpr detail::Policy<true> par, par_nosync;
}

}  // namespace thrust

/// Gives an algorithm its form without a policy, which runs where the iterators point.
#define __WG_INFER_POLICY(name)                                                                                     \
  template <class First, class... Rest, class = std::enable_if_t<!detail::kIsPolicy<First>>>                        \
  auto name(First first, Rest... rest) {                                                                            \
    return thrust::name(detail::Policy<detail::kSpaceOf<First, Rest...> != detail::Space::Host>(), first, rest...); \
  }
