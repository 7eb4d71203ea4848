// setp with one result. Lowering builds the forms with a second result or a third source, and `set`, from these.
#include "simt/isa/table.h"

namespace warpglass::simt::isa {
namespace {

template <class T>
constexpr Cost kCompare = std::is_same_v<T, double> ? kFp64 : Cost{.alu = sizeof(T) == 8 ? 2 : 1};

template <class T>
void add_equality(Table& table) {
  table.add({"setp.eq", "sub", sizeof(T)}, kCompare<T>, [](T a, T b) { return a == b; });
  table.add({"setp.ne", "sub", sizeof(T)}, kCompare<T>, [](T a, T b) { return a != b; });
}

template <class T>
void add_ordering(Table& table) {
  const auto spellings = [](const char* name, const char* unsigned_name) {
    return std::is_unsigned_v<T> ? Spellings{typed<T>(name), typed<T>(unsigned_name)} : Spellings(typed<T>(name));
  };
  table.add(spellings("setp.lt", "setp.lo"), kCompare<T>, [](T a, T b) { return a < b; });
  table.add(spellings("setp.le", "setp.ls"), kCompare<T>, [](T a, T b) { return a <= b; });
  table.add(spellings("setp.gt", "setp.hi"), kCompare<T>, [](T a, T b) { return a > b; });
  table.add(spellings("setp.ge", "setp.hs"), kCompare<T>, [](T a, T b) { return a >= b; });
}

// The names that end in u also hold when either side is NaN.
template <class T>
void add_float_comparisons(Table& table) {
  table.add(typed<T>("setp.eq"), kCompare<T>, [](T a, T b) { return a == b; });
  table.add(typed<T>("setp.ne"), kCompare<T>, [](T a, T b) { return std::islessgreater(a, b); });
  table.add(typed<T>("setp.equ"), kCompare<T>, [](T a, T b) { return !std::islessgreater(a, b); });
  table.add(typed<T>("setp.neu"), kCompare<T>, [](T a, T b) { return a != b; });
  table.add(typed<T>("setp.ltu"), kCompare<T>, [](T a, T b) { return !(a >= b); });
  table.add(typed<T>("setp.leu"), kCompare<T>, [](T a, T b) { return !(a > b); });
  table.add(typed<T>("setp.gtu"), kCompare<T>, [](T a, T b) { return !(a <= b); });
  table.add(typed<T>("setp.geu"), kCompare<T>, [](T a, T b) { return !(a < b); });
  table.add(typed<T>("setp.num"), kCompare<T>, [](T a, T b) { return !std::isunordered(a, b); });
  table.add(typed<T>("setp.nan"), kCompare<T>, [](T a, T b) { return std::isunordered(a, b); });
}

}  // namespace

void add_comparison_rows(Table& table) {
  for_types<u16, u32, u64>([&]<class T>() { add_equality<T>(table); });
  for_types<u16, u32, u64, s16, s32, s64, float, double>([&]<class T>() { add_ordering<T>(table); });
  for_types<float, double>([&]<class T>() { add_float_comparisons<T>(table); });
}

}  // namespace warpglass::simt::isa
