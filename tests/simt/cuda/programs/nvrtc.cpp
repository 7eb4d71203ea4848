// A program that compiles its kernels as it runs. Its arguments are a file of CUDA and NVRTC's options.
#include <cuda.h>
#include <nvrtc.h>

#include <cstdio>
#include <fstream>
#include <sstream>
#include <string>

int main(int argc, char** argv) {
  std::ostringstream source;
  source << std::ifstream(argv[1]).rdbuf();
  const char* const names[] = {"lib/factor.h", "../offset.h"};
  const char* const headers[] = {"#include \"../offset.h\"\nconstexpr int kFactor = 3;", "#define OFFSET 100"};
  nvrtcProgram program;
  nvrtcCreateProgram(&program, source.str().c_str(), argv[1], 2, headers, names);
  nvrtcAddNameExpression(program, "ops::scale<int, 2>");
  nvrtcAddNameExpression(program, "&ops::last");
  const char *kernel, *variable;
  if (nvrtcGetLoweredName(program, "&ops::last", &variable) != NVRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION)
    return 9;

  const nvrtcResult result = nvrtcCompileProgram(program, argc - 2, argv + 2);
  size_t bytes, cubin_bytes;
  nvrtcGetProgramLogSize(program, &bytes);
  std::string text(bytes, '?');
  nvrtcGetProgramLog(program, text.data());
  std::printf("%s%s\n", text.c_str(), nvrtcGetErrorString(result));
  if (result != NVRTC_SUCCESS) return 1;
  if (nvrtcGetLoweredName(program, "other", &kernel) != NVRTC_ERROR_NAME_EXPRESSION_NOT_VALID) return 9;
  nvrtcGetLoweredName(program, "ops::scale<int, 2>", &kernel);
  nvrtcGetLoweredName(program, "&ops::last", &variable);
  nvrtcGetCUBINSize(program, &cubin_bytes);
  nvrtcGetPTXSize(program, &bytes);
  text.assign(cubin_bytes != 0 ? cubin_bytes : bytes, '?');
  (cubin_bytes != 0 ? nvrtcGetCUBIN : nvrtcGetPTX)(program, text.data());

  CUcontext context;
  CUmodule module;
  CUfunction function;
  CUdeviceptr values, last;
  cuInit(0);
  cuDevicePrimaryCtxRetain(&context, 0);
  cuCtxSetCurrent(context);
  cuModuleLoadData(&module, text.data());
  cuModuleGetFunction(&function, module, kernel);
  cuModuleGetGlobal(&last, nullptr, module, variable);
  cuMemAlloc(&values, 8 * sizeof(int));
  void* arguments[] = {&values};
  cuLaunchKernel(function, 1, 1, 1, 8, 1, 1, 0, nullptr, arguments, nullptr);
  int results[2] = {};
  cuMemcpyDtoH(results, values + 7 * sizeof(int), sizeof(int));
  cuMemcpyDtoH(results + 1, last, sizeof(int));
  std::printf("%s %s %s %d %d\n", cubin_bytes != 0 ? "cubin" : "ptx", kernel, variable, results[0], results[1]);
  return nvrtcDestroyProgram(&program);
}
