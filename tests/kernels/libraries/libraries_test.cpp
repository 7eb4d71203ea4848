// The programs in programs/ compare the libraries with arithmetic on the host. This runs them as a user would.
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "tests/support/process.h"

namespace warpglass::testing {
namespace {

/// One folder and one cache for all cases, so that each program compiles once.
const Shell& programs() {
  static const Shell shared;
  static const bool is_ready = [] {
    std::filesystem::copy(TESTS_DIR "/kernels/libraries/programs", shared.folder());
    return ::setenv("WARPGLASS_CACHE", shared.path("cache").c_str(), 1) == 0;
  }();
  BOOST_REQUIRE(is_ready);
  return shared;
}

std::string command_for(std::string_view program, std::string_view scenario, std::string_view options = "") {
  return fmt::format("warpglass run {}.cu --json run.json {} -- {}", program, options, scenario);
}

nlohmann::json last_run() { return nlohmann::json::parse(read_file(programs().path("run.json"))); }

/// Every check of each scenario holds, and no checker has anything to say.
void check_passes(std::string_view program, std::initializer_list<std::string_view> scenarios,
                  std::string_view options = "") {
  for (const std::string_view scenario : scenarios) {
    const Finished finished = programs().shell(command_for(program, scenario, options));
    BOOST_TEST_CONTEXT(scenario << ": " << finished.err) {
      BOOST_TEST(finished.out == "done\n");
      BOOST_TEST_REQUIRE(finished.status == 0);
      BOOST_TEST(last_run()["findings"].empty());
    }
  }
}

BOOST_AUTO_TEST_CASE(gemm_agrees_with_the_host_and_runs_the_matmul_kernel) {
  check_passes("blas", {"batches", "sixteen_bits", "gemm"});
  check_contains(last_run().dump(), {"tensor_matmul_register_tiled<double"});
  BOOST_TEST(last_run()["findings"].empty());  // Nor is there advice on a kernel that only stands in for NVIDIA's.
  check_passes("blas", {"large_tiles"}, "--mode functional");
  check_contains(last_run().dump(), {"<float, 64, 64", "<float, 128, 64", "<float, 16, 64", "<float, 64, 16"});
}

BOOST_AUTO_TEST_CASE(narrow_factors_go_to_tensor_cores) {
  check_passes("blas", {"tensor_cores"}, "--mode functional");
  check_contains(last_run().dump(), {"tensor_matmul_tensor_core<float", "tensor_matmul_tensor_core<__nv_bfloat16"});
}

BOOST_AUTO_TEST_CASE(scaling_bias_and_activation_take_no_launch_of_their_own) {
  for (const char* program : {"blas", "lt"}) {
    check_passes(program, {"one_launch"});
    BOOST_TEST(last_run()["launches"].size() == 1);
  }
}

BOOST_AUTO_TEST_CASE(cublaslt_agrees_with_the_host) {
  check_passes("lt", {"layouts", "forward", "backward", "sixteen_bits", "descriptors", "heuristic", "errors"},
               "--mode functional");
}

BOOST_AUTO_TEST_CASE(a_program_linked_to_nvidias_cublaslt_gets_ours) {
  programs().file("theirs.c", "unsigned long cublasLtGetVersion(void) { return 1; }\n");
  programs().file("versions", "libcublasLt.so.13 { global: *; };");
  programs().file("asks.c",
                  "unsigned long cublasLtGetVersion(void);\nint main(void) { return cublasLtGetVersion() == 1; }\n");
  programs().check_fails(
      "gcc -shared theirs.c -o theirs.so -Wl,-soname=libcublasLt.so.13,--version-script=versions && "
      "gcc asks.c theirs.so -o asks && warpglass run ./asks",
      0, {});
}

BOOST_AUTO_TEST_CASE(a_stand_in_for_pytorch_hides_no_library_that_a_program_brought) {
  programs().file("brought.c", "int cusparseCreate(void) { return 7; }\n");
  programs().file("calls.c", "int cusparseCreate(void);\nint main(void) { return cusparseCreate() != 7; }\n");
  programs().check_fails(
      "gcc -shared brought.c -o libcusparse.so.12 -Wl,-soname=libcusparse.so.12 && "
      "gcc calls.c libcusparse.so.12 -Wl,--enable-new-dtags,-rpath,$PWD -o calls && warpglass run ./calls",
      0, {});
}

BOOST_AUTO_TEST_CASE(other_routines_agree_with_the_host) {
  check_passes("blas", {"vectors", "matrices", "copies_and_modes", "special_values", "solvers"});
}

BOOST_AUTO_TEST_CASE(reduced_precision_rounds_the_factors_where_the_device_has_it) {
  check_passes("blas", {"reduced_precision"});
  check_passes("blas", {"reduced_precision"}, "--device t4");
}

BOOST_AUTO_TEST_CASE(bad_arguments_return_a_status_and_name_the_cause) {
  check_passes("blas", {"errors"});
  programs().check_fails(command_for("blas", "unchecked"), 0,
                         {"cublasSgemm failed with CUBLAS_STATUS_INVALID_VALUE", "lda is 2"});
  const nlohmann::json finding = last_run()["findings"].at(0);
  BOOST_TEST(finding["kind"] == "api-error");
  BOOST_TEST(finding["file"] == "blas.cu");
}

BOOST_AUTO_TEST_CASE(what_is_missing_is_refused_by_name) {
  programs().check_fails(command_for("lt", "scaled"), 103, {"CUBLASLT_MATMUL_DESC_A_SCALE_POINTER is not supported"});
  programs().check_fails(command_for("lt", "relu_mask"), 103, {"CUBLASLT_EPILOGUE_RELU_AUX is not supported"});
  programs().check_fails(command_for("lt", "tiled_order"), 103, {"CUBLASLT_ORDER_COL32 is not supported"});
  programs().check_fails(command_for("rand", "quasirandom"), 103, {"quasirandom"});
  programs().check_fails(command_for("rand", "twister"), 103, {"CURAND_RNG_PSEUDO_MTGP32"});
  programs().check_fails(command_for("rand", "seeded_ordering"), 103, {"CURAND_ORDERING_PSEUDO_SEEDED"});
  programs().file("solve.cu", "#include <cublas_v2.h>\nint main() { cublasSsyrk(); }\n");
  programs().check_fails("warpglass run solve.cu", 103, {"solve.cu:2: error: cublasSsyrk is not supported"});
}

BOOST_AUTO_TEST_CASE(random_numbers_follow_their_distributions) {
  check_passes("rand", {"host_api", "device_api", "known_answers"});
}

BOOST_AUTO_TEST_CASE(random_numbers_are_nvidias) {
  check_passes("rand", {"states_as_nvidias", "generators_as_nvidias", "long_sequence"}, "--mode functional");
}

BOOST_AUTO_TEST_CASE(thrust_agrees_with_the_standard_library) {
  check_passes("thrust",
               {"containers", "transforms", "reductions", "scans", "compaction", "sorting", "random_numbers"});
  check_passes("thrust", {"long_scan"}, "--mode functional");
  check_passes("complex", {"functions"});
}

BOOST_AUTO_TEST_CASE(cub_agrees_with_the_standard_library) { check_passes("cub", {"collectives", "algorithms"}); }

BOOST_AUTO_TEST_CASE(cufft_agrees_with_the_definition) { check_passes("fft", {"transforms"}); }

BOOST_AUTO_TEST_CASE(thrust_throws_when_the_device_fails) {
  const Finished finished = programs().shell(command_for("thrust", "exceptions"));
  BOOST_TEST(finished.out == "bad_alloc\nillegal address\ndone\n");
  BOOST_TEST(finished.status == 101);
}

BOOST_AUTO_TEST_CASE(cublas_brings_in_the_standard_headers_that_nvidias_does) {
  programs().file("norm.cpp", "#include <cublas_v2.h>\nint main() { return sqrt(strlen(\"\")); }\n");
  programs().check_fails("eval \"$(warpglass env)\" && g++ norm.cpp -lcublas -lcufft && ./a.out", 0, {});
}

BOOST_AUTO_TEST_CASE(a_c_program_links_the_libraries_after_env) {
  programs().file("plain.c", R"(#include <cublasLt.h>
    #include <curand.h>
    int main(void) {
      cublasLtHandle_t lt; cublasHandle_t blas; curandGenerator_t generator; float *x, sum;
      return cublasLtCreate(&lt) || cublasCreate(&blas) || cudaMalloc((void**)&x, 4000) ||
             curandCreateGenerator(&generator, CURAND_RNG_PSEUDO_DEFAULT) || curandGenerateUniform(generator, x, 1000) ||
             cublasSasum(blas, 1000, x, 1, &sum) || cudaFree(x) || sum < 460 || sum > 540;
    })");
  programs().check_fails("eval \"$(warpglass env)\" && cc plain.c -lcublas -lcublasLt -lcurand -lcudart && ./a.out", 0,
                         {"rand_generate", "blas_reduce"});
}

}  // namespace
}  // namespace warpglass::testing
