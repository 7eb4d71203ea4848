#include "simt/instruments/recording/arrays.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <functional>
#include <map>
#include <numeric>

#include "simt/base/text.h"
#include "simt/instruments/declarations.h"
#include "simt/instruments/report/detail_code.h"

namespace warpglass::simt::recording {
namespace {

/// A vector, such as float4, gives the type of its members.
Type type_named(std::string_view name) {
  using enum Type;
  // clang-format off
  static const std::map<std::string_view, Type> kTypes{
      {"float", F32}, {"double", F64}, {"half", F16}, {"__half", F16}, {"nv_bfloat16", Bf16}, {"__nv_bfloat16", Bf16},
      {"bool", U8}, {"char", S8}, {"signed char", S8}, {"int8_t", S8}, {"unsigned char", U8}, {"uchar", U8},
      {"uint8_t", U8}, {"short", S16}, {"int16_t", S16}, {"unsigned short", U16}, {"ushort", U16}, {"uint16_t", U16},
      {"int", S32}, {"int32_t", S32}, {"unsigned", U32}, {"unsigned int", U32}, {"uint", U32}, {"uint32_t", U32},
      {"long", S64}, {"long long", S64}, {"int64_t", S64}, {"unsigned long", U64}, {"unsigned long long", U64},
      {"uint64_t", U64}, {"size_t", U64}};
  // clang-format on
  if (name.ends_with('2') || name.ends_with('3') || name.ends_with('4')) name.remove_suffix(1);
  return kTypes.contains(name) ? kTypes.at(name) : None;
}

Type type_of(NpyType type) {
  using enum NpyType::Kind;
  if (type.kind == Complex) return type.bytes == 8 ? Type::F32 : Type::F64;
  const char letter = type.kind == Float ? 'f' : type.kind == Signed ? 's' : 'u';
  return parse_type(fmt::format("{}{}", letter, 8 * type.bytes)).value_or(Type::None);
}

/// What a register holds, as the instruction that computes it or computes with it sees it.
struct Use {
  Type type = Type::None;
  Pc copy = kNoPc;  ///< In place of that, the other half of a plain copy: the store of what was loaded, or the load.
};

Use use_by(const Op& op, Pc pc, unsigned operand) {
  const bool is_address = operand == op.result_count || operand == op.result_count + 1U;
  if (op.accesses_memory() && op.effect != isa::Effect::Atomic) return {.copy = is_address ? kNoPc : pc};
  const std::vector<Type>& types = operand < op.result_count ? op.form->results : op.form->sources;
  if (types.empty() || op.form->is_any({isa::Operator::Move, isa::Operator::Select})) return {};
  const Type type = types.back() == Type::F16x2 ? Type::F16 : types.back() == Type::Bf16x2 ? Type::Bf16 : types.back();
  if (is_float(type)) return {type == Type::Tf32 ? Type::F32 : type};
  // One row serves both signs.
  return {type == Type::U32 || type == Type::S32   ? Type::S32
          : type == Type::U64 || type == Type::S64 ? Type::S64
                                                   : Type::None};
}

/// Looks at the next op that reads what a load gave, or the last that wrote what a store or an atomic takes.
Use use_of_value(const Program& program, Pc access) {
  constexpr Pc kReach = 256;
  const Op& op = program.ops[access];
  const bool loads = op.effect == isa::Effect::Load;
  if (op.effect == isa::Effect::Atomic) return use_by(op, access, op.result_count);
  const isa::Slot slot = loads ? op.operands[0] : op.source(2);
  for (Pc distance = 1; distance < kReach; ++distance) {
    const Pc pc = loads ? access + distance : access - distance;
    if (pc >= program.ops.size()) break;
    const Op& other = program.ops[pc];
    for (unsigned operand = 0; operand < other.operand_count; ++operand) {
      if (other.operands[operand] == slot && !other.is_predicate(operand) && (operand >= other.result_count) == loads)
        return use_by(other, pc, operand);
    }
  }
  return {};
}

void infer_types(std::vector<Array>& arrays, const BlockLog& log, const Program& program) {
  std::map<Pc, std::size_t> regions;
  for (const Event& event : log.events) {
    if (event.is_access()) regions.emplace(event.pc, event.region);
  }
  for (const bool follows_copies : {false, true}) {
    for (const auto& [pc, region] : regions) {
      const Use use = use_of_value(program, pc);
      const Type used = follows_copies && regions.contains(use.copy) ? arrays[regions[use.copy]].type : use.type;
      // Dynamic shared memory is often declared as one type and cast to another.
      const std::vector<std::uint64_t>& shape = arrays[region].shape;
      const bool is_cast = !shape.empty() && shape[0] == 0 && is_float(used) && !is_float(arrays[region].type);
      if (arrays[region].type == Type::None || is_cast) arrays[region].type = used;
    }
  }
}

/// What the kernel's source and mangled name say.
class Declarations {
 public:
  explicit Declarations(const Launch& launch) : launch_(launch) {
    const Program& program = launch.executable.program;
    // Its first op may be one of a function that it calls, in another file.
    const auto exit = std::ranges::find(program.ops, isa::Effect::Exit, &Op::effect);
    const SourceLine& body = program.lines[(exit == program.ops.end() ? program.ops.front() : *exit).line];
    const std::string stem = program.name.substr(0, program.name.find('<'));
    parameters_ = kernel_parameters(text_of(body.file), body.line, stem.substr(stem.rfind(':') + 1));
    if (parameters_.size() != program.parameters.size()) parameters_.assign(program.parameters.size(), {});
    const std::vector<std::string> pointees = mangled_pointees(launch.kernel.function->name);
    for (std::size_t i = 0; pointees.size() == parameters_.size() && i < pointees.size(); ++i)
      parameters_[i].pointee = pointees[i];
  }

