/* NVRTC: compiles CUDA C++ to PTX while the program runs. What it calls a CUBIN is PTX too, which our driver loads. */
#ifndef __NVRTC_H__
#define __NVRTC_H__

#include <stdlib.h>

/* clang-format off */
#define __WG_NVRTC_RESULTS(X)                                                                                     \
  X(NVRTC_SUCCESS) X(NVRTC_ERROR_OUT_OF_MEMORY) X(NVRTC_ERROR_PROGRAM_CREATION_FAILURE)                           \
  X(NVRTC_ERROR_INVALID_INPUT) X(NVRTC_ERROR_INVALID_PROGRAM) X(NVRTC_ERROR_INVALID_OPTION)                       \
  X(NVRTC_ERROR_COMPILATION) X(NVRTC_ERROR_BUILTIN_OPERATION_FAILURE)                                             \
  X(NVRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION) X(NVRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION)         \
  X(NVRTC_ERROR_NAME_EXPRESSION_NOT_VALID) X(NVRTC_ERROR_INTERNAL_ERROR) X(NVRTC_ERROR_TIME_FILE_WRITE_FAILED)    \
  X(NVRTC_ERROR_NO_PCH_CREATE_ATTEMPTED) X(NVRTC_ERROR_PCH_CREATE_HEAP_EXHAUSTED) X(NVRTC_ERROR_PCH_CREATE)       \
  X(NVRTC_ERROR_CANCELLED) X(NVRTC_ERROR_TIME_TRACE_FILE_WRITE_FAILED)
/* clang-format on */
#define __WG_NVRTC_ENUMERATOR(name) name,
typedef enum { __WG_NVRTC_RESULTS(__WG_NVRTC_ENUMERATOR) } nvrtcResult;

typedef struct _nvrtcProgram* nvrtcProgram;

#ifdef __cplusplus
extern "C" {
#endif

const char* nvrtcGetErrorString(nvrtcResult result);
nvrtcResult nvrtcVersion(int* major, int* minor);
nvrtcResult nvrtcGetNumSupportedArchs(int* count);
nvrtcResult nvrtcGetSupportedArchs(int* architectures);

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char* name, int header_count,
                               const char* const* headers, const char* const* header_names);
nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program);
nvrtcResult nvrtcAddNameExpression(nvrtcProgram program, const char* expression);
nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int option_count, const char* const* options);
nvrtcResult nvrtcGetLoweredName(nvrtcProgram program, const char* expression, const char** name);

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, size_t* bytes);
nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char* log);
nvrtcResult nvrtcGetPTXSize(nvrtcProgram program, size_t* bytes);
nvrtcResult nvrtcGetPTX(nvrtcProgram program, char* ptx);
nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t* bytes);
nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* cubin);
/* These two are always empty, since the options that ask for them are refused. */
nvrtcResult nvrtcGetLTOIRSize(nvrtcProgram program, size_t* bytes);
nvrtcResult nvrtcGetLTOIR(nvrtcProgram program, char* ir);
nvrtcResult nvrtcGetOptiXIRSize(nvrtcProgram program, size_t* bytes);
nvrtcResult nvrtcGetOptiXIR(nvrtcProgram program, char* ir);

#ifdef __cplusplus
}

#if defined(NVRTC_GET_TYPE_NAME) && NVRTC_GET_TYPE_NAME
#include <cxxabi.h>

#include <string>
#include <typeinfo>

/* A type as a name expression spells it. */
inline nvrtcResult nvrtcGetTypeName(const std::type_info& type, std::string* name) {
  char* spelling = abi::__cxa_demangle(type.name(), NULL, NULL, NULL);
  if (spelling == NULL) return NVRTC_ERROR_INTERNAL_ERROR;
  *name = spelling;
  free(spelling);
  return NVRTC_SUCCESS;
}

template <class Type>
nvrtcResult nvrtcGetTypeName(std::string* name) {
  return nvrtcGetTypeName(typeid(Type), name);
}
#endif
#endif

#endif
