#include "tensor/device/own_kernel.h"

#include <algorithm>

#include "simt/base/error.h"
#include "simt/base/files.h"
#include "simt/base/text.h"
#include "simt/instruments/instrumented_gpu.h"
#include "tensor/device/launcher.h"

namespace warpglass {
namespace {

struct Signature {
  std::string_view op;
  std::string_view parameters;
  std::size_t extents;
  std::span<const OpInfo> functions;
};

constexpr std::array kSignatures{
    Signature{"map", "float* out, const float* in, int n", 1, kMapOps},
    Signature{"zip", "float* out, const float* a, const float* b, int, int, int, int, int, int", 2, kZipOps},
    Signature{"reduce", "float* out, const float* in, int outer, int length, int inner", 3, kReduceOps},
    Signature{"matmul", "", 3, {}},
};

const Signature& signature_of(std::string_view op) {
  const auto* found = std::ranges::find(kSignatures, op, &Signature::op);
  if (found == kSignatures.end())
    fail(ErrorKind::Input, "a file can stand in for map, zip, reduce or matmul, not \"{}\"", op);
  return *found;
}

std::string instances_of(const Signature& signature) {
  std::string text;
  for (const EmbeddedFile& header : op_headers()) {
    text += fmt::format("\n#line 1 \"{}\"\n", header.name);
    for (const std::string_view line : split(header.text, '\n')) {
      text.append(line.starts_with("#include \"") || line == "#pragma once" ? "" : line).push_back('\n');
    }
  }
  for (const OpInfo& function : signature.functions) {
    if (function.compares || !includes(function.domain, DType::Float32)) continue;
    text += fmt::format("#line 1 \"(the launch)\"\ntemplate __global__ void tensor_{}<{}>({});\n", signature.op,
                        function.type, signature.parameters);
  }
  return text;
}

}  // namespace

bool names_own_kernel(std::string_view variant) { return to_lower(variant).ends_with(".cu"); }

std::string compile_own_kernel(std::string_view op, const std::string& file, const std::vector<std::string>& flags) {
  const Signature& signature = signature_of(op);
  return simt::compile_cuda(read_file(file) + ShapeFunctions::caller("grid_for", signature.extents) +
                                ShapeFunctions::caller("block_for", signature.extents) +
                                (signature.functions.empty() ? "" : instances_of(signature)),
                            file, flags);
}

std::string OwnCall::kernel() const {
  if (function.empty()) return fmt::format("tensor_{}", op);
  return fmt::format("tensor_{}<{}>", op, std::ranges::find(signature_of(op).functions, function, &OpInfo::name)->type);
}

std::vector<std::int64_t> OwnCall::extents() const {
  return {sizes.begin(), sizes.begin() + static_cast<std::ptrdiff_t>(signature_of(op).extents)};
}

OwnKernel::OwnKernel(const simt::Device& device, const std::string& ptx, const std::string& file)
    : device_(device), module_(device.load_ptx(ptx, file)), shapes_(ptx, file) {}

void OwnKernel::launch(const OwnCall& call, const std::vector<std::uint64_t>& arrays) {
  if (!kernels_.contains(call.function)) kernels_.emplace(call.function, module_.kernel(call.kernel()));
  std::vector<simt::Argument> arguments(arrays.begin(), arrays.end());
  for (const std::int64_t size : call.sizes) arguments.emplace_back(static_cast<int>(size));
  const simt::LaunchConfig config{shapes_.call("grid_for", call.extents()), shapes_.call("block_for", call.extents())};
  const Labelled labelled(device_.gpu());
  note_findings(device_.launch(kernels_.at(call.function), config, arguments).findings);
  ++calls_[call];
}

}  // namespace warpglass
