#include "tools/debug/value_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cctype>

#include "simt/base/error.h"
#include "tools/debug/expression.h"

namespace warpglass::debug {
namespace {

using simt::kWarpSize;
using simt::LaneMask;
using Sort = DataType::Kind;
using LaneTexts = std::array<std::string, kWarpSize>;

constexpr std::size_t kMostElements = 1100;  // A padded tile of 32 rows fits.
constexpr std::size_t kLeastRepeats = 10;
constexpr std::size_t kColumns = 100;

std::string character_text(std::int64_t code) {
  const bool printable = code >= ' ' && code <= '~';
  return printable ? fmt::format("{} '{}'", code, static_cast<char>(code)) : std::to_string(code);
}

std::string scalar_text(const Thread& thread, const Value& value, Format format) {
  const DataType& type = *value.type;
  const Value raw{.type = &integer_type(format == 'd', type.bytes), .bytes = thread.bytes_of(value)};
  const std::uint64_t bits = integer_of(thread, raw);
  const auto whole = static_cast<std::int64_t>(integer_of(thread, value));
  if (format == 'x' || (format == 0 && type.kind == Sort::Pointer)) return fmt::format("{:#x}", bits);
  if (format == 'o') return fmt::format("{:#o}", bits);
  if (format == 't') return fmt::format("{:b}", bits);
  if (format == 'u') return std::to_string(bits);
  if (format == 'd') return std::to_string(type.kind == Sort::Float ? whole : static_cast<std::int64_t>(bits));
  if (format == 'f' && type.kind != Sort::Float && type.bytes >= sizeof(float)) {
    return scalar_text(thread, {&builtin_type(type.bytes == sizeof(float) ? "float" : "double"), {}, raw.bytes}, 0);
  }
  if (format == 'c' || type.name == "char") return character_text(whole);
  if (type.kind == Sort::Float) {
    const double real = real_of(thread, value);
    return type.bytes == sizeof(double) ? fmt::format("{}", real) : fmt::format("{}", static_cast<float>(real));
  }
  if (type.kind == Sort::Bool && bits <= 1) return bits == 1 ? "true" : "false";
  if (const auto named = type.enumerators.find(whole); named != type.enumerators.end()) return named->second;
  return type.kind == Sort::Signed ? std::to_string(whole) : std::to_string(bits);
}

struct ValueWriter {
  const Thread& thread;
  Format format = 0;
  std::size_t elements_left = kMostElements;

  std::string text(const Value& value, std::string_view between_rows = ", ") {
    switch (value.type->kind) {
      case Sort::Void: return "void";
      case Sort::Reference: return fmt::format("@{:#x}", *referent(thread, value).address);
      case Sort::Array: return array(loaded(value), value.type->target->is_scalar() ? ", " : between_rows);
      case Sort::Record: return record(loaded(value));
      default: elements_left -= std::min<std::size_t>(elements_left, 1); return scalar_text(thread, value, format);
    }
  }

  [[nodiscard]] Value loaded(const Value& value) const { return {.type = value.type, .bytes = thread.bytes_of(value)}; }

  std::string array(const Value& value, std::string_view separator) {
    const auto element = [&](std::uint64_t index) {
      return part_of(value, *value.type->target, index * value.type->target->bytes);
    };
    const std::uint64_t count = value.type->count();
    std::vector<std::string> parts;
    std::uint64_t index = 0;
    for (; index < count && elements_left > 0; ++index) {
      const Value first = element(index);
      parts.push_back(text(first));
      std::uint64_t end = index + 1;
      while (end < count && element(end).bytes == first.bytes) ++end;
      if (end - index < kLeastRepeats) continue;
      parts.back() += fmt::format(" <repeats {} times>", end - index);
      index = end - 1;
    }
    if (index < count) parts.push_back(fmt::format("<{} more>", count - index));
    return fmt::format("{{{}}}", fmt::join(parts, separator));
  }

