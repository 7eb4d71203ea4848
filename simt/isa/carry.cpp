// Addition and subtraction with a carry. Lowering keeps the flag in a predicate, the last source and the last result.
// The machine computes a - b as a + ~b + carry, so after a subtraction the flag is set if there was no borrow.
#include "simt/isa/table.h"

namespace warpglass::simt::isa {
namespace {

template <class T, bool kSubtract>
void with_carry(const Operation& operation, Registers& registers, LaneMask lanes) {
  constexpr std::size_t kWords = kSlotsOf<T>;
  const Slot* const results = operation.operands.data();
  const Slot* const sources = results + kWords + 1;
  const Source<T> a(registers, sources);
  const Source<T> b(registers, sources + kWords);
  const Source<bool> carry_in(registers, sources + 2 * kWords);
  Result<T> value;
  Result<bool> carry_out;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    const bool carry = carry_in[lane];
    const T sum = a[lane] + (kSubtract ? ~b[lane] : b[lane]) + carry;
    value.set(lane, sum);
    carry_out.set(lane, carry ? sum <= a[lane] : sum < a[lane]);
  }
  value.commit(registers, results, lanes);
  carry_out.commit(registers, results + kWords, lanes);
}

}  // namespace

void add_carry_rows(Table& table) {
  for_types<u32, u64>([&]<class T>() {
    const auto add = [&](std::string_view stem, Handler handler) {
      table.add_row({stem, "us", sizeof(T)}, {.results = {type_of<T>(), Type::Pred},
                                              .sources = {type_of<T>(), type_of<T>(), Type::Pred},
                                              .cost = {.alu = kSlotsOf<T>},
                                              .handlers = at_every_width(handler)});
    };
    add("addc", with_carry<T, false>);
    add("subc", with_carry<T, true>);
  });
}

}  // namespace warpglass::simt::isa
