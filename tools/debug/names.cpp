// What a name means to a thread: a variable of the source, one of CUDA's, or a register or variable of the PTX.
#include <algorithm>

#include "simt/base/error.h"
#include "simt/base/text.h"
#include "simt/instruments/declarations.h"
#include "simt/ptx/names.h"
#include "tools/debug/thread.h"

namespace warpglass::debug {
namespace {

using Copy = simt::lower::Origins::Copy;

Bytes bytes_of_words(const std::vector<std::uint32_t>& words, std::size_t count) {
  Bytes bytes(count);
  std::ranges::copy(std::as_bytes(std::span(words)).first(std::min(count, std::span(words).size_bytes())),
                    bytes.begin());
  return bytes;
}

Value value_in_slots(const Thread& thread, const DataType& type, const simt::lower::Values& slots) {
  std::vector<std::uint32_t> words;
  for (const simt::lower::Value& word : slots) {
    const auto slot = static_cast<simt::isa::Slot>(word.index);
    words.push_back(word.is_predicate() ? thread.warp.predicate(slot) >> thread.lane & 1
                                        : thread.warp.word(slot)[thread.lane]);
  }
  return {.type = &type, .bytes = bytes_of_words(words, type.bytes)};
}

std::optional<Value> built_in_value(const Thread& thread, std::string_view name) {
  const auto triple = [](simt::Dim3 value) {
    const DataType& type = builtin_type("dim3");
    return Value{.type = &type, .bytes = bytes_of_words({value.x, value.y, value.z}, type.bytes)};
  };
  if (name == "threadIdx" || name == "%tid") return triple(thread.position());
  if (name == "blockIdx" || name == "%ctaid") return triple(thread.warp.block.position);
  if (name == "blockDim" || name == "%ntid") return triple(thread.warp.grid.config.block);
  if (name == "gridDim" || name == "%nctaid") return triple(thread.warp.grid.config.grid);
  if (name == "warpSize") return value_of_bits(builtin_type("int"), simt::kWarpSize);
  if (name == "$lane" || name == "%laneid") return value_of_bits(builtin_type("int"), thread.lane);
  if (name == "$warp") return value_of_bits(builtin_type("int"), thread.warp.index);
  if (name == "true" || name == "false") return value_of_bits(builtin_type("bool"), name == "true" ? 1 : 0);
  if (name == "nullptr" || name == "NULL") return value_of_bits(pointer_to(builtin_type("void")), 0);
  return std::nullopt;
}

std::optional<std::uint64_t> address_of(const Thread& thread, const StackFrame& frame,
                                        const simt::ptx::Variable& variable) {
  const simt::lower::Origins& origins = thread.code.origins;
  if (const auto laid_out = origins.layout.addresses.find(&variable); laid_out != origins.layout.addresses.end()) {
    return generic_address({variable.space, laid_out->second});
  }
  const Copy& copy = origins.copies[frame.code->copy];
  for (const auto& [index, offset] : copy.local_offsets) {
    if (&copy.function->variables[index] != &variable) continue;
    return generic_address({simt::Space::Local, offset + (copy.on_stack ? frame.stack_pointer : 0)});
  }
  for (std::size_t index = 0; index < origins.addresses.size(); ++index) {
    if (&origins.module->variables[index] == &variable && origins.addresses[index] != 0)
      return origins.addresses[index];
  }
  return std::nullopt;
}

template <class Matches>
const simt::ptx::Variable* find_ptx_variable(const Thread& thread, const StackFrame& frame, Matches matches) {
  const simt::lower::Origins& origins = thread.code.origins;
  for (const auto* variables : {&origins.copies[frame.code->copy].function->variables, &origins.module->variables}) {
    if (const auto found = std::ranges::find_if(*variables, matches); found != variables->end()) return &*found;
  }
  return nullptr;
}

/// A PTX parameter stays in registers unless its address is taken.
std::optional<Value> ptx_value(const Thread& thread, const StackFrame& frame, const simt::ptx::Variable& variable,
                               const DataType& type) {
  if (const auto address = address_of(thread, frame, variable)) return Value{.type = &type, .address = address};
  const Copy& copy = thread.code.origins.copies[frame.code->copy];
  for (const auto& [index, slots] : copy.parameters) {
    if (&copy.function->variables[index] == &variable) return value_in_slots(thread, type, slots);
  }
  return std::nullopt;
}

bool ends_in_name(const std::string& qualified, std::string_view name) {
  return qualified == name || qualified.ends_with(fmt::format("::{}", name));
}

/// Compilers declare most arrays as bytes. Words are easier to read.
const DataType& ptx_type(const simt::ptx::Variable& variable, std::uint64_t bytes) {
  const bool as_words = variable.type == simt::Type::B8 && variable.alignment >= simt::kWordBytes;
  const DataType& element = type_of(as_words ? simt::Type::B32 : variable.type);
  return variable.is_array || bytes != element.bytes ? array_of(element, bytes / element.bytes) : element;
}

/// DWARF leaves out `extern __shared__` arrays, and optimised PTX has none, so the declaration has to tell.
const DataType* declared_type(const Thread& thread, const simt::SourceLine& where, std::string_view name,
                              std::uint64_t bytes) {
  const DataType* element =
      thread.find_type(simt::shared_element_type(thread.sources.lines(where.file), where.line, name));
  return element != nullptr && element->bytes != 0 ? &array_of(*element, bytes / element->bytes) : nullptr;
}

std::optional<Value> undescribed_value(const Thread& thread, const StackFrame& frame, std::string_view name) {
  const simt::ptx::Variable* variable = find_ptx_variable(thread, frame, [&](const simt::ptx::Variable& candidate) {
    return (candidate.name == name || ends_in_name(simt::ptx::source_name(candidate.name), name)) &&
           ptx_value(thread, frame, candidate, builtin_type("char"));
  });
  if (variable == nullptr) return std::nullopt;
  const bool is_shared = variable->space == simt::Space::Shared;
  const std::uint64_t bytes = is_shared && variable->is_extern ? thread.warp.grid.config.shared_bytes : variable->bytes;
  const DataType* type = is_shared ? declared_type(thread, frame.code->where, name, bytes) : nullptr;
  return ptx_value(thread, frame, *variable, type != nullptr ? *type : ptx_type(*variable, bytes));
}

std::optional<Value> local_value(const Thread& thread, const StackFrame& frame, std::string_view name) {
  for (const Scope* scope : frame.code->scopes) {
    const auto found = std::ranges::find(scope->variables, name, &Variable::name);
    if (found != scope->variables.end()) return referent(thread, thread.value_of(*found));
  }
  // A member function's members, and a lambda's captures.
  const std::optional<Value> self = name != "this" ? local_value(thread, frame, "this") : std::nullopt;
  if (!self || self->type->kind != DataType::Kind::Pointer) return std::nullopt;
  DataType as_reference = *self->type;
  as_reference.kind = DataType::Kind::Reference;
  return find_member(thread, referent(thread, {&as_reference, self->address, self->bytes}), name);
}

Value named_register(const Thread& thread, const StackFrame& frame, std::string_view name) {
  const simt::ptx::Function& function = *thread.code.origins.copies[frame.code->copy].function;
  const auto found = std::ranges::find_if(function.registers, [&](const simt::ptx::Register& declared) {
    return declared.name == name || (name.starts_with('$') && declared.name == fmt::format("%{}", name.substr(1)));
  });
  if (found != function.registers.end()) return thread.register_value(found - function.registers.begin());
  if (name.starts_with('%') || name.starts_with('$'))
    fail(ErrorKind::Input, "{} uses no register {}", frame.code->function, name);
  if (frame.code->scopes.empty()) {
    fail(ErrorKind::Input,
         "no symbol '{}': this PTX does not describe its variables. 'info registers' shows what it has", name);
  }
  std::vector<std::string_view> names;
  for (const Scope* scope : frame.code->scopes) {
    for (const Variable& variable : scope->variables) names.emplace_back(variable.name);
  }
  fail(ErrorKind::Input, "no symbol '{}' at {}:{}{}", name, frame.code->where.file, frame.code->where.line,
       name.size() > 2 ? suggestion(name, names) : "");
}

}  // namespace

Value Thread::lookup(std::string_view name) const {
  const StackFrame selected = selected_frame();
  if (auto found = local_value(*this, selected, name)) return *found;  // It may be called warpSize or gridDim.
  if (auto found = built_in_value(*this, name)) return *found;
  const std::vector<Variable>& globals = code.unit->description.global.variables;
  auto global = std::ranges::find(globals, name, &Variable::name);
  if (global == globals.end()) {
    global = std::ranges::find_if(globals, [&](const Variable& variable) { return ends_in_name(variable.name, name); });
  }
  if (global != globals.end()) return referent(*this, value_of(*global));
  if (auto found = undescribed_value(*this, selected, name)) return *found;
  return named_register(*this, selected, name);
}

const DataType* Thread::find_type(std::string_view name) const {
  std::vector<const Scope*> scopes = selected_frame().code->scopes;
  scopes.push_back(&code.unit->description.global);
  for (const Scope* scope : scopes) {
    if (const auto found = scope->types.find(name); found != scope->types.end()) return found->second;
  }
  return find_builtin_type(name);
}

Value Thread::value_of(const Variable& variable) const {
  if (variable.constant) return value_of_bits(*variable.type, *variable.constant);
  const StackFrame selected = selected_frame();
  const simt::ptx::Function& function = *code.origins.copies[selected.code->copy].function;
  const simt::ptx::Variable* home = find_ptx_variable(
      *this, selected, [&](const simt::ptx::Variable& candidate) { return candidate.name == variable.symbol; });
  // Clang gives no place for a struct that is passed by value.
  if (home == nullptr && variable.parameter && selected.code->scopes.back()->call.line == 0 &&
      *variable.parameter < function.parameters.size()) {
    home = &function.variables[function.parameters[*variable.parameter].index];
  }
  const std::optional<Value> value = home != nullptr ? ptx_value(*this, selected, *home, *variable.type) : std::nullopt;
  if (!value) fail(ErrorKind::Input, "the compiler kept no place for {} in this kernel", variable.name);
  return part_of(*value, *variable.type, variable.offset);
}

Value Thread::register_value(std::size_t index) const {
  const Copy& copy = code.origins.copies[selected_frame().code->copy];
  if (copy.registers.empty()) fail(ErrorKind::Input, "this kernel has too many registers to keep them apart");
  return value_in_slots(*this, type_of(copy.function->registers[index].type), copy.registers[index]);
}

Value Thread::shared_variable(std::size_t index) const {
  const simt::SharedVariable& shared = warp.grid.shared_variables[index];
  const std::uint64_t address =
      generic_address({simt::Space::Shared, (index + 1) * simt::kSharedStride + shared.offset});
  for (Thread outer = *this; outer.frame < backtrace().size(); ++outer.frame) {
    try {
      if (Value named = outer.lookup(shared.name); named.address == address) return named;
    } catch (const Error&) {
      continue;  // It is not in this frame's scope.
    }
  }
  const DataType* type = declared_type(*this, selected_frame().code->where, shared.name, shared.bytes);
  const DataType& word = builtin_type(shared.bytes % simt::kWordBytes == 0 ? "int" : "char");
  return {.type = type != nullptr ? type : &array_of(word, shared.bytes / word.bytes), .address = address};
}

}  // namespace warpglass::debug
