#include "simt/core/error.h"
#include "tensor/backend/labels.h"

namespace warpglass {
namespace {

thread_local std::optional<Backend> scoped_backend;

}  // namespace

Backend simt_backend(const simt::Device& /*device*/, const std::map<std::string, std::string>& /*kernels*/) {
  fail(ErrorKind::Unsupported, "the simt backend is not built yet");
}

const std::map<std::string, std::vector<std::string>>& kernel_variants() {
  static const std::map<std::string, std::vector<std::string>> variants{
      {"map", {"strided", "vectorised"}},
      {"zip", {"strided", "vectorised"}},
      {"reduce", {"serial", "tree", "shuffle"}},
      {"matmul", {"naive", "tiled", "register-tiled"}},
  };
  return variants;
}

Backend default_backend() {
  if (scoped_backend) return *scoped_backend;
  fail(ErrorKind::Unsupported, "the simt backend is not built yet");
}

BackendScope::BackendScope(const Backend& backend) : Scope(set_for_now(scoped_backend, std::optional(backend))) {}

}  // namespace warpglass
