#include "simt/instruments/check/value_shadow.h"

#include <algorithm>

namespace warpglass::simt::check {

void Undefined::add(const Undefined& other) {
  if (other.lanes == 0) return;
  const LaneMask all = lanes | other.lanes;
  if (lanes == 0 || may_be_padding) *this = other;
  lanes = all;
}

void ValueShadow::assign(const ValueShadow& other, LaneMask lanes) {
  undefined.lanes &= ~lanes;
  undefined.add(other.undefined.in(lanes));

  pointer.lanes &= ~lanes;
  if ((other.pointer.lanes & lanes) == 0) return;
  // Where lanes point into different variables, only the latest is followed.
  const bool agree = pointer.variable == other.pointer.variable && pointer.start == other.pointer.start;
  pointer = {(agree ? pointer.lanes : 0) | (other.pointer.lanes & lanes), other.pointer.variable, other.pointer.start};
}

void MemoryShadow::reset(LaneMask undefined_at_first) {
  words_.clear();
  fresh_.value.undefined = {.lanes = undefined_at_first, .may_be_padding = true};
  fresh_.undefined_bytes.fill(undefined_at_first);
}

ValueShadow MemoryShadow::read(std::uint32_t address, unsigned bytes) const {
  const Word& word = address / kWordBytes < words_.size() ? words_[address / kWordBytes] : fresh_;
  ValueShadow value = word.value;
  for (unsigned byte = address % kWordBytes; byte < std::min(address % kWordBytes + bytes, kWordBytes); ++byte)
    value.undefined.lanes &= word.undefined_bytes[byte];
  return value;
}

void MemoryShadow::write(std::uint32_t address, unsigned bytes, const ValueShadow& value, LaneMask lanes) {
  if (address / kWordBytes >= words_.size()) words_.resize(address / kWordBytes + 1, fresh_);
  Word& word = words_[address / kWordBytes];
  word.value.assign(value, lanes);
  for (unsigned byte = address % kWordBytes; byte < std::min(address % kWordBytes + bytes, kWordBytes); ++byte)
    word.undefined_bytes[byte] = (word.undefined_bytes[byte] & ~lanes) | (value.undefined.lanes & lanes);
  for (const LaneMask undefined : word.undefined_bytes) word.value.undefined.lanes |= undefined;
}

}  // namespace warpglass::simt::check
