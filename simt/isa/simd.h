// One handler is compiled once for each vector width, and the host's is chosen at run time.
#pragma once

#include <array>
#include <cstdint>

#include "simt/isa/operation.h"

#define WARPGLASS_AVX2 "avx2,fma,bmi,bmi2,popcnt"
#define WARPGLASS_AVX512 WARPGLASS_AVX2 ",avx512f,avx512vl,avx512bw,avx512dq"

namespace warpglass::simt::isa {

enum class Simd : std::uint8_t { Portable, Avx2, Avx512 };

/// The widest that the processor has, or a narrower one that WARPGLASS_SIMD names: portable, avx2 or avx512.
Simd host_simd();

struct Handlers {
  std::array<Handler, 3> by_width{};

  Handler operator[](Simd simd) const { return by_width[static_cast<std::size_t>(simd)]; }
};

constexpr Handlers at_every_width(Handler handler) { return {{handler, handler, handler}}; }

namespace detail {

// Flattening inlines the whole body, which is thereby compiled for the wrapper's target.
template <class Body>
[[gnu::flatten]] void run_portable(const Operation& operation, Registers& registers, LaneMask lanes) {
  Body::template run<Simd::Portable>(operation, registers, lanes);
}

#ifdef __x86_64__
template <class Body>
[[gnu::flatten, gnu::target(WARPGLASS_AVX2)]] void run_avx2(const Operation& operation, Registers& registers,
                                                            LaneMask lanes) {
  Body::template run<Simd::Avx2>(operation, registers, lanes);
}

template <class Body>
[[gnu::flatten, gnu::target(WARPGLASS_AVX512)]] void run_avx512(const Operation& operation, Registers& registers,
                                                                LaneMask lanes) {
  Body::template run<Simd::Avx512>(operation, registers, lanes);
}
#endif

}  // namespace detail

/// `Body` has `template <Simd> static void run(operation, registers, lanes)`.
template <class Body>
constexpr Handlers vectorised() {
#ifdef __x86_64__
  return {{detail::run_portable<Body>, detail::run_avx2<Body>, detail::run_avx512<Body>}};
#else
  return at_every_width(detail::run_portable<Body>);
#endif
}

}  // namespace warpglass::simt::isa
