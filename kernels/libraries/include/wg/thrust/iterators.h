// Iterators that compute their elements, or find them through other iterators.
#pragma once

namespace thrust {

using std::iterator_traits;

template <class It>
struct iterator_value {
  using type = typename iterator_traits<It>::value_type;
};

template <class It>
struct iterator_difference {
  using type = typename iterator_traits<It>::difference_type;
};

template <class It>
auto distance(It first, It last) {
  return std::distance(first, last);
}

template <class It, class Distance>
void advance(It& it, Distance n) {
  std::advance(it, n);
}

namespace detail {

template <class It>
using Value = typename iterator_traits<It>::value_type;
template <class It>
using Reference = typename iterator_traits<It>::reference;

/// Asked from within a class, so that the answer does not depend on whether F is for the host or the device.
template <class F, class... Arguments>
struct ResultOf {
  using type = std::decay_t<decltype(std::declval<F&>()(std::declval<Arguments>()...))>;
};

template <class It, class = void>
constexpr bool kIsWrapper = false;
template <class It>
constexpr bool kIsWrapper<It, std::void_t<decltype(It::kSpace)>> = true;

/// The same iterator with plain pointers for device_ptrs, so that a kernel's function objects get true references.
template <class It>
auto raw(const It& it) {
  if constexpr (kIsWrapper<It>) {
    return it.raw();
  } else {
    return it;
  }
}

/// All of a random-access iterator but `*`, for one that moves by moving a Base: a number, or another iterator.
template <class Self, class Base, class V, class R, Space kWhere>
class Adaptor {
 public:
  using iterator_category = std::random_access_iterator_tag;
  using value_type = std::remove_const_t<V>;
  using reference = R;
  using pointer = void;
  using difference_type = ptrdiff_t;
  static constexpr Space kSpace = kWhere;

  Adaptor() : base_() {}
  explicit Adaptor(Base base) : base_(base) {}
  const Base& base() const { return base_; }
  Self raw() const { return self(); }

  R operator[](ptrdiff_t n) const { return *(self() + n); }
  Self& operator+=(ptrdiff_t n) {
    base_ += n;
    return static_cast<Self&>(*this);
  }
  Self& operator-=(ptrdiff_t n) { return *this += -n; }
  Self& operator++() { return *this += 1; }
  Self& operator--() { return *this += -1; }
  Self operator++(int) { return ++*this - 1; }
  Self operator--(int) { return --*this + 1; }

  friend Self operator+(Self it, ptrdiff_t n) { return it += n; }
  friend Self operator+(ptrdiff_t n, Self it) { return it += n; }
  friend Self operator-(Self it, ptrdiff_t n) { return it += -n; }
  friend ptrdiff_t operator-(const Self& a, const Self& b) {
    if constexpr (std::is_integral_v<Base>) return ptrdiff_t(a.base_) - ptrdiff_t(b.base_);
    return a.base_ - b.base_;
  }
  friend bool operator==(const Self& a, const Self& b) { return a - b == 0; }
  friend bool operator!=(const Self& a, const Self& b) { return a - b != 0; }
  friend bool operator<(const Self& a, const Self& b) { return a - b < 0; }
  friend bool operator>(const Self& a, const Self& b) { return a - b > 0; }
  friend bool operator<=(const Self& a, const Self& b) { return a - b <= 0; }
  friend bool operator>=(const Self& a, const Self& b) { return a - b >= 0; }

 private:
  const Self& self() const { return static_cast<const Self&>(*this); }

  Base base_;
};

template <class It>
struct Backwards {
  It it;
  void operator+=(ptrdiff_t n) { it -= n; }
  ptrdiff_t operator-(const Backwards& other) const { return other.it - it; }
};

template <class... It>
struct Abreast {
  tuple<It...> its;

