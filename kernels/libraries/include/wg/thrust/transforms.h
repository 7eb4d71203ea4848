// Algorithms that treat each element by itself.
#pragma once

namespace thrust {

template <bool kOnDevice, class It, class F>
It for_each_n(__WG_POLICY, It first, ptrdiff_t n, F f) {
  detail::each(policy, n, [=, in = detail::raw(first)](ptrdiff_t i) mutable { f(in[i]); });
  return first + n;
}

template <bool kOnDevice, class It, class F>
It for_each(__WG_POLICY, It first, It last, F f) {
  return thrust::for_each_n(policy, first, last - first, f);
}

template <bool kOnDevice, class In, class Out, class F>
Out transform(__WG_POLICY, In first, In last, Out out, F f) {
  const auto in = detail::raw(first);
  detail::each(policy, last - first, [=, to = detail::raw(out)](ptrdiff_t i) mutable { to[i] = f(in[i]); });
  return out + (last - first);
}

template <bool kOnDevice, class In, class In2, class Out, class F>
Out transform(__WG_POLICY, In first, In last, In2 second, Out out, F f) {
  const auto a = detail::raw(first);
  const auto b = detail::raw(second);
  detail::each(policy, last - first, [=, to = detail::raw(out)](ptrdiff_t i) mutable { to[i] = f(a[i], b[i]); });
  return out + (last - first);
}

template <bool kOnDevice, class In, class Stencil, class Out, class F, class Predicate>
Out transform_if(__WG_POLICY, In first, In last, Stencil stencil, Out out, F f, Predicate test) {
  const auto in = detail::raw(first);
  const auto tested = detail::raw(stencil);
  detail::each(policy, last - first, [=, to = detail::raw(out)](ptrdiff_t i) mutable {
    if (test(tested[i])) to[i] = f(in[i]);
  });
  return out + (last - first);
}

template <bool kOnDevice, class In, class Out, class F, class Predicate>
Out transform_if(__WG_POLICY, In first, In last, Out out, F f, Predicate test) {
  return thrust::transform_if(policy, first, last, first, out, f, test);
}

template <bool kOnDevice, class Out, class T>
Out fill_n(__WG_POLICY, Out out, ptrdiff_t n, T value) {
  detail::assign(policy, n, constant_iterator<detail::Value<Out>>(value), out);
  return out + n;
}

template <bool kOnDevice, class Out, class T>
void fill(__WG_POLICY, Out first, Out last, T value) {
  thrust::fill_n(policy, first, last - first, value);
}

template <bool kOnDevice, class Out, class F>
Out generate_n(__WG_POLICY, Out out, ptrdiff_t n, F f) {
  detail::each(policy, n, [=, to = detail::raw(out)](ptrdiff_t i) mutable { to[i] = f(); });
  return out + n;
}

template <bool kOnDevice, class Out, class F>
void generate(__WG_POLICY, Out first, Out last, F f) {
  thrust::generate_n(policy, first, last - first, f);
}

template <bool kOnDevice, class Out, class F>
void tabulate(__WG_POLICY, Out first, Out last, F f) {
  thrust::transform(policy, counting_iterator<ptrdiff_t>(0), counting_iterator<ptrdiff_t>(last - first), first, f);
}

template <bool kOnDevice, class Out, class T = detail::Value<Out>>
void sequence(__WG_POLICY, Out first, Out last, T init = T(0), T step = T(1)) {
  thrust::tabulate(policy, first, last, [=](ptrdiff_t i) { return init + step * T(i); });
}

template <bool kOnDevice, class It, class Stencil, class Predicate, class T>
void replace_if(__WG_POLICY, It first, It last, Stencil stencil, Predicate test, T value) {
  const constant_iterator<detail::Value<It>> values(value);
  thrust::transform_if(policy, values, values + (last - first), stencil, first, identity<>(), test);
}

template <bool kOnDevice, class It, class Predicate, class T>
void replace_if(__WG_POLICY, It first, It last, Predicate test, T value) {
  thrust::replace_if(policy, first, last, first, test, value);
}

template <bool kOnDevice, class It, class T>
void replace(__WG_POLICY, It first, It last, T old_value, T new_value) {
  thrust::replace_if(policy, first, last, placeholders::_1 == old_value, new_value);
}

template <bool kOnDevice, class Map, class In, class Out>
Out gather(__WG_POLICY, Map map, Map map_end, In first, Out out) {
  detail::assign(policy, map_end - map, thrust::make_permutation_iterator(first, map), out);
  return out + (map_end - map);
}

template <bool kOnDevice, class In, class Map, class Out>
void scatter(__WG_POLICY, In first, In last, Map map, Out out) {
  detail::assign(policy, last - first, first, thrust::make_permutation_iterator(out, map));
}

template <bool kOnDevice, class In, class Map, class Stencil, class Out, class Predicate = identity<>>
void scatter_if(__WG_POLICY, In first, In last, Map map, Stencil stencil, Out out, Predicate test = {}) {
  thrust::transform_if(policy, first, last, stencil, thrust::make_permutation_iterator(out, map), identity<>(), test);
}

template <bool kOnDevice, class A, class B>
B swap_ranges(__WG_POLICY, A first, A last, B second) {
  detail::each(policy, last - first, [a = detail::raw(first), b = detail::raw(second)](ptrdiff_t i) {
    const detail::Value<A> old = a[i];
    a[i] = b[i];
    b[i] = old;
  });
  return second + (last - first);
}

template <bool kOnDevice, class It>
void reverse(__WG_POLICY, It first, It last) {
  thrust::swap_ranges(policy, first, first + (last - first) / 2, reverse_iterator<It>(last));
}

template <bool kOnDevice, class In, class Out, class Op = minus<>>
Out adjacent_difference(__WG_POLICY, In first, In last, Out out, Op op = {}) {
  const detail::Snapshot<detail::Value<In>, kOnDevice> old(policy, first, last - first);
  detail::each(policy, last - first, [=, in = old.get(), to = detail::raw(out)](ptrdiff_t i) mutable {
    if (i == 0) to[i] = in[i];
    if (i > 0) to[i] = op(in[i], in[i - 1]);
  });
  return out + (last - first);
}

// clang-format off
__WG_INFER_POLICY(for_each) __WG_INFER_POLICY(for_each_n) __WG_INFER_POLICY(transform) __WG_INFER_POLICY(transform_if)
__WG_INFER_POLICY(fill) __WG_INFER_POLICY(fill_n) __WG_INFER_POLICY(generate) __WG_INFER_POLICY(generate_n)
__WG_INFER_POLICY(tabulate) __WG_INFER_POLICY(sequence) __WG_INFER_POLICY(replace) __WG_INFER_POLICY(replace_if)
__WG_INFER_POLICY(gather) __WG_INFER_POLICY(scatter) __WG_INFER_POLICY(scatter_if) __WG_INFER_POLICY(swap_ranges)
__WG_INFER_POLICY(reverse) __WG_INFER_POLICY(adjacent_difference)
// clang-format on

}  // namespace thrust
