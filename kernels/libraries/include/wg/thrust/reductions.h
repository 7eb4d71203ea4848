// Algorithms that turn a range into one value.
#pragma once

namespace thrust {

template <bool kOnDevice, class It, class T = detail::Value<It>, class Op = plus<>>
auto reduce(__WG_POLICY, It first, It last, T init = T(), Op op = {}) {
  return detail::fold(policy, last - first, detail::loading<T>(first), init, op);
}

template <bool kOnDevice, class It, class F, class T, class Op>
T transform_reduce(__WG_POLICY, It first, It last, F f, T init, Op op) {
  const auto term = [=, in = detail::raw(first)](ptrdiff_t i) mutable -> T { return f(in[i]); };
  return detail::fold(policy, last - first, term, init, op);
}

template <bool kOnDevice, class A, class B, class T, class Add = plus<>, class Multiply = multiplies<>>
T inner_product(__WG_POLICY, A first, A last, B second, T init, Add add = {}, Multiply multiply = {}) {
  const auto a = detail::raw(first);
  const auto b = detail::raw(second);
  return detail::fold(policy, last - first, [=](ptrdiff_t i) mutable -> T { return multiply(a[i], b[i]); }, init, add);
}

template <bool kOnDevice, class It, class Predicate>
ptrdiff_t count_if(__WG_POLICY, It first, It last, Predicate test) {
  const auto one = [=, in = detail::raw(first)](ptrdiff_t i) mutable -> ptrdiff_t { return test(in[i]) ? 1 : 0; };
  return detail::fold(policy, last - first, one, ptrdiff_t{0}, plus<>());
}

template <bool kOnDevice, class It, class T>
ptrdiff_t count(__WG_POLICY, It first, It last, T value) {
  return thrust::count_if(policy, first, last, placeholders::_1 == value);
}

namespace detail {

/// The first index that passes the test, or n.
template <bool kOnDevice, class Test>
ptrdiff_t first_index(Policy<kOnDevice> policy, ptrdiff_t n, Test test) {
  return fold(policy, n, [=](ptrdiff_t i) mutable { return test(i) ? i : n; }, n, minimum<>());
}

}  // namespace detail

template <bool kOnDevice, class It, class Predicate>
It find_if(__WG_POLICY, It first, It last, Predicate test) {
  const auto in = detail::raw(first);
  return first + detail::first_index(policy, last - first, [=](ptrdiff_t i) mutable { return test(in[i]); });
}

template <bool kOnDevice, class It, class T>
It find(__WG_POLICY, It first, It last, T value) {
  return thrust::find_if(policy, first, last, placeholders::_1 == value);
}

template <bool kOnDevice, class It, class Predicate>
bool any_of(__WG_POLICY, It first, It last, Predicate test) {
  return thrust::count_if(policy, first, last, test) > 0;
}

template <bool kOnDevice, class It, class Predicate>
bool all_of(__WG_POLICY, It first, It last, Predicate test) {
  return thrust::count_if(policy, first, last, test) == last - first;
}

template <bool kOnDevice, class It, class Predicate>
bool none_of(__WG_POLICY, It first, It last, Predicate test) {
  return !thrust::any_of(policy, first, last, test);
}

template <bool kOnDevice, class A, class B, class Same = equal_to<>>
bool equal(__WG_POLICY, A first, A last, B second, Same same = {}) {
  return thrust::inner_product(policy, first, last, second, true, logical_and<>(), same);
}

template <bool kOnDevice, class It, class Less = less<>>
bool is_sorted(__WG_POLICY, It first, It last, Less less = {}) {
  return last - first < 2 || thrust::equal(policy, first + 1, last, first, thrust::not_fn(less));
}

/// Reduces positions rather than values. Of equal elements the earlier wins.
template <bool kOnDevice, class It, class Less = less<>>
It min_element(__WG_POLICY, It first, It last, Less less = {}) {
  const auto better = [=, in = detail::raw(first)](ptrdiff_t i, ptrdiff_t j) mutable {
    const ptrdiff_t early = i < j ? i : j, late = i < j ? j : i;
    return less(in[late], in[early]) ? late : early;
  };
  return first + detail::fold(policy, last - first, identity<ptrdiff_t>(), ptrdiff_t{0}, better);
}

template <bool kOnDevice, class It, class Less = less<>>
It max_element(__WG_POLICY, It first, It last, Less less = {}) {
  using T = detail::Value<It>;
  return thrust::min_element(policy, first, last, [=](T a, T b) mutable { return less(b, a); });
}

template <bool kOnDevice, class It, class Less = less<>>
pair<It, It> minmax_element(__WG_POLICY, It first, It last, Less less = {}) {
  return {thrust::min_element(policy, first, last, less), thrust::max_element(policy, first, last, less)};
}

// clang-format off
__WG_INFER_POLICY(reduce) __WG_INFER_POLICY(transform_reduce) __WG_INFER_POLICY(inner_product)
__WG_INFER_POLICY(count) __WG_INFER_POLICY(count_if) __WG_INFER_POLICY(find) __WG_INFER_POLICY(find_if)
__WG_INFER_POLICY(any_of) __WG_INFER_POLICY(all_of) __WG_INFER_POLICY(none_of) __WG_INFER_POLICY(equal)
__WG_INFER_POLICY(is_sorted) __WG_INFER_POLICY(min_element) __WG_INFER_POLICY(max_element)
__WG_INFER_POLICY(minmax_element)
// clang-format on

}  // namespace thrust
