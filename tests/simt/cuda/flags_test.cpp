// Each of nvcc's flags has nvcc's effect, or is refused.

#include "simt/cuda/compiler/nvcc_flags.h"
#include "tests/simt/cuda/cuda_shell.h"
#include "tests/support/errors.h"
#include "tests/support/gpu.h"

namespace warpglass::testing {
namespace {

// With a = 1 + 2^-12, a * a is 1 + 2^-11 + 2^-24, whose last term only a fused multiply-add keeps. 2^-127 is denormal.
constexpr std::string_view kArithmetic = R"(#ifndef __CUDA_ARCH__
#define __CUDA_ARCH__ 0
#endif
__global__ void show(float a, float c, float small, float half) {
  printf("%a %a %a %a %d", a * a + c, small * half, __fmul_rn(small, half), exp2f(-254 * half), __CUDA_ARCH__);
}
int main() { show<<<1, 1>>>(1 + 0x1p-12f, -(1 + 0x1p-11f), 0x1p-126f, 0.5f); })";

std::string device_macro_in(const std::vector<std::string>& flags) {
  simt::cuda::Compiler compiler(simt::cuda::options_for_text("k.cu", flags));
  const simt::cuda::Words command = compiler.device_command();
  return *std::ranges::find_if(command, [](const std::string& word) { return word.starts_with("-D__CUDA_ARCH__"); });
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(cuda_flags, CudaFolder)

BOOST_AUTO_TEST_CASE(arithmetic_follows_the_flags) {
  file("show.cu", kArithmetic);
  check_output("warpglass run show.cu --device t4", "0x1p-24 0x1p-127 0x1p-127 0x1p-127 750");
  check_output("warpglass cc -fmad=false -ftz=true -arch=sm_61 show.cu && ./a.out", "0x0p+0 0x0p+0 0x0p+0 0x0p+0 610");
  check_output("WARPGLASS_DEVICE=h100 warpglass cc --use_fast_math show.cu --run", "0x1p-24 0x0p+0 0x0p+0 0x0p+0 900");
}

// The instructions that nvcc 13.0 writes for the same flags.
BOOST_AUTO_TEST_CASE(division_and_square_roots_follow_the_flags) {
  const auto ptx = [](const std::vector<std::string>& flags) {
    return simt::compile_cuda("__global__ void k(float* x) { x[0] = x[1] / x[2] + sqrtf(x[3]); }", "k.cu", flags);
  };
  check_contains(ptx({"-prec-div=false", "-prec-sqrt=false"}), {"div.full.f32", "sqrt.approx.f32"});
  check_contains(ptx({"--use_fast_math"}), {"div.approx.ftz.f32", "sqrt.approx.ftz.f32"});
  check_contains(ptx({"-prec-div=true", "-ftz=false", "--use_fast_math"}), {"div.rn.f32", "sqrt.approx.f32"});
}

BOOST_AUTO_TEST_CASE(the_newest_architecture_that_the_device_runs_is_chosen) {
  const auto on = [](const std::string& capability) {
    return device_macro_in({"--compute-capability", capability, "-gencode", "arch=compute_86,code=sm_86",
                            "--generate-code=arch=compute_75,code=[compute_75,sm_75]"});
  };
  BOOST_TEST(on("9.0") == "-D__CUDA_ARCH__=860");
  BOOST_TEST(on("8.0") == "-D__CUDA_ARCH__=750");
  BOOST_TEST(on("7.0") == "-D__CUDA_ARCH__=750");
  BOOST_TEST(device_macro_in({"-arch=native", "--compute-capability=8.6"}) == "-D__CUDA_ARCH__=860");
  BOOST_TEST(device_macro_in({"-arch=sm_90a"}) == "-D__CUDA_ARCH__=900");
}

BOOST_AUTO_TEST_CASE(a_kernel_launched_alone_has_its_devices_architecture) {
  file("k.cu", "__global__ void k() {\n#ifdef __CUDA_ARCH__\nprintf(\"%d\", __CUDA_ARCH__);\n#endif\n}");
  check_output("warpglass launch k.cu k --grid 1 --block 1 --device v100", "700");
}

BOOST_AUTO_TEST_CASE(a_kernel_reports_the_architecture_of_its_ptx) {
  file("ask.c", R"(#include <cuda.h>
int main(void) {
  CUcontext context; CUmodule module; CUfunction k; int version = 0;
  cuInit(0), cuDevicePrimaryCtxRetain(&context, 0), cuCtxSetCurrent(context);
  cuModuleLoadData(&module, ".version 8.0 .target sm_75 .address_size 64 .visible .entry k() { ret; }");
  cuModuleGetFunction(&k, module, "k"), cuFuncGetAttribute(&version, CU_FUNC_ATTRIBUTE_PTX_VERSION, k);
  return version;
})");
  check_fails("warpglass run ask.c", 75, {});
}

BOOST_AUTO_TEST_CASE(flags_without_their_effect_are_refused_by_name) {
  using simt::cuda::parse_nvcc_command;
  for (const std::string flag : {"-restrict", "-m32", "--extra-device-vectorization", "-dryrun"})
    check_error(ErrorKind::Unsupported, {flag}, [&] { parse_nvcc_command({flag}); });
  check_error(ErrorKind::Unsupported, {"-dlcm=cg"}, [] { parse_nvcc_command({"-Xptxas", "-v,-dlcm=cg"}); });
  check_error(ErrorKind::Unsupported, {"-O1"}, [] { parse_nvcc_command({"-Xptxas=-O1"}); });
  check_error(ErrorKind::Input, {"-fmad", "maybe"}, [] { parse_nvcc_command({"-fmad=maybe"}); });
  check_error(ErrorKind::Input, {"ampere"}, [] { parse_nvcc_command({"-arch=ampere"}); });
  BOOST_TEST(parse_nvcc_command({"-Xptxas", "-O3,--maxrregcount=40,-dlcm=ca"}).options.max_registers == 40U);
}

// Two copies of 10 ms, one each way. The legacy default stream waits for the other stream, and a thread's own does not.
BOOST_AUTO_TEST_CASE(the_default_stream_can_be_the_threads_own) {
  file("copies.cpp", R"(#include <cuda_runtime.h>
#include <stdio.h>
int main() {
  const int bytes = 1 << 20;
  char *host, *device;
  cudaStream_t other;
  cudaEvent_t start, end;
  float ms;
  cudaMallocHost(&host, 2 * bytes), cudaMalloc(&device, 2 * bytes), cudaMemset(device, 0, 2 * bytes);
  cudaStreamCreate(&other), cudaEventCreate(&start), cudaEventCreate(&end), cudaDeviceSynchronize();
  cudaEventRecord(start);
  cudaMemcpyAsync(device, host, bytes, cudaMemcpyHostToDevice, other);
  cudaMemcpyAsync(host + bytes, device + bytes, bytes, cudaMemcpyDeviceToHost);
  cudaEventRecord(end), cudaDeviceSynchronize(), cudaEventElapsedTime(&ms, start, end);
  printf("%.0f ", ms);
})");
  const std::string run = " copies.cpp && warpglass run a.out --set pcie_gb_per_s=0.1048576";
  check_output("warpglass cc" + run + " && warpglass cc --default-stream per-thread" + run, "20 10 ");
}

BOOST_AUTO_TEST_CASE(a_chosen_host_compiler_compiles_and_links) {
  file("wrapper", "#!/bin/sh\nexec g++ -DFROM_WRAPPER=5 \"$@\" -lz\n");
  file("main.cpp", "#include <zlib.h>\nint main() { return FROM_WRAPPER + crc32(0, 0, 0); }\n");
  check_fails("chmod +x wrapper && warpglass cc -ccbin ./wrapper main.cpp && ./a.out", 5, {});
}

BOOST_AUTO_TEST_CASE(resources_ptx_and_dependencies_are_written_when_asked_for) {
  file("size.h", "#define SIZE 100\n");
  file("k.cu", "#include \"size.h\"\n__global__ void k(int* x) { __shared__ int s[SIZE]; s[*x] = 1; *x = s[2]; }");
  check_fails("warpglass cc -c -Xptxas -v -keep -MMD -MP k.cu", 0, {"_Z1kPi", " barriers, 400 bytes smem"});
  check_contains(read_file(path("k.ptx")), {".entry _Z1kPi"});
  BOOST_TEST(read_file(path("k.d")) == "k.o: \\\n  k.cu \\\n  size.h\nsize.h:\n");
}

// A warp moves 512 bytes, which are 16 sectors, in one request each way.
BOOST_AUTO_TEST_CASE(an_aligned_struct_is_copied_sixteen_bytes_at_a_time) {
  TestGpu gpu(simt::Mode::Functional, {}, "a100");
  const simt::Module module = gpu.load_ptx(simt::compile_cuda(R"(struct __align__(16) Body { float x, y, z, mass; };
union Bits { float4 vector; int words[4]; };
void assign(Bits& a, const Bits& b) { a = b; }
__global__ void bodies(Body* out, const Body* in) { out[threadIdx.x] = in[threadIdx.x]; }
__global__ void vectors(float4* out, const float4* in) { out[threadIdx.x] = in[threadIdx.x]; }
__global__ void moved(Body* out, const Body* in) { Body b = in[threadIdx.x]; b.y += 1; out[threadIdx.x] = b; }
__global__ void pairs(double2* out, const double2* in) { double2 p = in[threadIdx.x]; p.x += p.y; out[threadIdx.x] = p; })"));
  for (const char* kernel : {"bodies", "vectors", "moved", "pairs"}) {
    const simt::Metrics metrics = gpu.launch(module.kernel(kernel), blocks_of(1, 1024), {gpu.out, gpu.in}).metrics;
    for (const std::string operation : {"ld", "st"}) {
      BOOST_TEST(metrics.at("l1tex__t_requests_pipe_lsu_mem_global_op_" + operation + ".sum") == 32, kernel);
      BOOST_TEST(metrics.at("l1tex__t_sectors_pipe_lsu_mem_global_op_" + operation + ".sum") == 512, kernel);
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace warpglass::testing
