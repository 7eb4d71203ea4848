// What we lack ends with status 103, its name and the program's line. What ptxas refuses ends with 100.

#include "simt/base/text.h"
#include "simt/cuda/toolkit.h"
#include "tests/simt/cuda/cuda_shell.h"
#include "tests/support/errors.h"
#include "tests/support/gpu.h"

namespace warpglass::testing {
namespace {

/// The words of a list in the toolkit, but for its comments.
std::vector<std::string> listed_words(const char* name) {
  const std::string text = read_file(std::filesystem::path(TESTS_DIR "/../simt/cuda/toolkit/unsupported") / name);
  std::vector<std::string> words;
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with('#')) continue;
    for (const std::string_view word : split(line, ' ')) words.emplace_back(word);
  }
  return words;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(cuda_refusals, CudaFolder)

BOOST_AUTO_TEST_CASE(names_that_we_lack_are_refused_at_their_lines) {
  file("lacks.cpp", R"(#include <cuda.h>
#include <cuda_runtime.h>
#define CHECK(call) if (call) return 1
#define SHARE(p) cudaIpcGetMemHandle(0, p)
int main() {
  int n;
  CHECK(cudaDeviceGetAttribute(&n, cudaDevAttrMemSyncDomainCount, 0));
  SHARE(&n);
  CUtensorMap map;
})");
  check_fails("warpglass run lacks.cpp", 103,
              {"lacks.cpp:7: error: cudaDevAttrMemSyncDomainCount is not supported",
               "lacks.cpp:4: error: cudaIpcGetMemHandle", "lacks.cpp:9: error: CUtensorMap"});
}

BOOST_AUTO_TEST_CASE(device_features_that_we_lack_are_refused_at_their_lines) {
  check_error(ErrorKind::Unsupported, {"k.cu:2: error: __vadd4", "k.cu:3: error: __cluster_dims__"}, [] {
    return simt::compile_cuda(R"(
__global__ void add(unsigned* x) { *x = __vadd4(*x, 1); }
__global__ void __cluster_dims__(2) clustered() {})",
                              "k.cu");
  });
}

BOOST_AUTO_TEST_CASE(a_header_that_we_lack_is_refused_in_a_few_lines) {
  for (const std::string header : {"cublas.h", "cudnn.h", "cub/block/block_radix_sort.cuh"}) {
    file("uses.cpp", "\n#include <" + header + ">\nint main() { first(); second(); }\n");
    const Finished finished = shell("warpglass run uses.cpp");
    BOOST_TEST(finished.status == 103);
    check_contains(finished.err, {"uses.cpp:2", header});
    BOOST_TEST(std::ranges::count(finished.err, '\n') == 3);
  }
}

BOOST_AUTO_TEST_CASE(a_programs_own_mistakes_are_its_own_whatever_their_names) {
  file("own.cpp",
       "#include <cuda_runtime.h>\nint main() { cudaFoo(nppx, texture, cufftish, CU_MINE, cudaGraphicsX); cudaFree(1, "
       "2); }\n");
  file("include.cpp", "#include \"cuda/kernels.h\"\n");
  file("link.cpp", "void cudaHelper();\nint main() { cudaHelper(); }\n");
  for (const std::string source : {"own.cpp", "include.cpp", "link.cpp"})
    check_fails("warpglass run " + source, 100, {});
}

BOOST_AUTO_TEST_CASE(a_library_that_we_lack_is_refused_only_if_it_is_called) {
  file("idle.c", "int main(void) { return 0; }\n");
  file("sparse.c", "int cusparseDestroy(int);\nint main(void) { return cusparseDestroy(0); }\n");
  check_fails("warpglass run idle.c -l cusparse", 0, {});
  check_fails("warpglass run sparse.c -l cusparse", 103, {"cusparseDestroy", "cuSPARSE"});
}

