// .ftz and .sat seldom change a value, so they are applied around a row's vector handler.
#include <algorithm>

#include "simt/isa/per_lane.h"

namespace warpglass::simt::isa {
namespace {

/// Whether a lane is subnormal, or the least normal number, which may have been rounded up from a subnormal one.
bool may_need_flushing(const Lanes& words) {
  u32 found = 0;
  for (const u32 word : words) found |= (word & ~kSignBit) - 1 < kLeastNormalBits ? 1 : 0;
  return found != 0;
}

struct Flushing {
  template <Simd kSimd>
  static void run(const Operation& operation, Registers& registers, LaneMask lanes) {
    const Form& form = *operation.form;
    const Slot* source = &operation.operands[1];
    for (const Type type : form.sources) {
      if (type == Type::F32 && may_need_flushing(registers.word(*source)))
        return form.modified(operation, registers, lanes);
      source += words_of(type);
    }
    if (form.results[0] != Type::F32) return form.handlers[kSimd](operation, registers, lanes);
    Lanes& result = registers.words[operation.operands[0]];
    const Lanes before = result;  // It may also be a source.
    form.handlers[kSimd](operation, registers, lanes);
    if (may_need_flushing(result)) {
      result = before;
      return form.modified(operation, registers, lanes);
    }
    if (!operation.modifiers.saturate) return;
    for_each_lane(lanes, [&](unsigned lane) {
      result[lane] = to_bits(saturated(from_bits<float>(result[lane]), operation.modifiers));
    });
  }
};

/// A row with one result, whose floating-point operands are all in single precision.
bool is_single_precision(const Form& form) {
  const auto fits = [](Type type) {
    return type == Type::F32 || type == Type::Pred || type == Type::S32 || type == Type::U32;
  };
  return form.results.size() == 1 && fits(form.results[0]) && std::ranges::all_of(form.sources, fits);
}

}  // namespace

Handler handler_of(const Operation& operation, Simd simd) {
  const Form& form = *operation.form;
  if (operation.modifiers == Modifiers{}) return form.handlers[simd];
  const bool has_vectors = form.handlers[simd] != form.modified;
  if (!has_vectors || operation.modifiers.rounding != Rounding::Nearest || !is_single_precision(form))
    return form.modified;
  return vectorised<Flushing>()[simd];
}

}  // namespace warpglass::simt::isa
