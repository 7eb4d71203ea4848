#include <cstring>

#include "simt/base/npy.h"
#include "tests/simt/cuda/cuda_shell.h"

namespace warpglass::testing {
namespace {

class SaxpyShell : public CudaShell {
 public:
  SaxpyShell() {
    files().file("saxpy.cu",
                 "__global__ void saxpy(int n, float a, const float* x, float* y) {\n"
                 "  const int i = threadIdx.y * blockDim.x + threadIdx.x;\n"
                 "  if (i < n) y[i] += a * x[i];  // reads\n"
                 "}\n");
    save("x.npy", {1, 2, 3});
    save("y.npy", {10, 20, 30});
  }

  static std::string launch(std::string_view arguments) {
    return fmt::format("warpglass launch saxpy.cu saxpy --grid 1 --block 2,2 --json run.json {}", arguments);
  }

  static void save(std::string_view name, const std::vector<float>& values) {
    const std::span<const std::byte> bytes = std::as_bytes(std::span(values));
    write_npy(files().path(name), {.shape = {values.size()}, .bytes = {bytes.begin(), bytes.end()}});
  }

  static std::vector<float> load(std::string_view name) {
    const NpyArray array = read_npy(files().path(name));
    std::vector<float> values(array.size());
    std::memcpy(values.data(), array.bytes.data(), array.bytes.size());
    return values;
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(cuda_launch, SaxpyShell)

BOOST_AUTO_TEST_CASE(results_go_back_to_their_file_or_to_another) {
  BOOST_TEST(files().shell(launch("3 -2 x.npy y.npy:other.npy")).status == 0);
  BOOST_TEST(load("other.npy") == (std::vector<float>{8, 16, 24}));
  BOOST_TEST(files().shell(launch("2 0.5 x.npy y.npy")).status == 0);
  BOOST_TEST(load("y.npy") == (std::vector<float>{10.5, 21, 30}));
  BOOST_TEST(files().shell(launch("0x3 2 x.npy float32:1x3:new.npy")).status == 0);
  BOOST_TEST(load("new.npy") == (std::vector<float>{2, 4, 6}));
}

BOOST_AUTO_TEST_CASE(ptx_is_launched_as_it_is) {
  BOOST_TEST(
      files()
          .shell("warpglass cc -ptx saxpy.cu && warpglass launch saxpy.ptx saxpy --grid 1 --block 3 3 1 x.npy y.npy")
          .status == 0);
  BOOST_TEST(load("y.npy") == (std::vector<float>{11, 22, 33}));
}

BOOST_AUTO_TEST_CASE(a_fault_leaves_the_arrays_alone) {
  files().check_fails(launch("4 1 x.npy y.npy"), 101, {});
  finding_at("out-of-bounds", "saxpy.cu", "reads");
  BOOST_TEST(load("y.npy") == (std::vector<float>{10, 20, 30}));
}

BOOST_AUTO_TEST_CASE(arguments_must_suit_the_parameters) {
  files().check_fails(launch("3 1 x.npy"), 2, {"takes 4 arguments, not 3"});
  files().check_fails(launch("2.5 1 x.npy y.npy"), 2, {"argument 1 of saxpy"});
  files().check_fails(launch("5000000000 1 x.npy y.npy"), 2, {"argument 1 of saxpy"});
  files().check_fails(launch("3 x.npy x.npy y.npy"), 2, {"argument 2 of saxpy is a number"});
  files().check_fails(launch("3 1 x.npy absent.npy"), 2, {"absent.npy"});
  files().check_fails(launch("3 1 x.npy y.npy --block 1,2,3,4"), 2, {"--block"});
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace warpglass::testing
