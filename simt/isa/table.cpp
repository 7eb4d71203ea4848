#include "simt/isa/table.h"

#include <algorithm>
#include <stdexcept>

#include "simt/base/text.h"
#include "simt/isa/stems.h"

namespace warpglass::simt::isa {
namespace {

constexpr auto kRoundingNames = std::to_array<std::string_view>({"rn", "rz", "rm", "rp"});

bool take_modifier(std::string_view word, Modifiers& modifiers) {
  if (const auto* name = std::ranges::find(kRoundingNames, word); name != kRoundingNames.end()) {
    modifiers.rounding = static_cast<Rounding>(name - kRoundingNames.begin());
  } else if (word == "ftz") {
    modifiers.flush_to_zero = true;
  } else if (word == "sat") {
    modifiers.saturate = true;
  } else {
    return false;
  }
  return true;
}

bool obeys(const Form& row, Modifiers modifiers) {
  // No handler flushes double precision.
  const auto is_affected = [&](Type type) { return is_float(type) && !(modifiers.flush_to_zero && type == Type::F64); };
  return row.modified != nullptr &&
         (std::ranges::any_of(row.results, is_affected) || std::ranges::any_of(row.sources, is_affected));
}

std::string_view stem_of(std::string_view name) {
  std::size_t dot = name.find('.');
  while (dot != std::string_view::npos) {
    const std::size_t next = name.find('.', dot + 1);
    if (parse_type(name.substr(0, next).substr(dot + 1))) break;
    dot = next;
  }
  return name.substr(0, dot);
}

void classify(Form& row) {
  const std::string_view stem = stem_of(row.name);
  const auto* known = std::ranges::find_if(
      kStems, [&](const Stem& one) { return one.name.ends_with('.') ? stem.starts_with(one.name) : stem == one.name; });
  if (known == kStems.end()) return;
  row.op = known->op;
  row.variant = known->variant;
}

}  // namespace

Spellings::Spellings(std::string_view stem, std::string_view type_letters, std::size_t bytes) {
  for (const char letter : type_letters) names.push_back(std::string(stem) + '.' + letter + std::to_string(8 * bytes));
}

std::string spell(std::string_view stem, std::initializer_list<Type> types) {
  std::string name(stem);
  for (const Type type : types) (name += '.') += to_string(type);
  return name;
}

Form& Table::add_row(const Spellings& spellings, Form row) {
  row.name = spellings.names.front();
  classify(row);
  Form& added = rows_.emplace_back(std::move(row));
  for (const std::string& name : spellings.names) {
    if (!by_spelling_.emplace(name, &added).second) throw std::logic_error("two rows are spelled " + name);
  }
  return added;
}

Form& Table::add_function(const Spellings& spellings, Cost cost, Type result, std::initializer_list<Type> sources,
                          Handler handler, void (*function)(), WordsCall on_words) {
  return add_row(spellings, {.results = {result},
                             .sources = sources,
                             .cost = cost,
                             .handlers = at_every_width(handler),
                             .modified = handler,
                             .function = function,
                             .on_words = on_words});
}

const Form* Table::find(std::string_view spelling) const {
  const auto found = by_spelling_.find(std::string(spelling));
  return found == by_spelling_.end() ? nullptr : found->second;
}

const Table& table() {
  static const Table kTable = [] {
    Table rows;
    for (const auto add : {add_integer_rows, add_bit_rows, add_float_rows, add_comparison_rows, add_conversion_rows,
                           add_warp_rows, add_atomic_rows, add_effect_rows, add_math_rows, add_carry_rows,
                           add_packed_rows, add_half_rows, add_matrix_rows}) {
      add(rows);
    }
    return rows;
  }();
  return kTable;
}

std::optional<Opcode> find_opcode(std::string_view spelling) {
  if (const Form* row = table().find(spelling)) return Opcode{.form = row};
  Opcode opcode;
  std::string bare;
  for (const std::string_view word : split(spelling, '.')) {
    if (!take_modifier(word, opcode.modifiers)) bare.append(bare.empty() ? "" : ".").append(word);
  }
  opcode.form = table().find(bare);
  if (opcode.form == nullptr || !obeys(*opcode.form, opcode.modifiers)) return std::nullopt;
  return opcode;
}

const Form& form(std::string_view name) {
  const Form* row = table().find(name);
  if (row == nullptr) throw std::logic_error("no row is spelled " + std::string(name));
  return *row;
}

std::string to_string(const Opcode& opcode) {
  std::string text = opcode.form->name;
  if (opcode.modifiers.rounding != Rounding::Nearest) {
    (text += '.') += kRoundingNames[static_cast<std::size_t>(opcode.modifiers.rounding)];
  }
  if (opcode.modifiers.flush_to_zero) text += ".ftz";
  if (opcode.modifiers.saturate) text += ".sat";
  return text;
}

}  // namespace warpglass::simt::isa
