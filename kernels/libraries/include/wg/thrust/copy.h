// copy, the one algorithm that can cross between host and device.
#pragma once

namespace thrust {
namespace detail {

/// Whether the elements are Ts that lie side by side, so that cudaMemcpy can move them.
template <class It, class T>
constexpr bool kIsArrayOf = std::is_same_v<It, T*> || std::is_same_v<It, const T*> ||
                            std::is_same_v<It, device_ptr<T>> || std::is_same_v<It, device_ptr<const T>>;

template <class In, class Out>
void copy_to_device(In first, ptrdiff_t n, Out out) {
  using T = Value<Out>;
  if constexpr (!kIsArrayOf<In, T>) {
    const Buffer<T, false> staged(host, n);
    std::copy_n(first, n, staged.get());
    copy_to_device(staged.get(), n, out);
  } else if constexpr (!kIsArrayOf<Out, T>) {
    const Buffer<T, true> staged(device, n);
    copy_to_device(first, n, device_ptr<T>(staged.get()));
    assign(device, n, staged.get(), out);
  } else {
    check(cudaMemcpy(out.get(), first, n * sizeof(T), cudaMemcpyHostToDevice));
  }
}

template <class In, class Out>
Out copy_to_host(In first, ptrdiff_t n, Out out) {
  using T = Value<In>;
  if constexpr (!kIsArrayOf<In, T>) {
    const Snapshot<T, true> staged(device, first, n);
    return copy_to_host(device_ptr<T>(staged.get()), n, out);
  } else if constexpr (!kIsArrayOf<Out, T>) {
    const Buffer<T, false> staged(host, n);
    copy_to_host(first, n, staged.get());
    return std::copy_n(staged.get(), n, out);
  } else {
    check(cudaMemcpy(out, first.get(), n * sizeof(T), cudaMemcpyDeviceToHost));
    return out + n;
  }
}

}  // namespace detail

template <bool kOnDevice, class In, class Out>
__host__ __device__ Out copy_n(__WG_POLICY, In first, ptrdiff_t n, Out out) {
  using T = detail::Value<In>;
  if constexpr (!kOnDevice) {
    for (ptrdiff_t i = 0; i < n; ++i, ++first, ++out) *out = *first;
    return out;
  } else if constexpr (detail::kIsArrayOf<In, T> && detail::kIsArrayOf<Out, T>) {
    if (n <= 0) return out;
    detail::check(
        cudaMemcpyAsync(detail::raw(out), detail::raw(first), n * sizeof(T), cudaMemcpyDefault, policy.stream));
    detail::check(cudaStreamSynchronize(policy.stream));
    return out + n;
  } else {
    detail::assign(policy, n, first, out);
    return out + n;
  }
}

template <bool kOnDevice, class In, class Out>
__host__ __device__ Out copy(__WG_POLICY, In first, In last, Out out) {
  return thrust::copy_n(policy, first, std::distance(first, last), out);
}

template <class In, class Size, class Out>
Out copy_n(In first, Size n, Out out) {
  using detail::Space;
  constexpr Space kFrom = detail::kSpaceOf<In>, kTo = detail::kSpaceOf<Out>;
  if (n <= 0) return out;
  if constexpr (kFrom == Space::Host && kTo == Space::Device) {
    detail::copy_to_device(first, n, out);
    return out + n;
  } else if constexpr (kFrom == Space::Device && kTo == Space::Host) {
    return detail::copy_to_host(first, n, out);
  } else {
    return thrust::copy_n(detail::Policy<detail::kSpaceOf<In, Out> == Space::Device>(), first, n, out);
  }
}

template <class In, class Out>
Out copy(In first, In last, Out out) {
  if constexpr (std::is_same_v<typename iterator_traits<In>::iterator_category, std::input_iterator_tag>) {
    const std::vector<detail::Value<In>> read_once(first, last);
    return thrust::copy(read_once.begin(), read_once.end(), out);
  } else {
    return thrust::copy_n(first, std::distance(first, last), out);
  }
}

}  // namespace thrust
