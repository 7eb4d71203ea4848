// What NVIDIA's assembler made of a module's kernels for the simulated device. The machine code is never run.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "simt/ptx/module.h"

namespace warpglass::simt::cuda {

class Cubin {
 public:
  /// It knows no kernel.
  Cubin() = default;
  /// From the bytes of an ELF file. One that cannot be read knows no kernel either.
  explicit Cubin(std::string elf);

  /// Tells the lowering how many registers each kernel of the PTX has, by a pragma on the line where its body begins.
  [[nodiscard]] std::string with_register_counts(std::string ptx) const;

  /// Whether `#if __CUDA_ARCH__` has left the kernel's work out of PTX that is for another architecture. Such a kernel
  /// is empty or prints a complaint: it never looks at its parameters, and is far shorter than its machine code.
  [[nodiscard]] bool is_compiled_out(const ptx::Function& kernel) const;

 private:
  struct Kernel {
    std::uint32_t registers = 0;
    std::uint64_t instructions = 0;
  };

  std::map<std::string, Kernel, std::less<>> kernels_;
};

}  // namespace warpglass::simt::cuda
