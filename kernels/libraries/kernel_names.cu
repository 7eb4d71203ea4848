// Finds a library's kernels by the names that the plans give, as the tensor library does. The compiler has each kernel
// registered with the runtime, and the linker's --wrap lets us note it on the way.
#include <cxxabi.h>

#include <cstdlib>
#include <map>

#include "kernels/libraries/products.cuh"

namespace {

std::map<std::string, const void*>& stubs() {
  static auto& by_name = *new std::map<std::string, const void*>;  // Outlives the program's destructors.
  return by_name;
}

const char* name_of(cudaDataType type) {
  if (type == CUDA_R_64F) return "double";
  if (type == CUDA_R_32F) return "float";
  return type == CUDA_R_16F ? "__half" : "__nv_bfloat16";
}

}  // namespace

#define REGISTRATION \
  void **module, const void *stub, char *symbol, const char *name, int limit, void *a, void *b, void *c, void *d, int *e
extern "C" void __real___cudaRegisterFunction(REGISTRATION);

extern "C" [[gnu::visibility("hidden")]] void __wrap___cudaRegisterFunction(REGISTRATION) {
  if (char* const demangled = abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr)) {
    const std::string signature = demangled;
    std::free(demangled);
    stubs().emplace(signature.substr(0, signature.find('(')), stub);
  }
  __real___cudaRegisterFunction(module, stub, symbol, name, limit, a, b, c, d, e);
}

const void* library::stub_named(std::string_view name, cudaDataType type, const std::string& shape) {
  return stubs().at("void " + std::string(name) + "<" + name_of(type) + (shape.empty() ? "" : ", ") + shape + ">");
}
