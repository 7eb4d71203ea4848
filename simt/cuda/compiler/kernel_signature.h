// A kernel's parameters as its source declares them. PTX itself keeps only their sizes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "simt/base/npy.h"
#include "simt/cuda/compiler/compiler.h"
#include "simt/ptx/module.h"

namespace warpglass::simt::cuda {

struct DeclaredType {
  std::string text;  ///< "float const*"; empty if nothing is known.
  bool is_pointer = false;
  /// The types of array that hold such values, or what it points to, the usual one first. Empty for void and structs.
  std::vector<NpyType> dtypes;
};

class KernelSignature {
 public:
  /// A C++ kernel's mangled name holds its types. For an extern "C" kernel in a .cu file, the compiler is asked.
  KernelSignature(const ptx::Function& kernel, std::string file, CompileOptions options);

  [[nodiscard]] const DeclaredType& type(std::size_t parameter) const { return types_[parameter]; }
  /// "argument 3 of saxpy (float const* x)". It compiles the file again to learn the name, so it is for errors.
  [[nodiscard]] std::string describe(std::size_t parameter) const;

 private:
  /// LLVM's IR of the file with this text at its end. Empty if that does not compile, or if the file is PTX.
  [[nodiscard]] std::string llvm_ir(const std::string& appendix) const;

  const ptx::Function& kernel_;
  std::string file_;
  CompileOptions options_;
  std::vector<DeclaredType> types_;
};

}  // namespace warpglass::simt::cuda
