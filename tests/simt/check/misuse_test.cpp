#include "simt/instruments/instrumented_gpu.h"
#include "tests/simt/check/support.h"

namespace warpglass::testing {
namespace {

const CheckedKernels& misusing() {
  static const CheckedKernels kernels("misuse.cu");
  return kernels;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(barriers)

BOOST_AUTO_TEST_CASE(barriers_that_are_not_aligned_may_be_met_from_two_lines) {
  misusing().expect("unaligned_barriers", blocks_of(1, 64));
}

BOOST_AUTO_TEST_CASE(an_asynchronous_copy_needs_its_wait_and_then_a_barrier) {
  misusing().expect("awaited_copy", blocks_of(1, 64));
  misusing().expect("copy_under_way", blocks_of(1, 64), {"error race read copy"});
  misusing().expect("store_under_copy", blocks_of(1, 64), {"error race store copy"});
  misusing().expect("wait_after_barrier", blocks_of(1, 64), {"error race read copy"});
}

BOOST_AUTO_TEST_CASE(all_threads_must_reach_the_same_barrier) {
  for (const unsigned threads : {32, 64}) {
    const Findings findings = misusing().run("two_places", blocks_of(1, threads));
    BOOST_TEST_REQUIRE(findings.size() == 1);
    BOOST_TEST(findings[0].kind == "barrier");
    BOOST_TEST(std::min(findings[0].where.line, findings[0].other->line) ==
               misusing().file().line_of("two_places: first"));
    BOOST_TEST(std::max(findings[0].where.line, findings[0].other->line) ==
               misusing().file().line_of("two_places: second"));
    misusing().expect("skipped", blocks_of(1, threads), {"error barrier barrier"});
  }
  misusing().expect("skipped_in_loop", blocks_of(1, 64), {"error barrier barrier"});
  misusing().expect("uneven_trips", blocks_of(1, 64), {"error barrier barrier"});
  misusing().expect("uneven_trips", blocks_of(1, 48));
}

BOOST_AUTO_TEST_CASE(threads_that_have_returned_are_not_waited_for) {
  const CheckedKernels unoptimised("misuse.cu", {"-G"});
  for (const CheckedKernels* kernels : {&misusing(), &unoptimised}) {
    for (const char* kernel : {"returns_early", "stores_and_returns", "returns_in_loop", "right_masks"}) {
      kernels->expect(kernel, blocks_of(1, 64));
    }
    kernels->expect("whole_blocks_skip", blocks_of(2, 64));
  }
}

BOOST_AUTO_TEST_CASE(a_mask_names_the_lanes_that_call) {
  for (const char* kernel : {"own_lane_missing", "masks_differ", "mask_too_wide", "others_at_barrier"}) {
    misusing().expect(kernel, blocks_of(1, 32), {"error barrier call"});
    misusing().expect(kernel, blocks_of(1, 16));
  }
}

// The PTX ISA leaves mma undefined unless every thread of the warp executes it.
BOOST_AUTO_TEST_CASE(a_matrix_operation_needs_a_whole_warp) {
  for (const unsigned threads : {16, 48})
    misusing().expect("matrix_product", blocks_of(1, threads), {"error barrier call"});
  for (const unsigned threads : {32, 80}) misusing().expect("matrix_product", blocks_of(1, threads));
}

BOOST_AUTO_TEST_SUITE_END()

BOOST_AUTO_TEST_SUITE(unwritten_reads)

BOOST_AUTO_TEST_CASE(in_global_and_shared_memory) {
  misusing().expect("reads_fresh", blocks_of(1, 32), {"warning unwritten-read read"});
  misusing().expect("adds_to_fresh", blocks_of(1, 32), {"warning unwritten-read add"});
  misusing().expect("short_tile", blocks_of(1, 64));
  misusing().expect("short_tile", blocks_of(2, 64), {"warning unwritten-read read"});
  const simt::Finding last_word = misusing().run("short_tile", blocks_of(2, 64)).front();
  BOOST_TEST((last_word.block.x == 1 && last_word.thread.x == 60 && last_word.count == 4));
  BOOST_TEST(last_word.message.find("tile[63]") != std::string::npos);
}

BOOST_AUTO_TEST_CASE(padding_and_variables_are_no_finding) {
  misusing().expect("padded", blocks_of(1, 64));
  misusing().expect("reads_variables", blocks_of(1, 2));
}

BOOST_AUTO_TEST_CASE(copies_fills_and_earlier_launches_write) {
  const TestGpu device = checking_gpu(simt::Mode::Functional);
  simt::InstrumentedGpu& gpu = device.gpu();
  const simt::Module module = device.load_ptx(misusing().file().ptx());
  const auto unwritten_of_64 = [&](std::uint64_t address) {
    const Findings findings =
        device.launch(module.kernel("reads_fresh"), blocks_of(1, 64), {device.out, address}).findings;
    return findings.empty() ? 0 : findings[0].count;
  };
  const std::uint64_t ints = device.in.address();
  BOOST_TEST(unwritten_of_64(ints) == 64);
  device.launch(module.kernel("writes_fresh"), blocks_of(1, 10), {device.out, ints});
  BOOST_TEST(unwritten_of_64(ints) == 54);
  gpu.copy_to_device(ints + 40, std::vector<std::byte>(80));
  BOOST_TEST(unwritten_of_64(ints) == 34);
  gpu.fill(ints + 120, std::byte{1}, 80);
  BOOST_TEST(unwritten_of_64(ints) == 14);
  gpu.copy_on_device(ints + 232, ints + 192, 16);  // Two of these four have been written.
  BOOST_TEST(unwritten_of_64(ints) == 12);
  BOOST_TEST(!gpu.check_copy_to_host(ints, 200));
  BOOST_TEST(gpu.check_copy_to_host(ints, 201)->message.find("200 bytes into") != std::string::npos);
  gpu.copy_on_device(ints + 200, ints, 56);
  BOOST_TEST(unwritten_of_64(ints) == 0);
  gpu.forget_writes(ints);
  BOOST_TEST(unwritten_of_64(ints) == 64);
  gpu.fill(ints, std::byte{0}, 253);  // One byte of the last: a copy may be of padding, but an addition is not.
  BOOST_TEST(unwritten_of_64(ints) == 0);
  BOOST_TEST(device.launch(module.kernel("triples_fresh"), blocks_of(1, 64), {device.out, ints}).findings.size() == 1);
  for (const simt::MemoryKind kind : {simt::MemoryKind::Managed, simt::MemoryKind::Pinned}) {
    BOOST_TEST(unwritten_of_64(gpu.memory().allocate(256, kind)) == 0);
  }
}

BOOST_AUTO_TEST_CASE(it_never_reads_as_zero) {
  const TestGpu device = checking_gpu(simt::Mode::Functional);
  simt::DeviceMemory& memory = device.gpu().memory();
  for (const std::uint64_t bytes : {100, (80 << 20) + 5}) {
    const std::uint64_t address = memory.allocate(bytes);
    memory.poison(address);
    for (const std::uint64_t offset : {std::uint64_t{0}, bytes / 2, bytes - 1})
      BOOST_TEST(std::to_integer<int>(memory.bytes(address + offset, 1)[0]) == 0xCD);
  }
  device.run(
      ".shared .b32 s; .local .b32 l; ld.shared.b32 %r1, [s]; ld.local.b32 %r2, [l]; st.v2.b32 [%out], {%r1, %r2};");
  BOOST_TEST(device.out.to_vector<std::uint64_t>()[0] == 0xCDCDCDCDCDCDCDCD);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace warpglass::testing
