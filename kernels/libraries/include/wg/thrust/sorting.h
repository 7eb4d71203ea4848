// Sorting, merging and binary search. There is one sort, a stable merge sort.
#pragma once

namespace thrust {
namespace detail {

/// How many elements of a sort or a merge each thread writes.
constexpr ptrdiff_t kPiece = 8;

/// The first index of [low, high) for which `is_before` is false.
template <class Test>
ptrdiff_t bisect(ptrdiff_t low, ptrdiff_t high, Test is_before) {
  while (low < high) {
    const ptrdiff_t middle = (low + high) >> 1;
    if (is_before(middle)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

/// Writes the piece of the merge of a and b that begins at `start`. A search finds how many of the elements before
/// it come from a (the merge path of Odeh, Green, Mwassi, Shmueli and Birk, 2012), so pieces are independent.
template <class A, class B, class Out, class Less>
void merge_piece(A a, ptrdiff_t a_count, B b, ptrdiff_t b_count, Out out, ptrdiff_t start, Less& less) {
  ptrdiff_t i = bisect((thrust::max)(start - b_count, ptrdiff_t{0}), (thrust::min)(start, a_count),
                       [&](ptrdiff_t k) { return !less(b[start - 1 - k], a[k]); });
  ptrdiff_t j = start - i;
  const ptrdiff_t end = (thrust::min)(start + kPiece, a_count + b_count);
  for (ptrdiff_t at = start; at < end; ++at) {
    if (j == b_count || (i < a_count && !less(b[j], a[i]))) {
      out[at] = a[i++];
    } else {
      out[at] = b[j++];
    }
  }
}

template <class It, class Less>
void insertion_sort(It data, ptrdiff_t n, Less& less) {
  for (ptrdiff_t next = 1; next < n; ++next) {
    Value<It> value = data[next];
    ptrdiff_t at = next;
    for (; at > 0 && less(value, data[at - 1]); --at) data[at] = data[at - 1];
    data[at] = value;
  }
}

template <bool kOnDevice, class T, class Less>
void sort_pieces(Policy<kOnDevice> policy, T* data, ptrdiff_t n, Less less) {
  start_each(policy, divided_up(n, kPiece), [=](ptrdiff_t piece) mutable {
    insertion_sort(data + piece * kPiece, (thrust::min)(+kPiece, n - piece * kPiece), less);
  });
}

/// Merges neighbouring sorted runs of `width` elements, a power of two.
template <bool kOnDevice, class T, class Less>
void merge_runs(Policy<kOnDevice> policy, T* from, T* to, ptrdiff_t n, ptrdiff_t width, Less less) {
  start_each(policy, divided_up(n, kPiece), [=](ptrdiff_t piece) mutable {
    const ptrdiff_t begin = piece * kPiece & -(2 * width);
    const ptrdiff_t middle = (thrust::min)(begin + width, n), end = (thrust::min)(middle + width, n);
    merge_piece(from + begin, middle - begin, from + middle, end - middle, to + begin, piece * kPiece - begin, less);
  });
}

template <class Less>
struct ByKey {
  Less less;
  template <class A, class B>
  bool operator()(A&& a, B&& b) {
    return less(thrust::get<0>(a), thrust::get<0>(b));
  }
};

// The searches of a sorted range.
struct LowerBound {
  template <class It, class T, class Less>
  static ptrdiff_t find(It in, ptrdiff_t n, const T& value, Less& less) {
    return bisect(0, n, [&](ptrdiff_t i) { return less(in[i], value); });
  }
};

struct UpperBound {
  template <class It, class T, class Less>
  static ptrdiff_t find(It in, ptrdiff_t n, const T& value, Less& less) {
    return bisect(0, n, [&](ptrdiff_t i) { return !less(value, in[i]); });
  }
};

struct Contains {
  template <class It, class T, class Less>
  static bool find(It in, ptrdiff_t n, const T& value, Less& less) {
    const ptrdiff_t at = LowerBound::find(in, n, value, less);
    return at < n && !less(value, in[at]);
  }
};

}  // namespace detail

template <bool kOnDevice, class It, class Less = less<>>
void stable_sort(__WG_POLICY, It first, It last, Less less = {}) {
  using T = detail::Value<It>;
  const ptrdiff_t n = last - first;
#ifdef __CUDA_ARCH__
  if constexpr (!kOnDevice) return detail::insertion_sort(detail::raw(first), n, less);  // A thread has no buffers.
#endif
  const detail::Snapshot<T, kOnDevice> one(policy, first, n);
  const detail::Buffer<T, kOnDevice> other(policy, n);
  T *from = one.get(), *to = other.get();
  detail::sort_pieces(policy, from, n, less);
  for (ptrdiff_t width = detail::kPiece; width < n; width *= 2) {
    detail::merge_runs(policy, from, to, n, width, less);
    thrust::swap(from, to);
  }
  detail::assign(policy, n, from, first);
}

template <bool kOnDevice, class It, class Less = less<>>
void sort(__WG_POLICY, It first, It last, Less less = {}) {
  thrust::stable_sort(policy, first, last, less);
}

template <bool kOnDevice, class Keys, class Values, class Less = less<>>
void stable_sort_by_key(__WG_POLICY, Keys keys, Keys keys_end, Values values, Less less = {}) {
  const auto both = thrust::make_zip_iterator(keys, values);
  thrust::stable_sort(policy, both, both + (keys_end - keys), detail::ByKey<Less>{less});
}

template <bool kOnDevice, class Keys, class Values, class Less = less<>>
void sort_by_key(__WG_POLICY, Keys keys, Keys keys_end, Values values, Less less = {}) {
  thrust::stable_sort_by_key(policy, keys, keys_end, values, less);
}

template <bool kOnDevice, class A, class B, class Out, class Less = less<>>
Out merge(__WG_POLICY, A a, A a_end, B b, B b_end, Out out, Less less = {}) {
  const ptrdiff_t a_count = a_end - a, b_count = b_end - b;
  detail::each(policy, detail::divided_up(a_count + b_count, detail::kPiece), [=](ptrdiff_t piece) mutable {
    using detail::raw;
    detail::merge_piece(raw(a), a_count, raw(b), b_count, raw(out), piece * detail::kPiece, less);
  });
  return out + (a_count + b_count);
}

// Each search takes one value, or a range of values and an output for the answers.
#define __WG_SEARCH(name, Search, result)                                                                           \
  template <bool kOnDevice, class It, class T, class Less = less<>>                                                 \
  auto name(__WG_POLICY, It first, It last, T value, Less less = {}) {                                              \
    const auto in = detail::raw(first);                                                                             \
    const ptrdiff_t n = last - first;                                                                               \
    const ptrdiff_t found =                                                                                         \
        detail::evaluate<ptrdiff_t>(policy, [=]() mutable { return Search::find(in, n, value, less); });            \
    return result;                                                                                                  \
  }                                                                                                                 \
  template <bool kOnDevice, class It, class Values, class Out, class Less = less<>>                                 \
  Out name(__WG_POLICY, It first, It last, Values values, Values values_end, Out out, Less less = {}) {             \
    const auto in = detail::raw(first);                                                                             \
    const ptrdiff_t n = last - first;                                                                               \
    const auto find = [=](const detail::Value<Values>& value) mutable { return Search::find(in, n, value, less); }; \
    return thrust::transform(policy, values, values_end, out, find);                                                \
  }
// clang-format off
__WG_SEARCH(lower_bound, detail::LowerBound, first + found)
__WG_SEARCH(upper_bound, detail::UpperBound, first + found)
__WG_SEARCH(binary_search, detail::Contains, found != 0)
// clang-format on

// clang-format off
__WG_INFER_POLICY(sort) __WG_INFER_POLICY(stable_sort) __WG_INFER_POLICY(sort_by_key)
__WG_INFER_POLICY(stable_sort_by_key) __WG_INFER_POLICY(merge) __WG_INFER_POLICY(lower_bound)
__WG_INFER_POLICY(upper_bound) __WG_INFER_POLICY(binary_search)
// clang-format on

}  // namespace thrust