  [[nodiscard]] Array shared(const Region& region) const {
    const Program& program = launch_.executable.program;
    const SourceLine& use = program.lines[program.ops[region.first_access].line];
    const Type type = type_named(shared_element_type(text_of(use.file), use.line, region.name));
    // Bytes that are only ever accessed several at a time are mere room for something else.
    return {region.name, size_of(type) == 1 && region.narrowest > 1 ? Type::None : type, region.shape.extents};
  }

  /// It goes by the parameter that points nearest to its start, since that is the name which the kernel has for it.
  [[nodiscard]] Array global(const Region& region) const {
    Array array{region.name.empty() ? fmt::format("{:#x}", region.address) : region.name, Type::None};
    std::uint64_t nearest = region.bytes;
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      const KernelParameter& parameter = launch_.executable.program.parameters[i];
      const auto& [name, pointee] = parameters_[i];
      for (std::size_t within = 0; within + sizeof nearest <= parameter.bytes; within += sizeof nearest) {
        std::uint64_t pointer = 0;
        std::memcpy(&pointer, &launch_.parameters[parameter.offset + within], sizeof pointer);
        if (pointer - region.address.value >= nearest) continue;
        nearest = pointer - region.address.value;
        array.type = type_named(pointee);
        const std::string own = name.empty() ? fmt::format("argument {}", i + 1) : name;
        if (nearest == 0 && parameter.bytes == sizeof pointer) {
          array.name = name.empty() && !region.name.empty() ? region.name : own;
        } else if (region.name.empty()) {
          array.name = parameter.bytes != sizeof pointer ? fmt::format("(pointer at byte {} of {})", within, own)
                                                         : fmt::format("(the allocation around {})", own);
        }
      }
    }
    return array;
  }

 private:
  [[nodiscard]] std::vector<std::string> text_of(const std::string& file) const {
    const std::string text = source_text(*launch_.kernel.module, file);
    const std::vector<std::string_view> lines = split(text, '\n');
    return {lines.begin(), lines.end()};
  }

  const Launch& launch_;

  std::vector<DeclaredParameter> parameters_;
};

/// Elements that are vectors or structs get a dimension of their own.
void fit_to_bytes(Array& array, const Region& region) {
  if (array.type == Type::None || size_of(array.type) > region.narrowest)
    array.type = region.narrowest == 1 ? Type::B8 : region.narrowest == 2 ? Type::B16 : Type::B32;
  const std::uint64_t cells = region.bytes / size_of(array.type);
  std::vector<std::uint64_t>& shape = array.shape;
  if (!shape.empty() && shape[0] == 0 && region.shape.element_bytes != 0) {  // Dynamic shared memory.
    shape[0] =
        region.bytes / std::reduce(shape.begin() + 1, shape.end(), region.shape.element_bytes, std::multiplies());
  }
  const std::uint64_t elements = std::reduce(shape.begin(), shape.end(), std::uint64_t{1}, std::multiplies());
  if (shape.empty() || elements == 0 || cells % elements != 0 || cells < elements) {
    shape = {cells};
  } else if (cells > elements) {
    shape.push_back(cells / elements);
  }
}

}  // namespace

std::vector<Array> arrays_of(const BlockLog& log, const Launch& launch, const ArrayDescriptions& described) {
  const Declarations declarations(launch);
  std::vector<Array> arrays;
  for (const Region& region : log.regions) {
    const bool is_shared = region.space == Space::Shared;
    Array& array = arrays.emplace_back(is_shared ? declarations.shared(region) : declarations.global(region));
    if (const auto found = described.find(region.address); found != described.end())
      array = {array.name, type_of(found->second.type), found->second.shape, found->second.unwritten_word};
  }
  infer_types(arrays, log, launch.executable.program);
  for (std::size_t i = 0; i < arrays.size(); ++i) fit_to_bytes(arrays[i], log.regions[i]);
  return arrays;
}

}  // namespace warpglass::simt::recording
