// Pointers and references to device memory that the host can use too. There, each access is a copy.
#pragma once

namespace thrust {

template <class T>
struct device_ptr;

template <class T>
class device_reference {
 public:
  using value_type = std::remove_const_t<T>;

  explicit device_reference(T* address) : address_(address) {}
  device_reference(const device_reference&) = default;
  device_ptr<T> operator&() const { return device_ptr<T>(address_); }

  operator value_type() const {
#ifdef __CUDA_ARCH__
    return *address_;
#else
    alignas(T) unsigned char bytes[sizeof(T)];
    detail::check(cudaMemcpy(bytes, address_, sizeof(T), cudaMemcpyDeviceToHost));
    return *reinterpret_cast<T*>(bytes);
#endif
  }

  const device_reference& operator=(const value_type& value) const {
#ifdef __CUDA_ARCH__
    *address_ = value;
#else
    detail::check(cudaMemcpy(address_, std::addressof(value), sizeof(T), cudaMemcpyHostToDevice));
#endif
    return *this;
  }
  const device_reference& operator=(const device_reference& other) const { return *this = value_type(other); }

  // clang-format off
#define __WG_UPDATE(op)                                                 \
  const device_reference& operator op(const value_type& operand) const { \
    value_type value = *this;                                           \
    value op operand;                                                   \
    return *this = value;                                               \
  }
  __WG_UPDATE(+=) __WG_UPDATE(-=) __WG_UPDATE(*=) __WG_UPDATE(/=) __WG_UPDATE(%=)
  __WG_UPDATE(&=) __WG_UPDATE(|=) __WG_UPDATE(^=) __WG_UPDATE(<<=) __WG_UPDATE(>>=)
  const device_reference& operator++() const { return *this += 1; }
  const device_reference& operator--() const { return *this -= 1; }
  value_type operator++(int) const { const value_type old = *this; *this = old + 1; return old; }
  value_type operator--(int) const { const value_type old = *this; *this = old - 1; return old; }
  // clang-format on

  friend std::ostream& operator<<(std::ostream& out, const device_reference& r) { return out << value_type(r); }

 private:
  T* address_;
};

template <class T>
struct device_ptr : detail::Adaptor<device_ptr<T>, T*, T, device_reference<T>, detail::Space::Device> {
  device_ptr(std::nullptr_t = nullptr) {}
  template <class U>
  explicit device_ptr(U* address) : device_ptr::Adaptor(static_cast<T*>(address)) {}
  template <class U, class = std::enable_if_t<std::is_convertible_v<U*, T*>>>
  device_ptr(device_ptr<U> other) : device_ptr::Adaptor(other.get()) {}

  T* get() const { return this->base(); }
  T* raw() const { return get(); }
  explicit operator bool() const { return get() != nullptr; }
  device_reference<T> operator*() const { return device_reference<T>(get()); }
  friend std::ostream& operator<<(std::ostream& out, device_ptr p) { return out << static_cast<const void*>(p.get()); }
};

// clang-format off
template <class T> device_ptr<T> device_pointer_cast(T* address) { return device_ptr<T>(address); }
template <class T> device_ptr<T> device_pointer_cast(device_ptr<T> pointer) { return pointer; }
template <class T> T* raw_pointer_cast(device_ptr<T> pointer) { return pointer.get(); }
template <class T> T* raw_pointer_cast(T* address) { return address; }
template <class T> T& raw_reference_cast(device_reference<T> reference) { return *(&reference).get(); }
template <class T> void device_free(device_ptr<T> pointer) { detail::check(cudaFree(pointer.get())); }
// clang-format on

template <class T>
device_ptr<T> device_malloc(size_t count) {
  T* address = nullptr;
  detail::check(count > SIZE_MAX / sizeof(T) ? cudaErrorMemoryAllocation : cudaMalloc(&address, count * sizeof(T)));
  return device_ptr<T>(address);
}

template <class T>
void swap(device_reference<T> a, device_reference<T> b) {
  const T old = a;
  a = b;
  b = old;
}

/// Takes two types, so that std::swap is the better match where both are in sight.
template <class A, class B>
void swap(A& a, B& b) {
  A old = static_cast<A&&>(a);
  a = static_cast<B&&>(b);
  b = static_cast<A&&>(old);
}

}  // namespace thrust