  /// Calls `f` with all the iterators.
  template <class F, size_t... I>
  auto apply(F f, std::index_sequence<I...>) const {
    return f(get<I>(its)...);
  }
  template <class F>
  auto apply(F f) const {
    return apply(f, std::index_sequence_for<It...>());
  }
  template <size_t... I>
  void advance(ptrdiff_t n, std::index_sequence<I...>) {
    ((get<I>(its) += n), ...);
  }
  void operator+=(ptrdiff_t n) { advance(n, std::index_sequence_for<It...>()); }
  ptrdiff_t operator-(const Abreast& other) const { return get<0>(its) - get<0>(other.its); }
};

struct Sink {
  template <class T>
  void operator=(const T&) const {}
};

}  // namespace detail

template <class T>
struct counting_iterator : detail::Adaptor<counting_iterator<T>, T, T, T, detail::Space::Any> {
  explicit counting_iterator(T first = T()) : counting_iterator::Adaptor(first) {}
  T operator*() const { return this->base(); }
};

template <class T>
struct constant_iterator : detail::Adaptor<constant_iterator<T>, ptrdiff_t, T, T, detail::Space::Any> {
  T value;
  explicit constant_iterator(T v = T(), ptrdiff_t index = 0) : constant_iterator::Adaptor(index), value(v) {}
  T operator*() const { return value; }
};

template <class = void>
struct discard_iterator
    : detail::Adaptor<discard_iterator<>, ptrdiff_t, detail::Sink, detail::Sink, detail::Space::Any> {
  explicit discard_iterator(ptrdiff_t index = 0) : discard_iterator::Adaptor(index) {}
  detail::Sink operator*() const { return {}; }
};

template <class F, class It, class V = typename detail::ResultOf<F, detail::Value<It>&>::type>
struct transform_iterator : detail::Adaptor<transform_iterator<F, It, V>, It, V, V, detail::kSpaceOf<It>> {
  mutable F f;
  transform_iterator(It it, F function = F()) : transform_iterator::Adaptor(it), f(function) {}
  V operator*() const {
    detail::Value<It> value = *this->base();
    return f(value);
  }
  auto raw() const {
    return transform_iterator<F, decltype(detail::raw(this->base())), V>(detail::raw(this->base()), f);
  }
};

template <class Elements, class Indices>
struct permutation_iterator : detail::Adaptor<permutation_iterator<Elements, Indices>, Indices, detail::Value<Elements>,
                                              detail::Reference<Elements>, detail::kSpaceOf<Elements, Indices>> {
  Elements elements;
  permutation_iterator(Elements from, Indices indices) : permutation_iterator::Adaptor(indices), elements(from) {}
  detail::Reference<Elements> operator*() const { return elements[*this->base()]; }
  auto raw() const { return thrust::permutation_iterator(detail::raw(elements), detail::raw(this->base())); }
};

template <class It>
struct reverse_iterator : detail::Adaptor<reverse_iterator<It>, detail::Backwards<It>, detail::Value<It>,
                                          detail::Reference<It>, detail::kSpaceOf<It>> {
  explicit reverse_iterator(It end) : reverse_iterator::Adaptor({end}) {}
  It base() const { return reverse_iterator::Adaptor::base().it; }
  detail::Reference<It> operator*() const { return *(base() - 1); }
  auto raw() const { return reverse_iterator<decltype(detail::raw(base()))>(detail::raw(base())); }
};

template <class Tuple>
struct zip_iterator;

template <class... It>
zip_iterator<tuple<It...>> make_zip_iterator(tuple<It...> its) {
  return {its};
}

template <class... It>
zip_iterator<tuple<It...>> make_zip_iterator(It... its) {
  return {{its...}};
}

template <class... It>
struct zip_iterator<tuple<It...>>
    : detail::Adaptor<zip_iterator<tuple<It...>>, detail::Abreast<It...>, tuple<detail::Value<It>...>,
                      tuple<detail::Reference<It>...>, detail::kSpaceOf<It...>> {
  zip_iterator(tuple<It...> its = {}) : zip_iterator::Adaptor({its}) {}
  const tuple<It...>& get_iterator_tuple() const { return this->base().its; }
  tuple<detail::Reference<It>...> operator*() const {
    return this->base().apply([](const It&... its) { return tuple<detail::Reference<It>...>(*its...); });
  }
  auto raw() const {
    return this->base().apply([](const It&... its) { return thrust::make_zip_iterator(detail::raw(its)...); });
  }
};

// clang-format off
template <class T> auto make_counting_iterator(T first) { return counting_iterator<T>(first); }
template <class T> auto make_constant_iterator(T v, ptrdiff_t i = 0) { return constant_iterator<T>(v, i); }
inline auto make_discard_iterator(ptrdiff_t index = 0) { return discard_iterator<>(index); }
template <class It, class F> auto make_transform_iterator(It it, F f) { return transform_iterator<F, It>(it, f); }
template <class E, class I> auto make_permutation_iterator(E e, I i) { return permutation_iterator<E, I>(e, i); }
template <class It> auto make_reverse_iterator(It end) { return reverse_iterator<It>(end); }
// clang-format on

}  // namespace thrust
