// What map, zip and reduce do to single values. The host backends use the same definitions.
#pragma once

#include <cmath>

#include "kernels/portable.h"

// Outside our own namespace, to keep kernel names short: tensor_map_strided<float, op::Relu>.
namespace op {

// clang-format off
template <class T> HOST_DEVICE T normal_cdf(T x) { return T(0.5) * (1 + std::erf(x * T(0.7071067811865476))); }
template <class T> HOST_DEVICE T normal_pdf(T x) { return T(0.3989422804014327) * std::exp(T(-0.5) * x * x); }
/// About 2 normal_cdf(x) - 1.
template <class T> HOST_DEVICE T gelu_gate(T x) { return std::tanh(T(0.7978845608028654) * (x + T(0.044715) * x * x * x)); }

struct Id       { template <class T> HOST_DEVICE static T apply(T x) { return x; } };
struct Neg      { template <class T> HOST_DEVICE static T apply(T x) { return -x; } };
struct Inv      { template <class T> HOST_DEVICE static T apply(T x) { return 1 / x; } };
struct Exp      { template <class T> HOST_DEVICE static T apply(T x) { return std::exp(x); } };
struct Log      { template <class T> HOST_DEVICE static T apply(T x) { return std::log(x); } };
struct Sqrt     { template <class T> HOST_DEVICE static T apply(T x) { return std::sqrt(x); } };
struct Tanh     { template <class T> HOST_DEVICE static T apply(T x) { return std::tanh(x); } };
struct Gelu     { template <class T> HOST_DEVICE static T apply(T x) { return x * normal_cdf(x); } };
struct GeluTanh { template <class T> HOST_DEVICE static T apply(T x) { return T(0.5) * x * (1 + gelu_gate(x)); } };
// Far below 0 the exponential is infinite, and the quotient is a clean 0.
struct Sigmoid  { template <class T> HOST_DEVICE static T apply(T x) { return 1 / (1 + std::exp(-x)); } };
// Written so that a NaN comes through, where fmax would hide it.
struct Relu     { template <class T> HOST_DEVICE static T apply(T x) { return x < 0 ? 0 : x; } };

struct Add { template <class T> HOST_DEVICE static T apply(T a, T b) { return a + b; } };
struct Sub { template <class T> HOST_DEVICE static T apply(T a, T b) { return a - b; } };
struct Mul { template <class T> HOST_DEVICE static T apply(T a, T b) { return a * b; } };
struct Div { template <class T> HOST_DEVICE static T apply(T a, T b) { return a / b; } };
struct Pow { template <class T> HOST_DEVICE static T apply(T a, T b) { return std::pow(a, b); } };
struct Lt  { template <class T> HOST_DEVICE static T apply(T a, T b) { return a < b ? 1 : 0; } };
struct Le  { template <class T> HOST_DEVICE static T apply(T a, T b) { return a <= b ? 1 : 0; } };
struct Eq  { template <class T> HOST_DEVICE static T apply(T a, T b) { return a == b ? 1 : 0; } };
struct Ne  { template <class T> HOST_DEVICE static T apply(T a, T b) { return a != b ? 1 : 0; } };

// Each takes the input x or the output y of a function, and the gradient of that output.
struct ReluBack    { template <class T> HOST_DEVICE static T apply(T x, T dy) { return x > 0 ? dy : 0; } };
struct SigmoidBack { template <class T> HOST_DEVICE static T apply(T y, T dy) { return dy * y * (1 - y); } };
struct TanhBack    { template <class T> HOST_DEVICE static T apply(T y, T dy) { return dy * (1 - y * y); } };
struct GeluBack    { template <class T> HOST_DEVICE static T apply(T x, T dy) { return dy * (normal_cdf(x) + x * normal_pdf(x)); } };
// clang-format on

struct GeluTanhBack {
  template <class T>
  HOST_DEVICE static T apply(T x, T dy) {
    const T gate = gelu_gate(x);
    const T slope = T(0.7978845608028654) * (1 + T(3 * 0.044715) * x * x);
    return dy * T(0.5) * (1 + gate + x * (1 - gate * gate) * slope);
  }
};

// A reduction also has an identity: what a thread holds before it has seen any value.
struct Sum : Add {
  static constexpr float kIdentity = 0;
};

struct Max {
  static constexpr float kIdentity = -INFINITY;

  template <class T>
  HOST_DEVICE static T apply(T a, T b) {
    return a > b || std::isnan(a) ? a : b;  // A NaN on either side wins.
  }
};

/// Whether `value` takes the place of `best` in a search for the first maximum. A NaN counts as the largest.
template <class T>
HOST_DEVICE bool beats(T value, T best) {
  return !(value <= best) && !std::isnan(best);
}

/// 32 random bits that depend only on a key and a position, so threads share no state and every backend agrees.
/// The mixing steps are the finaliser of MurmurHash3.
HOST_DEVICE unsigned random_bits(unsigned long long key, unsigned position) {
  unsigned bits = position + static_cast<unsigned>(key);
  bits = (bits ^ (bits >> 16)) * 0x85ebca6bU;
  bits ^= static_cast<unsigned>(key >> 32);
  bits = (bits ^ (bits >> 13)) * 0xc2b2ae35U;
  return bits ^ (bits >> 16);
}

}  // namespace op

// clang-format off
// To add an op, define it above and list it here: X(type, the name that backends know it by).
#define WARPGLASS_MAP_OPS(X) \
  X(Id, "id") X(Neg, "neg") X(Inv, "inv") X(Exp, "exp") X(Log, "log") X(Sqrt, "sqrt") X(Tanh, "tanh") \
  X(Gelu, "gelu") X(GeluTanh, "gelu_tanh") X(Sigmoid, "sigmoid") X(Relu, "relu")

#define WARPGLASS_ZIP_OPS(X) \
  X(Add, "add") X(Sub, "sub") X(Mul, "mul") X(Div, "div") X(Pow, "pow") X(Lt, "lt") X(Le, "le") X(Eq, "eq") \
  X(Ne, "ne") X(ReluBack, "relu_back") X(SigmoidBack, "sigmoid_back") X(TanhBack, "tanh_back") \
  X(GeluBack, "gelu_back") X(GeluTanhBack, "gelu_tanh_back")

#define WARPGLASS_REDUCE_OPS(X) X(Sum, "sum") X(Max, "max")
// clang-format on
