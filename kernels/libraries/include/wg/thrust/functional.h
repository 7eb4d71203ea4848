// Function objects, and the placeholders that build them from expressions such as `2 * _1 + _2`.
#pragma once

namespace thrust {

template <class Argument, class Result>
struct unary_function {
  using argument_type = Argument;
  using result_type = Result;
};

template <class First, class Second, class Result>
struct binary_function {
  using first_argument_type = First;
  using second_argument_type = Second;
  using result_type = Result;
};

// clang-format off
#define __WG_UNARY(name, Result, expression)                                                      \
  template <class T = void> struct name : unary_function<T, Result> {                             \
    Result operator()(const T& a) const { return expression; }                                    \
  };                                                                                              \
  template <> struct name<void> {                                                                 \
    template <class A> auto operator()(const A& a) const { return expression; }                   \
  };
#define __WG_BINARY(name, Result, expression)                                                     \
  template <class T = void> struct name : binary_function<T, T, Result> {                         \
    Result operator()(const T& a, const T& b) const { return expression; }                        \
  };                                                                                              \
  template <> struct name<void> {                                                                 \
    template <class A, class B> auto operator()(const A& a, const B& b) const { return expression; } \
  };
#define __WG_OPERATORS(X)                                                                         \
  X(plus, T, +) X(minus, T, -) X(multiplies, T, *) X(divides, T, /) X(modulus, T, %)              \
  X(bit_and, T, &) X(bit_or, T, |) X(bit_xor, T, ^) X(logical_and, bool, &&) X(logical_or, bool, ||) \
  X(equal_to, bool, ==) X(not_equal_to, bool, !=) X(less, bool, <) X(greater, bool, >)            \
  X(less_equal, bool, <=) X(greater_equal, bool, >=)
#define __WG_OPERATOR(name, Result, op) __WG_BINARY(name, Result, a op b)

__WG_OPERATORS(__WG_OPERATOR)
__WG_BINARY(maximum, T, a < b ? b : a)
__WG_BINARY(minimum, T, b < a ? b : a)
__WG_UNARY(identity, T, a)
__WG_UNARY(negate, T, -a)
__WG_UNARY(square, T, a * a)
__WG_UNARY(logical_not, bool, !a)

// In parentheses, in case the program has macros of these names.
template <class T> T (min)(const T& a, const T& b) { return b < a ? b : a; }
template <class T> T (max)(const T& a, const T& b) { return a < b ? b : a; }
// clang-format on

template <class Predicate>
struct negated {
  mutable Predicate predicate;
  template <class... T>
  bool operator()(const T&... values) const {
    return !predicate(values...);
  }
};

template <class Predicate>
negated<Predicate> not_fn(Predicate predicate) {
  return {predicate};
}

namespace placeholders {

template <class F>
struct Expression : F {};

template <size_t I>
struct Argument {
  template <class... A>
  auto operator()(const A&... arguments) const {
    return get<I>(tuple<const A&...>(arguments...));
  }
};

template <class T>
struct Constant {
  T value;
  template <class... A>
  T operator()(const A&...) const {
    return value;
  }
};

template <class Op, class... Operands>
struct Applied {
  tuple<Operands...> operands;
  template <class... A>
  auto operator()(const A&... arguments) const {
    if constexpr (sizeof...(Operands) == 1) {
      return Op()(get<0>(operands)(arguments...));
    } else {
      return Op()(get<0>(operands)(arguments...), get<1>(operands)(arguments...));
    }
  }
};

template <class Op, class... Operands>
Expression<Applied<Op, Operands...>> applied(Operands... operands) {
  return {{{operands...}}};
}

// clang-format off
#define __WG_EXPRESSION(name, Result, op)                                                         \
  template <class A, class B> auto operator op(Expression<A> a, Expression<B> b) { return applied<name<>>(a, b); }   \
  template <class A, class B> auto operator op(Expression<A> a, B b) { return applied<name<>>(a, Constant<B>{b}); }  \
  template <class A, class B> auto operator op(A a, Expression<B> b) { return applied<name<>>(Constant<A>{a}, b); }
__WG_OPERATORS(__WG_EXPRESSION)
template <class A> auto operator-(Expression<A> a) { return applied<negate<>>(a); }
template <class A> auto operator!(Expression<A> a) { return applied<logical_not<>>(a); }
// clang-format on

constexpr Expression<Argument<0>> _1{};
constexpr Expression<Argument<1>> _2{};

}  // namespace placeholders
}  // namespace thrust