BOOST_AUTO_TEST_CASE(a_built_program_runs_until_it_calls_a_function_that_we_lack) {
  file("built.c", R"(#include <stdio.h>
int cuTensorMapEncodeTiled(void), cudaMemPoolCreate(void);
int main(int count, char** words) {
  puts("started");
  if (count == 2) cuTensorMapEncodeTiled();
  if (count == 3) cudaMemPoolCreate();
  return 0;
})");
  check_output("eval \"$(warpglass env)\" && gcc -g built.c -lcuda -lcudart -Wl,-z,now && warpglass run a.out",
               "started\n");
  check_fails("warpglass run a.out -- 1", 103, {"cuTensorMapEncodeTiled", "built.c:5"});
  check_fails("warpglass run a.out -- 1 2", 103, {"cudaMemPoolCreate", "built.c:6"});
}

BOOST_AUTO_TEST_CASE(a_built_program_that_needs_a_library_that_we_lack_is_refused) {
  file("sparse.c", "int cusparseDestroy(int plan) { return plan; }\n");
  file("main.c", "int cusparseDestroy(int);\nint main(void) { return cusparseDestroy(0); }\n");
  check_fails(
      "gcc -shared sparse.c -o sparse.so -Wl,-soname=libcusparse.so.1 && gcc main.c sparse.so && warpglass run a.out",
      103, {"libcusparse.so.1", "cuSPARSE"});
}

// A namespace clashes with any other declaration of its name.
BOOST_AUTO_TEST_CASE(nothing_that_we_have_is_listed_as_lacking) {
  std::string source;
  for (const char* header : {"cuda.h", "cuda_bf16.h", "cuda_fp16.h", "cublasLt.h", "cublas_v2.h", "cufftXt.h",
                             "curand.h", "curand_kernel.h", "math_constants.h", "nvtx3/nvToolsExt.h"})
    source += fmt::format("#include <{}>\n", header);
  for (const std::string& name : listed_words("names.txt")) {
    if (name.find_first_of(":*") == std::string::npos)
      source += fmt::format("#ifdef {0}\n#error {0}\n#endif\nnamespace {0} {{}}\n", name);
  }
  check_contains(simt::compile_cuda(source), {".version"});
  for (const std::string& header : listed_words("headers.txt")) {
    const bool is_file = header.find_first_of("./") != std::string::npos && !header.starts_with('(');
    BOOST_TEST(!(is_file && is_regular_file(simt::cuda::toolkit_headers() / header)), header);
  }
}

// ptxas 13.0 allows 0xc000 bytes of static shared memory to a kernel, and 0x10000 of constants to a file.
BOOST_AUTO_TEST_CASE(memory_past_ptxass_limits_is_refused) {
  file("shared.cu", "__global__ void k(int i) { __shared__ volatile char a[49000], b[153]; a[i] = b[i]; }");
  file("constant.cu",
       "__constant__ float a[10000];\nconst __constant__ float b[10000] = {1};\n__global__ void k(float* x, int i) { "
       "*x = a[i] + b[i]; }");
  check_fails("warpglass cc -c shared.cu", 100, {"shared.cu", "49153 bytes", "extern __shared__"});
  check_fails("warpglass cc -c constant.cu", 100, {"constant.cu", "80000 bytes"});

  const TestGpu gpu;
  const auto with_shared = [](int bytes) {
    return ptx_kernel(fmt::format(".shared .b8 s[{}]; st.shared.u8 [s], %h0;", bytes));
  };
  BOOST_CHECK_NO_THROW(static_cast<void>(gpu.load_ptx(with_shared(49152))));
  check_error(ErrorKind::Compile, {"49153"}, [&] { return gpu.load_ptx(with_shared(49153)); });
}

BOOST_AUTO_TEST_CASE(const_device_variables_are_not_constant_memory) {
  file("table.cu", R"(__device__ const int table[20000] = {5, 6, 7};
__global__ void show(int i) { printf("%d", table[i]); }
int main() { show<<<1, 1>>>(2); })");
  check_output("warpglass run table.cu", "7");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace warpglass::testing
