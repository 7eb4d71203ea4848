// Three tensors of 32 words lie side by side in one allocation, and a kernel gets the first two.
#include "simt/exec/memory_pool.h"
#include "simt/instruments/instrumented_gpu.h"
#include "tests/support/gpu.h"

namespace warpglass::simt {
namespace {

struct Pool {
  static constexpr std::uint64_t kBytes = 128;

  Pool() {
    for (std::uint64_t i = 0; i < 3; ++i)
      gpu.memory().pool().hand_out(*gpu.memory().find(first), first + i * kBytes, kBytes, fmt::format("number {}", i));
    gpu.assume_written(first + kBytes);
    gpu.submission.knows_tensors = true;
  }

  /// The message of the one finding, after its kind. In `body`, %rd1 is four times the thread's index.
  std::string finding_of(const std::string& body, bool is_trusted = false) {
    LoadedKernel& kernel = gpu.load(testing::ptx_kernel("mul.wide.u32 %rd1, %t, 4;" + body), "k.ptx").kernel("k");
    kernel.is_trusted = is_trusted;
    const std::array<std::uint64_t, 2> pointers{first, first + kBytes};
    try {
      gpu.launch(kernel, {.block = {32}}, std::as_bytes(std::span(pointers)));
    } catch (const KernelError& error) {
      return error.finding().kind + ": " + error.finding().message;
    }
    const std::vector<Finding>& findings = gpu.last_findings();
    return findings.empty() ? "" : findings[0].kind + ": " + findings[0].message;
  }

  InstrumentedGpu gpu{{.device = "tiny", .mode = Mode::Functional, .checks = Checks::All}};
  DeviceAddress first = gpu.memory().allocate(4096);
};

constexpr auto kStoreOneOn = "add.u64 %rd2, %out, %rd1; st.global.u32 [%rd2 + 4], %t;";
constexpr auto kCopyOutToIn =
    "add.u64 %rd2, %out, %rd1; ld.global.u32 %r1, [%rd2]; add.u32 %r1, %r1, 1; add.u64 %rd3, %in, %rd1;"
    "st.global.u32 [%rd3], %r1;";

BOOST_FIXTURE_TEST_SUITE(pool, Pool)

BOOST_AUTO_TEST_CASE(an_overrun_into_another_argument_is_found) {
  BOOST_TEST(finding_of(kStoreOneOn)
                 .ends_with("0 bytes past the end of a 128-byte tensor number 0, and 0 bytes into a 128-byte tensor "
                            "number 1"));
  BOOST_TEST(finding_of("add.u64 %rd2, %in, %rd1; st.global.u32 [%rd2 + -4], %t;")
                 .find("4 bytes before a 128-byte tensor number 1") != std::string::npos);
}

BOOST_AUTO_TEST_CASE(a_pointer_is_followed_round_a_loop) {
  const auto rounds = [&](int count) {
    return finding_of(
        fmt::format("add.u64 %rd2, %out, %rd1; mov.u32 %r1, %ctaid.x; again: st.global.u32 [%rd2], %t;"
                    "add.u64 %rd2, %rd2, 128; add.u32 %r1, %r1, 1; setp.lt.u32 %p1, %r1, {}; @%p1 bra again;",
                    count));
  };
  BOOST_TEST(rounds(1) == "");
  BOOST_TEST(rounds(2).starts_with("out-of-bounds"));
}

BOOST_AUTO_TEST_CASE(a_pointer_of_several_origins_may_reach_any_tensor_but_no_gap) {
  const std::string choice = "setp.lt.u32 %p1, %t, 16; selp.u64 %rd2, %out, %in, %p1; add.u64 %rd2, %rd2, %rd1;";
  BOOST_TEST(finding_of(choice + "st.global.u32 [%rd2], %t;") == "");
  BOOST_TEST(finding_of("setp.lt.u32 %p1, %t, 16; mov.u64 %rd2, %out; @%p1 mov.u64 %rd2, %in;"
                        "add.u64 %rd2, %rd2, %rd1; st.global.u32 [%rd2], %t;") == "");
  BOOST_TEST(finding_of("sub.u64 %rd2, %in, %out; add.u64 %rd2, %rd2, %rd1; add.u64 %rd2, %out, %rd2;"
                        "st.global.u32 [%rd2], %t;") == "");
  BOOST_TEST(finding_of(choice + "st.global.u32 [%rd2 + 256], %t;").starts_with("out-of-bounds"));
}

BOOST_AUTO_TEST_CASE(a_pointer_that_bounds_the_tensor_before_it_may_be_that_tensors_end) {
  const std::string from_end = "sub.u64 %rd2, %in, %rd1; add.u64 %rd2, %rd2, -4;";
  BOOST_TEST(finding_of(from_end + "setp.ge.u64 %p1, %rd2, %out; @%p1 st.global.u32 [%rd2], %t;") == "");
  BOOST_TEST(finding_of(from_end + "sub.u64 %rd3, %in, %out; setp.lt.u64 %p1, %rd1, %rd3;"
                                   "@%p1 st.global.u32 [%rd2], %t;") == "");
  BOOST_TEST(finding_of("add.u64 %rd2, %in, %rd1; setp.ne.u64 %p1, %in, %out; @%p1 st.global.u32 [%rd2], %t;") == "");
  BOOST_TEST(finding_of("add.u64 %rd2, %out, %rd1; setp.le.u64 %p1, %rd2, %in; @%p1 st.global.u32 [%rd2 + 4], %t;")
                 .starts_with("out-of-bounds"));
}

BOOST_AUTO_TEST_CASE(a_tensor_that_was_taken_back_is_freed) {
  gpu.memory().pool().take_back(first);
  BOOST_TEST(finding_of(kStoreOneOn).starts_with("use-after-free"));
}

BOOST_AUTO_TEST_CASE(a_trusted_kernel_is_not_checked_and_is_taken_to_write_its_arguments) {
  BOOST_TEST(finding_of(kCopyOutToIn).starts_with("unwritten-read"));
  BOOST_TEST(finding_of(kStoreOneOn, true) == "");
  BOOST_TEST(finding_of(kCopyOutToIn) == "");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace warpglass::simt