  std::string record(const Value& value) {
    std::vector<std::string> parts;
    parts.reserve(value.type->members.size());
    for (const DataType::Member& member : value.type->members) {
      parts.push_back((member.name.empty() ? "" : member.name + " = ") + text(member_value(thread, value, member)));
    }
    return fmt::format("{{{}}}", fmt::join(parts, ", "));
  }
};

/// Eight elements to a row, after the index of the first. Rows that repeat the one before are left out.
std::string indexed_rows(const Thread& thread, const Value& array, Format format) {
  constexpr std::size_t kAcross = 8;
  const Value whole{.type = array.type, .bytes = thread.bytes_of(array)};
  const DataType& element = *array.type->target;
  const std::size_t row_bytes = kAcross * element.bytes;
  std::map<std::uint64_t, std::vector<std::string>> rows;
  std::size_t width = 0;
  std::uint64_t first = 0;
  for (; first < array.type->count() && rows.size() * kAcross < kMostElements; first += kAcross) {
    const auto* start = &whole.bytes[first * element.bytes];
    const bool is_inner = first != 0 && first + kAcross < array.type->count();
    if (is_inner && std::equal(start, start + row_bytes, start - row_bytes)) continue;
    for (std::uint64_t index = first; index < std::min(first + kAcross, array.type->count()); ++index) {
      rows[first].push_back(scalar_text(thread, part_of(whole, element, index * element.bytes), format));
      width = std::max(width, rows[first].back().size() + 2);
    }
  }
  std::string text;
  for (const auto& [index, cells] : rows) {
    if (index != 0 && !rows.contains(index - kAcross)) text += "\n  likewise";
    text += fmt::format("\n  {:<8}", fmt::format("[{}]", index));
    for (const std::string& cell : cells) text += fmt::format("{:>{}}", cell, width);
  }
  return first < array.type->count() ? text + fmt::format("\n  and {} more", array.type->count() - first) : text;
}

/// With room to itself, a pointer says where it points and a matrix has a line for each row.
std::string spacious_text(const Thread& thread, const Value& value, Format format) {
  std::string text = ValueWriter{thread, format}.text(value, ",\n   ");
  if (text.find('\n') != std::string::npos) return "\n  " + text;
  const bool is_vector = value.type->kind == Sort::Array && value.type->target->is_scalar();
  if (is_vector && text.size() > kColumns * 2 / 3) return indexed_rows(thread, value, format);
  if (value.type->kind != Sort::Pointer || format != 0) return text;
  const std::uint64_t address = integer_of(thread, value);
  return fmt::format("({}) {}{}", value.type->name, text, address == 0 ? "" : ", " + thread.describe(address));
}

/// Eight lanes to a row if they fit, else four, else a row for each run of equal lanes.
std::string lane_table(const LaneTexts& texts, LaneMask lanes) {
  constexpr std::size_t kLabelColumns = 14;
  const std::size_t width = std::ranges::max(texts, {}, &std::string::size).size() + 2;
  const unsigned across = kLabelColumns + 8 * width <= kColumns ? 8 : kLabelColumns + 4 * width <= kColumns ? 4 : 1;
  std::string table;
  for (unsigned first = 0, end = 0; first < kWarpSize; first = end) {
    end = first + across;
    while (across == 1 && end < kWarpSize && texts[end] == texts[first]) ++end;
    const LaneMask row = simt::kAllLanes >> (kWarpSize - (end - first)) << first;
    if ((row & lanes) == 0) continue;
    table += fmt::format("\n  {:<12}", (end - first == kWarpSize ? "lanes 0-31" : lanes_text(row)) + ":");
    if (across == 1) table += "  " + texts[first];
    for (unsigned lane = first; across > 1 && lane < end; ++lane) {
      table += fmt::format("{:>{}}", texts[lane].empty() ? "-" : texts[lane], width);
    }
  }
  return table;
}

/// Such as threadIdx or a float4, which read best a member at a time.
bool is_small_struct(const DataType& type) {
  const auto is_plain = [](const DataType::Member& member) { return member.type->is_scalar(); };
  return type.kind == Sort::Record && type.members.size() <= 4 && std::ranges::all_of(type.members, is_plain);
}

std::string lane_list(const LaneTexts& texts, LaneMask lanes, std::size_t room) {
  const std::string& last = texts[std::bit_width(lanes) - 1];
  std::string list;
  for (; std::popcount(lanes) > 1; lanes &= lanes - 1) {
    const std::string& next = texts[std::countr_zero(lanes)];
    if (!list.empty() && list.size() + next.size() + last.size() > room) return list + "... " + last;
    list += next + " ";
  }
  return list + last;
}

}  // namespace

std::string value_text(const Thread& thread, const Value& value, Format format) {
  return ValueWriter{thread, format}.text(value);
}

std::string lanes_text(LaneMask lanes) {
  if (lanes == simt::kAllLanes) return "all 32 lanes";
  std::vector<std::string> runs;
  for (std::uint64_t rest = lanes; rest != 0;) {
    const int first = std::countr_zero(rest);
    const int count = std::countr_one(rest >> first);
    runs.push_back(count == 1 ? std::to_string(first) : fmt::format("{}-{}", first, first + count - 1));
    rest = rest >> (first + count) << (first + count);
  }
  return fmt::format("lane{} {}", std::popcount(lanes) == 1 ? "" : "s", fmt::join(runs, ","));
}

std::string across_lanes(const Thread& thread, std::string_view name,
                         const std::function<Value(const Thread&)>& value_of, Room room, Format format) {
  const LaneMask lanes = lanes_with(thread.warp, thread.lane);
  LaneTexts texts;
  LaneMask failed = 0;
  std::string cause;
  simt::isa::for_each_lane(lanes, [&](unsigned lane) {
    try {
      Thread each = thread;
      each.lane = lane;
      texts[lane] = value_text(each, value_of(each), format);
    } catch (const Error& error) {
      if (failed == 0) cause = error.what();
      failed |= 1U << lane;
      texts[lane] = "?";
    }
  });
  if (failed == lanes) throw Error(ErrorKind::Input, cause);

  if (std::ranges::count(texts, texts[thread.lane]) == std::popcount(lanes)) {
    if (room == Room::Line) return fmt::format("{} = {}", name, texts[thread.lane]);
    const Value value = value_of(thread);
    const std::string text = spacious_text(thread, value, format);
    if (text.starts_with('\n')) return fmt::format("{} ={}", name, text);
    return fmt::format("{} = {}{}", name, text, value.type->kind == Sort::Array ? "" : "  [" + lanes_text(lanes) + "]");
  }
  if (room == Room::Table && failed == 0 && is_small_struct(*value_of(thread).type)) {
    std::vector<std::string> tables;
    for (const DataType::Member& member : value_of(thread).type->members) {
      const auto member_of = [&](const Thread& each) { return member_value(each, value_of(each), member); };
      tables.push_back(across_lanes(thread, fmt::format("{}.{}", name, member.name), member_of, room, format));
    }
    return fmt::format("{}", fmt::join(tables, "\n"));
  }
  if (room == Room::Line) return fmt::format("{} = by lane: {}", name, lane_list(texts, lanes, kColumns * 2 / 3));
  const std::string note = failed == 0 ? "" : fmt::format("\n  ? in lane {}: {}", std::countr_zero(failed), cause);
  return fmt::format("{} ={}{}", name, lane_table(texts, lanes), note);
}

}  // namespace warpglass::debug
