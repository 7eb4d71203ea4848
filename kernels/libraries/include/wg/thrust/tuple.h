// tuple and pair. Those of std cannot be assigned in device code before C++20.
#pragma once

namespace thrust {

namespace detail {

template <class Head, class... Tail>
struct Cells {
  Head head;
  Cells<Tail...> tail;

  Cells() = default;
  template <class H, class... T>
  Cells(std::in_place_t, H&& h, T&&... t) : head(static_cast<H&&>(h)), tail(std::in_place, static_cast<T&&>(t)...) {}
};

template <class Head>
struct Cells<Head> {
  Head head;

  Cells() = default;
  template <class H>
  Cells(std::in_place_t, H&& h) : head(static_cast<H&&>(h)) {}
};

template <size_t I, class C>
decltype(auto) cell(C& cells) {
  if constexpr (I == 0) {
    return (cells.head);
  } else {
    return cell<I - 1>(cells.tail);
  }
}

}  // namespace detail

/// A tuple of references assigns to what they refer to.
template <class... T>
struct tuple {
  using Indices = std::index_sequence_for<T...>;
  detail::Cells<T...> cells;

  tuple() : cells() {}
  tuple(const tuple&) = default;
  tuple(const T&... values) : cells(std::in_place, values...) {}
  template <class... U, class = std::enable_if_t<(std::is_convertible_v<const U&, T> && ...)>>
  tuple(const tuple<U...>& other) : tuple(other, Indices()) {}

  tuple& operator=(const tuple& other) { return assign(other, Indices()); }
  template <class... U>
  tuple& operator=(const tuple<U...>& other) {
    return assign(other, Indices());
  }

  template <size_t I>
  decltype(auto) get() {
    return detail::cell<I>(cells);
  }
  template <size_t I>
  decltype(auto) get() const {
    return detail::cell<I>(cells);
  }

 private:
  template <class... U, size_t... I>
  tuple(const tuple<U...>& other, std::index_sequence<I...>) : cells(std::in_place, other.template get<I>()...) {}

  template <class Other, size_t... I>
  tuple& assign(const Other& other, std::index_sequence<I...>) {
    ((get<I>() = other.template get<I>()), ...);
    return *this;
  }
};

template <class A, class B>
struct pair {
  using first_type = A;
  using second_type = B;
  A first;
  B second;

  pair() : first(), second() {}
  pair(const A& a, const B& b) : first(a), second(b) {}
  template <class C, class D>
  pair(const pair<C, D>& other) : first(other.first), second(other.second) {}
  template <class C, class D>
  pair(const std::pair<C, D>& other) : first(other.first), second(other.second) {}
  template <class C, class D>
  operator tuple<C, D>() const {
    return {first, second};
  }

  template <size_t I>
  auto& get() {
    if constexpr (I == 0) return first;
    if constexpr (I == 1) return second;
  }
  template <size_t I>
  const auto& get() const {
    return const_cast<pair&>(*this).template get<I>();
  }
};

template <size_t I, class Tuple>
auto get(Tuple&& t) -> decltype(t.template get<I>()) {
  return t.template get<I>();
}

template <class... T>
tuple<T...> make_tuple(T... values) {
  return {values...};
}

template <class A, class B>
pair<A, B> make_pair(A a, B b) {
  return {a, b};
}

/// What `tie` returns, which can also take a pair apart.
template <class... T>
struct tied : tuple<T&...> {
  using tuple<T&...>::tuple;
  using tuple<T&...>::operator=;
  template <class A, class B>
  void operator=(const pair<A, B>& other) {
    *this = tuple<A, B>(other.first, other.second);
  }
};

template <class... T>
tied<T...> tie(T&... variables) {
  return {variables...};
}

namespace detail {

template <size_t I, size_t N, class A, class B>
bool equal_from(const A& a, const B& b) {
  if constexpr (I < N) return get<I>(a) == get<I>(b) && equal_from<I + 1, N>(a, b);
  return true;
}

template <size_t I, size_t N, class A, class B>
bool less_from(const A& a, const B& b) {
  if constexpr (I < N) return get<I>(a) < get<I>(b) || (!(get<I>(b) < get<I>(a)) && less_from<I + 1, N>(a, b));
  return false;
}

}  // namespace detail

// clang-format off
#define __WG_COMPARE(Kind, op, result) \
  template <class... A, class... B> bool operator op(const Kind<A...>& a, const Kind<B...>& b) { return result; }
#define __WG_ORDER(Kind)                                                                         \
  __WG_COMPARE(Kind, ==, (detail::equal_from<0, sizeof...(A)>(a, b))) __WG_COMPARE(Kind, !=, !(a == b)) \
  __WG_COMPARE(Kind, <, (detail::less_from<0, sizeof...(A)>(a, b))) __WG_COMPARE(Kind, >, b < a) \
  __WG_COMPARE(Kind, <=, !(b < a)) __WG_COMPARE(Kind, >=, !(a < b))
__WG_ORDER(tuple)
__WG_ORDER(pair)
// clang-format on

using std::tuple_element;
using std::tuple_size;

}  // namespace thrust

template <class... T>
struct std::tuple_size<thrust::tuple<T...>> : std::integral_constant<size_t, sizeof...(T)> {};
template <size_t I, class... T>
struct std::tuple_element<I, thrust::tuple<T...>> : std::tuple_element<I, std::tuple<T...>> {};
