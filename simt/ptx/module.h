// A PTX module as written, with every name resolved. What an opcode means is left to simt/isa and simt/compile.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "simt/arch/scalar_type.h"
#include "warpglass/simt_types.h"

namespace warpglass::simt::ptx {

struct Operand {
  enum class Kind : std::uint8_t {
    Register,        ///< Function::registers[index]
    Special,         ///< `name` is "%tid.x", "%clock64", ...: any name with a % that is not declared.
    Integer,         ///< `value`; WARP_SZ is the integer 32.
    Float32,         ///< `value` holds its bits, as in 0f3F800000.
    Float64,         ///< `value` holds its bits; decimal literals are of this kind.
    Variable,        ///< The address of Function::variables[index], plus `value`.
    ModuleVariable,  ///< The address of Module::variables[index], plus `value`.
    Function,        ///< Module::functions[index]
    Label,           ///< Function::body[index]; it may be one past the end.
    Prototype,       ///< The name of a .callprototype or .calltargets.
    Sink,            ///< _
    Address,         ///< [elements[0] + value]; a texture's further operands follow in `elements`.
    Vector,          ///< {elements...}; also a whole vector register.
    List,            ///< (elements...), in a call; also the Labels of a .branchtargets.
    Pair,            ///< elements[0]|elements[1]
  };

  Kind kind{};
  bool negated = false;     ///< !p
  bool has_offset = false;  ///< It is written as name+N, which any instruction may read.
  std::uint32_t index = 0;
  std::int64_t value = 0;
  std::string name;
  std::vector<Operand> elements;
};

struct Location {
  int file = 0;  ///< A key of Module::files.
  int line = 0;  ///< 0 if unknown.
};

struct Instruction {
  std::string opcode;  ///< With its modifiers: "ld.global.nc.v4.f32".
  std::optional<Operand> guard;
  std::vector<Operand> operands;
  int ptx_line = 0;
  /// The .loc in force, then the call sites it was inlined at, innermost first. Empty without line information.
  std::vector<Location> locations;
  /// It follows `.pragma "nounroll"`, or that pragma covers its whole function or module.
  bool no_unroll = false;
};

/// A scalar register. Those declared as a range, like %r<9>, appear once they are used; a vector is several.
struct Register {
  std::string name;
  Type type{};
};

/// Eight bytes of an initializer that hold an address.
struct Relocation {
  std::uint64_t offset = 0;
  Operand target;        ///< A ModuleVariable or a Function.
  bool generic = false;  ///< Written as generic(name).
};

struct Variable {
  std::string name;
  Space space{};
  Type type{};
  std::uint64_t bytes = 0;  ///< 0 for an array of unknown size, such as dynamic shared memory.
  std::uint32_t alignment = 1;
  bool is_array = false;
  bool is_extern = false;
  bool is_managed = false;
  std::vector<std::byte> initializer;  ///< May be shorter than `bytes`; the rest is zero.
  std::vector<Relocation> relocations;
  int ptx_line = 0;
  std::uint32_t element_bytes = 0;     ///< The size of `type`, times the width of a vector.
  std::vector<std::uint64_t> extents;  ///< Of an array, as declared; 0 for one that is left open.
};

struct Function {
  std::string name;
  bool is_kernel = false;
  bool is_defined = false;
  std::vector<Operand> results;     ///< Each a Variable in the param space, or a Register.
  std::vector<Operand> parameters;  ///< Likewise.
  std::vector<Register> registers;
  std::vector<Variable> variables;  ///< Parameters, and the declarations of every nested scope.
  std::vector<Instruction> body;
  std::optional<Dim3> max_threads;       ///< .maxntid
  std::optional<Dim3> required_threads;  ///< .reqntid
  std::uint32_t min_blocks_per_sm = 0;   ///< .minnctapersm
  std::uint32_t max_registers = 0;       ///< .maxnreg
  int ptx_line = 0;
  /// What NVIDIA's assembler gave the kernel for this device, where that is known: `.pragma "registers 40"`.
  std::uint32_t known_registers = 0;
  bool is_optimised = true;  ///< By the assembler, unless `.pragma "O0"` says that it was given -O0.
};

struct Module {
  std::string name;  ///< What error messages call the text.
  std::string target;
  bool is_debug = false;      ///< Its target says so, as it does under -G, and the assembler then optimises nothing.
  bool is_from_llvm = false;  ///< Its heading says that LLVM made it, and so NVIDIA's compiler did not.
  std::map<int, std::string> files;
  std::vector<Variable> variables;
  std::vector<Function> functions;  ///< A declaration and its definition are one entry.
};

/// Throws ErrorKind::Compile if the text is malformed and Unsupported for what we lack, both as "NAME:LINE: cause".
Module parse(std::string_view text, std::string_view name);

}  // namespace warpglass::simt::ptx
