// Random divergent kernels against the same source run on the host. To try other seeds:
//   test_simt_isa -t random_kernels_agree_with_the_host -- 2 3 4
#include <sstream>

#include "simt/cuda/process.h"
#include "simt/cuda/toolkit.h"
#include "simt/instruments/instrumented_gpu.h"
#include "tests/simt/isa/random_program.h"
#include "tests/support/gpu.h"

namespace warpglass::testing {
namespace {

constexpr unsigned kRandomKernels = 8;
constexpr unsigned kRandomBlocks = 2;
constexpr unsigned kRandomThreads = 48;  // The second warp is half empty.
constexpr unsigned kRandomInputs = 256;

using Digests = std::vector<std::uint64_t>;

std::vector<Digests> digests_on_the_host(const std::string& source) {
  using simt::cuda::Process;
  simt::cuda::TemporaryFolder folder;
  const std::string program = folder.new_file("");
  const Process::Result built = Process({simt::cuda::clang_program(), "-std=c++17", "-w", "-Wno-c++11-narrowing", "-x",
                                         "c++", "-", "-o", program})
                                    .finish(source);
  BOOST_REQUIRE_MESSAGE(built.succeeded, built.output);
  std::istringstream printed(Process({program}).finish().output);
  std::vector digests(kRandomKernels, Digests(std::size_t{kRandomBlocks} * kRandomThreads));
  for (Digests& kernel : digests) {
    for (std::uint64_t& digest : kernel) printed >> digest;
  }
  BOOST_REQUIRE(printed.good());
  return digests;
}

void check_digests(const std::string& ptx, simt::Mode mode, const simt::lower::Passes& passes,
                   const std::vector<Digests>& expected) {
  std::vector<std::uint32_t> inputs(kRandomInputs);
  for (std::uint32_t i = 0; i < kRandomInputs; ++i) inputs[i] = (i + 1) * 2654435761U;
  const TestGpu gpu(mode);
  const simt::Buffer in = gpu.upload(inputs);
  simt::LoadedModule& module = gpu.gpu().load(ptx, "random.ptx", passes);
  for (unsigned index = 0; index < expected.size(); ++index) {
    const simt::Buffer out = gpu.upload(Digests(expected[index].size()));
    const std::array addresses{out.address(), in.address()};
    gpu.gpu().launch(module.kernel(fmt::format("k{}", index)), blocks_of(kRandomBlocks, kRandomThreads),
                     std::as_bytes(std::span(addresses)));
    BOOST_TEST((out.to_vector<std::uint64_t>() == expected[index]), "kernel k" << index << " differs from the host");
  }
}

void check_seed(unsigned seed) {
  using simt::lower::Passes;
  const std::string source = fmt::format("#define BLOCKS {}\n#define THREADS {}\n#define INPUTS {}\n", kRandomBlocks,
                                         kRandomThreads, kRandomInputs) +
                             read_file(TESTS_DIR "/simt/isa/random_frame.cuh") + random_kernels(seed, kRandomKernels);
  const std::vector<Digests> expected = digests_on_the_host(source);
  const std::map<std::string, Passes> variants{{"all passes", {}},
                                               {"no folding", {.fold = false}},
                                               {"no predication", {.predicate = false}},
                                               {"no merging", {.merge_shared = false}},
                                               {"no hoisting", {.hoist_loads = false}},
                                               {"no unrolling", {.unroll = false}},
                                               {"no spills", {.spill = false}}};
  for (const std::string flag : {"-O3", "-G"}) {
    const std::string ptx = simt::compile_cuda(source, "random.cu", {flag});
    for (const auto& [name, passes] : variants) {
      BOOST_TEST_INFO_SCOPE(fmt::format("seed {}, {}, {}", seed, flag, name));
      check_digests(ptx, simt::Mode::Functional, passes, expected);
    }
    BOOST_TEST_INFO_SCOPE(fmt::format("seed {}, {}, timed", seed, flag));
    check_digests(ptx, simt::Mode::Timed, {}, expected);
  }
}

}  // namespace

BOOST_AUTO_TEST_CASE(random_kernels_agree_with_the_host) {
  const auto& suite = boost::unit_test::framework::master_test_suite();
  if (suite.argc == 1) check_seed(1);
  for (int argument = 1; argument < suite.argc; ++argument) check_seed(std::stoul(suite.argv[argument]));
}

}  // namespace warpglass::testing
