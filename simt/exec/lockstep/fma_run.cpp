#include "simt/exec/lockstep/fma_run.h"

#include <algorithm>

#include "simt/isa/per_lane.h"

#ifdef __x86_64__
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

namespace warpglass::simt::exec {
namespace {

using Operands = std::span<const std::array<std::uint32_t, 4>>;
/// Returns whether any result is a NaN.
using MultiplyAdd = bool (*)(std::byte* words, Operands all);

#ifdef __x86_64__
[[gnu::target(WARPGLASS_AVX2)]] bool multiply_add(std::byte* words, Operands all) {
  __m256 nans = _mm256_setzero_ps();
  for (const auto& [result, a, b, c] : all) {
    const auto at = [&](std::uint32_t offset) { return reinterpret_cast<__m256*>(words + offset); };
    __m256 sums[4];
    for (int part = 0; part < 4; ++part) sums[part] = _mm256_fmadd_ps(at(a)[part], at(b)[part], at(c)[part]);
    __m256* const to = at(result);
    for (int part = 0; part < 4; ++part) to[part] = sums[part];
    nans = _mm256_or_ps(nans, _mm256_or_ps(_mm256_cmp_ps(sums[0], sums[1], _CMP_UNORD_Q),
                                           _mm256_cmp_ps(sums[2], sums[3], _CMP_UNORD_Q)));
  }
  return _mm256_movemask_ps(nans) != 0;
}

[[gnu::target(WARPGLASS_AVX512)]] bool multiply_add_wide(std::byte* words, Operands all) {
  __mmask16 numbers = 0xFFFF;
  for (const auto& [result, a, b, c] : all) {
    const auto at = [&](std::uint32_t offset) { return reinterpret_cast<__m512*>(words + offset); };
    const __m512 low = _mm512_fmadd_ps(at(a)[0], at(b)[0], at(c)[0]);
    const __m512 high = _mm512_fmadd_ps(at(a)[1], at(b)[1], at(c)[1]);
    at(result)[0] = low;
    at(result)[1] = high;
    numbers &= _mm512_cmp_ps_mask(low, high, _CMP_ORD_Q);
  }
  return numbers != 0xFFFF;
}

/// Null if the host has no instruction for it.
MultiplyAdd hosts_multiply_add() {
  const isa::Simd simd = isa::detail::latest_choice;
  return simd == isa::Simd::Avx512 ? multiply_add_wide : simd == isa::Simd::Avx2 ? multiply_add : nullptr;
}
#elif defined(__aarch64__)
bool multiply_add(std::byte* words, Operands all) {
  float32x4_t greatest = vdupq_n_f32(0);  // NEON's maximum is a NaN if either operand is.
  for (const auto& [result, a, b, c] : all) {
    const auto at = [&](std::uint32_t offset) { return reinterpret_cast<float32x4_t*>(words + offset); };
    float32x4_t sums[8];
    for (int part = 0; part < 8; ++part) sums[part] = vfmaq_f32(at(c)[part], at(a)[part], at(b)[part]);
    float32x4_t* const to = at(result);
    for (int part = 0; part < 8; ++part) to[part] = sums[part];
    for (int part = 1; part < 8; ++part) sums[0] = vmaxq_f32(sums[0], sums[part]);
    greatest = vmaxq_f32(greatest, sums[0]);
  }
  return std::isnan(vmaxvq_f32(greatest));
}

MultiplyAdd hosts_multiply_add() { return multiply_add; }
#else
MultiplyAdd hosts_multiply_add() { return nullptr; }
#endif

}  // namespace

std::size_t FmaRun::length_at(std::span<const Step> steps) {
  const auto fits = [&](const Step& step) {
    return step.form->is(isa::Operator::MultiplyAdd, Type::F32) && step.spans_warps && step.has_value &&
           step.guard == 0 && step.plain_end == steps[0].plain_end &&
           std::ranges::min(std::span(step.operands).first(step.operand_count)) >= 0;
  };
  if (hosts_multiply_add() == nullptr) return 0;
  return std::ranges::find_if_not(steps, fits) - steps.begin();
}

FmaRun::FmaRun(std::span<const Step> steps) {
  const auto has = [](const std::vector<isa::Slot>& slots, isa::Slot slot) {
    return std::ranges::count(slots, slot) != 0;
  };
  for (const Step& step : steps) {
    auto& offsets = operands_.emplace_back();
    for (std::size_t index = offsets.size(); index-- > 0;) {
      const isa::Slot slot = step.operands[index];
      offsets[index] = slot * sizeof(isa::Lanes);
      if (!has(results, slot) && (index == 0 || !has(inputs, slot))) (index == 0 ? results : inputs).push_back(slot);
    }
  }
}

void FmaRun::run(const isa::Registers& registers) const {
  const MultiplyAdd compute = hosts_multiply_add();
  for (std::size_t warp = 0; warp < registers.warps; ++warp) {
    isa::Lanes* const words = registers.words + warp * registers.word_stride;
    if (!compute(reinterpret_cast<std::byte*>(words), operands_)) continue;
    // As the row does, every NaN becomes the one that the GPU gives.
    for (const isa::Slot slot : results) {
      for (std::uint32_t& word : words[slot]) word = isa::to_bits(isa::from_bits<float>(word));
    }
  }
}

}  // namespace warpglass::simt::exec
