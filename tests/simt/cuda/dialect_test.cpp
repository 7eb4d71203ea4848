// Code that nvcc 13 compiles, at most with a warning, and clang does not.

#include "simt/cuda/compiler/nvcc_dialect.h"
#include "tests/simt/cuda/cuda_shell.h"
#include "tests/support/errors.h"
#include "warpglass/simt.h"

namespace warpglass::testing {

using simt::cuda::respell_for_clang;

BOOST_FIXTURE_TEST_SUITE(cuda_dialect, CudaFolder)

BOOST_AUTO_TEST_CASE(tokens_join_into_the_text_that_they_came_from) {
  const std::string source =
      "\xEF\xBB\xBF#error don't\r\n#line 40 \"a\\040b\"\nx = R\"-(\" // )-\" + 1'000; /* \n */\ty \\\n\"";
  simt::cuda::Tokens tokens = simt::cuda::tokenize(source, "f.cu");
  BOOST_TEST(simt::cuda::join_tokens(tokens) == source);
  const auto y = std::ranges::find(tokens, "y", &simt::cuda::Token::text);
  BOOST_TEST_REQUIRE((y != tokens.end()));
  BOOST_TEST((y->place == simt::cuda::Place{"a b", 41, 5}));
  BOOST_TEST(y[-2].text == "1'000");
}

BOOST_AUTO_TEST_CASE(only_launch_brackets_are_closed_up) {
  BOOST_TEST(respell_for_clang("k<T> << <n >> 1, 2 >> > (x);") == "k<T> <<< n >> 1, 2 >>>  (x);");
  BOOST_TEST(respell_for_clang("k << <f(\";\") /* ; */, {1, 2} >> >();") ==
             "k <<< f(\";\") /* ; */, dim3{1, 2} >>> ();");
  const std::string others = R"-(friend S& operator<< <>(S&, V<V<V<T> > >); puts("<< <1 >> >()"); V<V<V<T> > >(1);)-";
  BOOST_TEST(respell_for_clang(others) == others);
}

BOOST_AUTO_TEST_CASE(only_special_registers_get_a_second_percent_sign) {
  BOOST_TEST(respell_for_clang(R"(asm volatile("mov.u32 %0, %laneid; add %0, %%clock;" : "=r"(a%bc));)") ==
             R"(asm volatile("mov.u32 %0, %%laneid; add %0, %%clock;" : "=r"(a%bc));)");
  const std::string others =
      R"(asm("mov.u32 t, %laneid;"); printf("%ld", c ? a : b); plasma("%ld", c ? a : b); asm(]);)";
  BOOST_TEST(respell_for_clang(others) == others);
}

BOOST_AUTO_TEST_CASE(device_code_is_respelled) {
  file("lax.cu", R"(struct Vec { float x; __device__ Vec(float value = 0) : x(value) {} };
struct Counter { __host__ __device__ int next(); __device__ int lane(); int n; };
const int warpSize = 32; int Counter::next() { return n + warpSize / 32; }
int Counter::lane() { int id; asm("mov.u32 %0, %laneid;" : "=r"(id)); return id; }
__global__ void show(char* pointer) {
  __shared__ Vec row[2][2],
                 last;
  extern __shared__ int sized[32];
  __device__ __shared__ int both;
  last = row[1][1] = 3;
  sized[31] = both = Counter{4}.next();
  printf("%g %d %d %u\n", last.x, sized[31] + both, Counter{}.lane(), (unsigned)pointer);
}
int main() { show << <{1, 1}, 1 >> > ((char*)0x100000007); })");
  const Finished finished = shell("warpglass run lax.cu");
  BOOST_TEST(finished.out == "3 10 0 7\n", finished.err);
  check_contains(finished.err, {"lax.cu:6: warning: the constructor", "lax.cu:8: warning: an extern __shared__"});
}

BOOST_AUTO_TEST_CASE(warp_size_may_be_declared_again) {
  file("again.cu", R"(extern const int warpSize;
__global__ void show() { printf("%d\n", warpSize); }
int main() { show<<<1, 1>>>(); return cudaDeviceSynchronize(); })");
  const Finished finished = shell("warpglass run again.cu");
  BOOST_TEST(finished.out == "32\n", finished.err);
}

BOOST_AUTO_TEST_CASE(a_programs_macros_do_not_reach_our_templates) {
  file("macros.cu", R"(#define T 256
#include <cooperative_groups/reduce.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <mma.h>
__global__ void show() {
#pragma unroll
  if (K > 0) printf("%d\n", A + K + N + T);
}
int main() { show<<<1, 1>>>(); return cudaDeviceSynchronize(); })");
  const Finished finished = shell("warpglass run -DA=1 -DK=2 -DN=4 macros.cu");
  BOOST_TEST(finished.out == "263\n", finished.err);
}

BOOST_AUTO_TEST_CASE(a_copy_of_a_struct_leaves_unwritten_what_was_so) {
  file("copy.cu", R"(__global__ void copy(int4* cells) {
  cells[threadIdx.x].x = 1;
  __syncthreads();
  cells[64 + threadIdx.x] = cells[63 - threadIdx.x];
  __syncthreads();
  cells[threadIdx.x].y = cells[127 - threadIdx.x].w + 1;
}
int main() { int4* cells; cudaMalloc(&cells, 2048); copy<<<1, 64>>>(cells); return cudaFree(cells); })");
  check_contains(shell("warpglass run copy.cu").err, {"copy.cu:6: warning: unwritten-read", "0 errors, 1 warning"});
}

