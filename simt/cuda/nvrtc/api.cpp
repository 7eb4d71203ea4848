// NVRTC's C interface.

#include <nvrtc.h>

#include <algorithm>
#include <array>
#include <optional>

#include "simt/cuda/nvrtc/program.h"
#include "simt/cuda/runtime/runtime.h"

namespace cuda = warpglass::simt::cuda;

struct _nvrtcProgram {  // NOLINT(bugprone-reserved-identifier,readability-identifier-naming): nvrtc.h names it.
  cuda::nvrtc::Source source;
  std::optional<cuda::nvrtc::Compiled> compiled;
  std::string log;
  bool has_cubin = false;
};

namespace warpglass::simt::cuda::nvrtc {
namespace {

constexpr auto kArchitectures = std::to_array({70, 75, 80, 86, 87, 89, 90, 100, 120});

/// What a program can be asked for. Each comes with its closing zero byte, unless there is none of it.
using Output = std::optional<std::string_view> (*)(const _nvrtcProgram& program);

std::optional<std::string_view> log_of(const _nvrtcProgram& program) { return program.log; }
std::optional<std::string_view> ptx_of(const _nvrtcProgram& program) {
  return program.compiled ? std::string_view(program.compiled->ptx) : "";
}
std::optional<std::string_view> cubin_of(const _nvrtcProgram& program) {
  return program.has_cubin ? ptx_of(program) : std::nullopt;
}
std::optional<std::string_view> nothing(const _nvrtcProgram& /*program*/) { return std::nullopt; }

nvrtcResult get_size(nvrtcProgram program, Output output, std::size_t* bytes) {
  if (program == nullptr) return NVRTC_ERROR_INVALID_PROGRAM;
  if (bytes == nullptr) return NVRTC_ERROR_INVALID_INPUT;
  const std::optional<std::string_view> text = output(*program);
  *bytes = text ? text->size() + 1 : 0;
  return NVRTC_SUCCESS;
}

nvrtcResult get(nvrtcProgram program, Output output, char* buffer) {
  if (program == nullptr) return NVRTC_ERROR_INVALID_PROGRAM;
  if (buffer == nullptr) return NVRTC_ERROR_INVALID_INPUT;
  if (const std::optional<std::string_view> text = output(*program)) *std::ranges::copy(*text, buffer).out = '\0';
  return NVRTC_SUCCESS;
}

bool is_list(int count, const char* const* items) {
  return count == 0 || (count > 0 && items != nullptr && std::count(items, items + count, nullptr) == 0);
}

}  // namespace

extern "C" {

const char* nvrtcGetErrorString(nvrtcResult result) {
#define WG_NAME(name) #name,
  constexpr auto kNames = std::to_array({__WG_NVRTC_RESULTS(WG_NAME)});
#undef WG_NAME
  return static_cast<std::size_t>(result) < kNames.size() ? kNames.at(result) : "NVRTC_ERROR unknown";
}

nvrtcResult nvrtcGetNumSupportedArchs(int* count) {
  if (count == nullptr) return NVRTC_ERROR_INVALID_INPUT;
  *count = kArchitectures.size();
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetSupportedArchs(int* architectures) {
  if (architectures == nullptr) return NVRTC_ERROR_INVALID_INPUT;
  std::ranges::copy(kArchitectures, architectures);
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char* name, int header_count,
                               const char* const* headers, const char* const* header_names) {
  if (program == nullptr) return NVRTC_ERROR_INVALID_PROGRAM;
  if (source == nullptr || !is_list(header_count, headers) || !is_list(header_count, header_names))
    return NVRTC_ERROR_INVALID_INPUT;
  const bool is_named = name != nullptr && *name != '\0';
  *program = new _nvrtcProgram{.source = {.text = source, .name = is_named ? name : "default_program"}};
  for (int index = 0; index < header_count; ++index)
    (*program)->source.headers.emplace(header_names[index], headers[index]);
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) {
  if (program == nullptr || *program == nullptr) return NVRTC_ERROR_INVALID_PROGRAM;
  delete std::exchange(*program, nullptr);
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcAddNameExpression(nvrtcProgram program, const char* expression) {
  if (program == nullptr) return NVRTC_ERROR_INVALID_PROGRAM;
  if (expression == nullptr) return NVRTC_ERROR_INVALID_INPUT;
  if (program->compiled) return NVRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION;
  program->source.name_expressions.emplace_back(expression);
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int option_count, const char* const* options) {
  if (program == nullptr) return NVRTC_ERROR_INVALID_PROGRAM;
  if (!is_list(option_count, options)) return NVRTC_ERROR_INVALID_INPUT;
  *program = {.source = std::move(program->source)};
  std::optional<Options> parsed;
  try {
    parsed = parse_options(Words(options, options + option_count));
    program->compiled = compile(program->source, *parsed);
    program->log = program->compiled->log;
    program->has_cubin = parsed->makes_cubin;
    return NVRTC_SUCCESS;
  } catch (const Error& error) {
    program->log = fmt::format("nvrtc: error: {}\n", error.what());
    if (error.kind() == ErrorKind::Compile) return NVRTC_ERROR_COMPILATION;
    if (error.kind() == ErrorKind::Input && !parsed) return NVRTC_ERROR_INVALID_OPTION;
    // NVIDIA's would have compiled it, so this is not the program's to handle, and ends the run.
    api([](Runtime& /*runtime*/) { throw; }, AfterFault::Works);
  } catch (const std::exception& error) {
    program->log = fmt::format("nvrtc: internal error: {}\n", error.what());
  }
  return NVRTC_ERROR_INTERNAL_ERROR;
}

nvrtcResult nvrtcGetLoweredName(nvrtcProgram program, const char* expression, const char** name) {
  if (program == nullptr) return NVRTC_ERROR_INVALID_PROGRAM;
  if (expression == nullptr || name == nullptr) return NVRTC_ERROR_INVALID_INPUT;
  if (!program->compiled) return NVRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION;
  const Words& expressions = program->source.name_expressions;
  const auto found = std::ranges::find(expressions, expression);
  if (found == expressions.end()) return NVRTC_ERROR_NAME_EXPRESSION_NOT_VALID;
  *name = program->compiled->lowered_names.at(found - expressions.begin()).c_str();
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, size_t* bytes) { return get_size(program, log_of, bytes); }
nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char* log) { return get(program, log_of, log); }
nvrtcResult nvrtcGetPTXSize(nvrtcProgram program, size_t* bytes) { return get_size(program, ptx_of, bytes); }
nvrtcResult nvrtcGetPTX(nvrtcProgram program, char* ptx) { return get(program, ptx_of, ptx); }
nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t* bytes) { return get_size(program, cubin_of, bytes); }
nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* cubin) { return get(program, cubin_of, cubin); }
nvrtcResult nvrtcGetLTOIRSize(nvrtcProgram program, size_t* bytes) { return get_size(program, nothing, bytes); }
nvrtcResult nvrtcGetLTOIR(nvrtcProgram program, char* ir) { return get(program, nothing, ir); }
nvrtcResult nvrtcGetOptiXIRSize(nvrtcProgram program, size_t* bytes) { return get_size(program, nothing, bytes); }
nvrtcResult nvrtcGetOptiXIR(nvrtcProgram program, char* ir) { return get(program, nothing, ir); }

}  // extern "C"
}  // namespace warpglass::simt::cuda::nvrtc
