// Algorithms that keep some elements, in order. A scan of who is kept tells each where to go.
#pragma once

namespace thrust {
namespace detail {

/// Copies the elements whose index passes `keep`. With `others_follow`, the rest go behind them.
template <bool kOnDevice, class In, class Keep, class Out>
Out compact(Policy<kOnDevice> policy, In first, ptrdiff_t n, Keep keep, Out out, bool others_follow = false) {
  if (n <= 0) return out;
  const Scan<ptrdiff_t, plus<>, kOnDevice> scan(policy, n,
                                                [=](ptrdiff_t i) mutable -> ptrdiff_t { return keep(i) ? 1 : 0; }, {});
  const auto kept_through = scan.reader();
  start_each(policy, n, [=, from = raw(first), to = raw(out)](ptrdiff_t i) {
    const ptrdiff_t before = i == 0 ? 0 : kept_through(i - 1);
    if (kept_through(i) > before) {
      to[before] = from[i];
    } else if (others_follow) {
      to[kept_through(n - 1) + i - before] = from[i];
    }
  });
  return out + evaluate<ptrdiff_t>(policy, [=] { return kept_through(n - 1); });
}

template <bool kOnDevice, class It, class Keep>
It compact_in_place(Policy<kOnDevice> policy, It first, It last, Keep keep, bool others_follow = false) {
  const Snapshot<Value<It>, kOnDevice> old(policy, first, last - first);
  return compact(policy, old.get(), last - first, keep, first, others_follow);
}

template <class Stencil, class Predicate>
auto testing(Stencil stencil, Predicate test, bool wanted = true) {
  return [=, tested = raw(stencil)](ptrdiff_t i) mutable { return bool(test(tested[i])) == wanted; };
}

}  // namespace detail

template <bool kOnDevice, class In, class Stencil, class Out, class Predicate>
Out copy_if(__WG_POLICY, In first, In last, Stencil stencil, Out out, Predicate test) {
  if constexpr (kOnDevice) {
    return detail::compact(policy, first, last - first, detail::testing(stencil, test), out);
  } else {  // Here `out` may be an inserter, which can only step.
    for (; first != last; ++first, ++stencil) {
      if (test(*stencil)) *out++ = *first;
    }
    return out;
  }
}

template <bool kOnDevice, class In, class Out, class Predicate>
Out copy_if(__WG_POLICY, In first, In last, Out out, Predicate test) {
  return thrust::copy_if(policy, first, last, first, out, test);
}

template <bool kOnDevice, class In, class Out, class Predicate>
Out remove_copy_if(__WG_POLICY, In first, In last, Out out, Predicate test) {
  return thrust::copy_if(policy, first, last, out, thrust::not_fn(test));
}

template <bool kOnDevice, class In, class Out, class T>
Out remove_copy(__WG_POLICY, In first, In last, Out out, T value) {
  return thrust::remove_copy_if(policy, first, last, out, placeholders::_1 == value);
}

template <bool kOnDevice, class It, class Stencil, class Predicate>
It remove_if(__WG_POLICY, It first, It last, Stencil stencil, Predicate test) {
  return detail::compact_in_place(policy, first, last, detail::testing(stencil, test, false));
}

template <bool kOnDevice, class It, class Predicate>
It remove_if(__WG_POLICY, It first, It last, Predicate test) {
  return thrust::remove_if(policy, first, last, first, test);
}

template <bool kOnDevice, class It, class T>
It remove(__WG_POLICY, It first, It last, T value) {
  return thrust::remove_if(policy, first, last, placeholders::_1 == value);
}

template <bool kOnDevice, class It, class Predicate>
It stable_partition(__WG_POLICY, It first, It last, Predicate test) {
  return detail::compact_in_place(policy, first, last, detail::testing(first, test), true);
}

template <bool kOnDevice, class It, class Predicate>
It partition(__WG_POLICY, It first, It last, Predicate test) {
  return thrust::stable_partition(policy, first, last, test);
}

template <bool kOnDevice, class In, class Out, class Same = equal_to<>>
Out unique_copy(__WG_POLICY, In first, In last, Out out, Same same = {}) {
  return detail::compact(policy, first, last - first, detail::run_starts(first, same), out);
}

template <bool kOnDevice, class It, class Same = equal_to<>>
It unique(__WG_POLICY, It first, It last, Same same = {}) {
  return detail::compact_in_place(policy, first, last, detail::run_starts(first, same));
}

template <bool kOnDevice, class Keys, class Values, class Same = equal_to<>>
pair<Keys, Values> unique_by_key(__WG_POLICY, Keys keys, Keys keys_end, Values values, Same same = {}) {
  const auto both = thrust::make_zip_iterator(keys, values);
  const ptrdiff_t kept =
      detail::compact_in_place(policy, both, both + (keys_end - keys), detail::run_starts(keys, same)) - both;
  return {keys + kept, values + kept};
}

// clang-format off
__WG_INFER_POLICY(copy_if) __WG_INFER_POLICY(remove) __WG_INFER_POLICY(remove_if) __WG_INFER_POLICY(remove_copy)
__WG_INFER_POLICY(remove_copy_if) __WG_INFER_POLICY(partition) __WG_INFER_POLICY(stable_partition)
__WG_INFER_POLICY(unique) __WG_INFER_POLICY(unique_copy) __WG_INFER_POLICY(unique_by_key)
// clang-format on

}  // namespace thrust