BOOST_AUTO_TEST_CASE(a_finding_in_a_library_stands_at_the_programs_call) {
  file("sum.cu", R"(#include <thrust/reduce.h>
int main() {
  float* fresh; cudaMalloc(&fresh, 256);
  thrust::reduce(thrust::device_ptr<float>(fresh), thrust::device_ptr<float>(fresh + 64));
  return cudaFree(fresh);
})");
  check_contains(shell("warpglass run sum.cu").err, {"sum.cu:4: warning: unwritten-read"});
}

BOOST_AUTO_TEST_CASE(host_code_is_respelled) {
  file("old.cpp", R"(#include <stdio.h>
#define LEAVE_IF(condition) if (condition) return
main(int count, char* words) {
  int n = count + 2;
  int grid[n][n] = {{1, 2},
                    {3, 4, 5},}, zeros[n][n] = {0}, *after = grid[1];
  for (int i = 0; i < 9; ++i) printf("%d", grid[i / 3][i % 3] + zeros[i / 3][i % 3]);
  printf(" %d", after[2]);
  LEAVE_IF(count > 1);
  if (count == 1) return;
  return 9;
})");
  check_output("warpglass run old.cpp", "120345000 5");
}

BOOST_AUTO_TEST_CASE(old_c_compiles) {
  file("old.c",
       "static n = 3;\nadd(a, b) { return a + b; }\nmain() { int* p = n; if (!p) return; printf(\"%d\", add(p, 4)); "
       "return 0; }");
  check_output("warpglass run old.c", "7");
}

BOOST_AUTO_TEST_CASE(text_is_respelled_too) {
  const std::string sized = "__global__ void k(int* x) { extern __shared__ int s[8]; s[*x] = 1; *x = s[2]; }";
  check_contains(simt::compile_cuda(sized, "my kernel.cu"), {".shared"});
}

BOOST_AUTO_TEST_CASE(a_submission_is_respelled_and_refused_like_any_file) {
  const std::string right = read_file(TESTS_DIR "/workloads/lessons/right/threads.cu");
  file("mine.cu", right + "\n__global__ void spare(int* x) { extern __shared__ int s[8]; *x = s[*x]; }\n");
  check_fails("warpglass lesson check threads mine.cu", 0, {});
  file("mine.cu", right + "\n#include <cudnn.h>\n");
  check_contains(shell("warpglass lesson check threads mine.cu 2>&1").out, {"cuDNN is not supported"});
}

BOOST_AUTO_TEST_CASE(what_cannot_be_respelled_gets_advice) {
  file("step.cpp", "\nvoid* next(void* p) { return p + 4; }");
  check_fails("warpglass cc -c step.cpp", 100, {"step.cpp:2: to change: cast the pointer to char*"});
}

BOOST_AUTO_TEST_CASE(what_nvcc_refuses_too_is_shown_as_it_was_written) {
  file("wrong.cpp", "void f() { return 1; }\nstruct A { A(int); };\nA g() { return; }\n");
  const Finished finished = shell("warpglass cc -c wrong.cpp");
  BOOST_TEST(finished.status == 100);
  check_contains(finished.err, {"wrong.cpp:1:", "wrong.cpp:3:"});
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace warpglass::testing
