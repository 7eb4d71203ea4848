// How the files of this folder add their rows to the instruction table.
#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "simt/isa/per_lane.h"

namespace warpglass::simt::isa {

/// The ways to write one row, without .rn, .rz, .rm, .rp, .ftz and floating-point .sat.
struct Spellings {
  Spellings(const char* name) : names{name} {}
  Spellings(std::string name) : names{std::move(name)} {}
  Spellings(std::initializer_list<std::string> all) : names(all) {}
  /// ("add", "su", 4) is add.s32 and add.u32.
  Spellings(std::string_view stem, std::string_view type_letters, std::size_t bytes);

  std::vector<std::string> names;
};

std::string spell(std::string_view stem, std::initializer_list<Type> types);

/// typed<float, s32>("cvt") is cvt.f32.s32.
template <class... Ts>
std::string typed(std::string_view stem) {
  return spell(stem, {type_of<Ts>()...});
}

class Table {
 public:
  /// A row that is a function of one lane, run on whole vectors. It must be harmless on an inactive lane's junk.
  template <class Function>
  Form& add(const Spellings& spellings, Cost cost, Function function) {
    Form& row = add_scalar(spellings, cost, function);
    vectorise<Function>(row, +function);
    return row;
  }

  /// Likewise, but run lane by lane: for what is rare, or gains nothing from vectors.
  template <class Function>
  Form& add_scalar(const Spellings& spellings, Cost cost, Function function) {
    return add_pointer(spellings, cost, +function);
  }

  /// A row with handlers of its own, or none.
  Form& add_row(const Spellings& spellings, Form row);

  [[nodiscard]] const Form* find(std::string_view spelling) const;
  [[nodiscard]] const std::deque<Form>& rows() const { return rows_; }

 private:
  template <class R, class... Args>
  Form& add_pointer(const Spellings& spellings, Cost cost, R (*function)(Args...)) {
    return add_function(spellings, cost, type_of<R>(), {type_of<Args>()...}, each_active_lane<R, Args...>,
                        reinterpret_cast<void (*)()>(function), call_on_words<R, Args...>);
  }

  Form& add_function(const Spellings& spellings, Cost cost, Type result, std::initializer_list<Type> sources,
                     Handler handler, void (*function)(), WordsCall on_words);

  // 16-bit arithmetic is too rare to pay for a copy of each handler at each width.
  template <class Function, class R, class... Args>
  static void vectorise(Form& row, R (* /*signature*/)(Args...)) {
    using Body = AllLanes<Function, R, Args...>;
    if constexpr (((sizeof(Args) != 2) && ...)) {
      row.handlers = vectorised<Body>();
    } else {
      row.handlers = at_every_width(Body::template run<Simd::Portable>);
    }
    row.handlers.spans_warps = true;
  }

  std::deque<Form> rows_;
  std::unordered_map<std::string, const Form*> by_spelling_;
};

/// The one with all the rows.
const Table& table();

template <class... Ts, class Visit>
void for_types(Visit visit) {
  (visit.template operator()<Ts>(), ...);
}

void add_integer_rows(Table& table);
void add_bit_rows(Table& table);
void add_float_rows(Table& table);
void add_comparison_rows(Table& table);
void add_conversion_rows(Table& table);
void add_warp_rows(Table& table);
void add_atomic_rows(Table& table);
void add_effect_rows(Table& table);
void add_math_rows(Table& table);
void add_carry_rows(Table& table);
void add_packed_rows(Table& table);
void add_half_rows(Table& table);
void add_matrix_rows(Table& table);

}  // namespace warpglass::simt::isa
