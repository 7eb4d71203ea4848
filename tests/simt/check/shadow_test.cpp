// The cells that stand for many accesses at once, against a comparison of every access with every other.
#include <random>
#include <set>

#include "simt/check/checker.h"
#include "simt/devices/device_file.h"
#include "simt/exec/functional.h"
#include "simt/lower/lower.h"
#include "tests/simt/check/support.h"

namespace warpglass::testing {
namespace {

constexpr unsigned kRandomBlocks = 2;
constexpr unsigned kRandomThreads = 48;

/// One line of a kernel: threads from `first` on access element `start + t / sharing * stride + block * block_stride`.
struct RandomAccess {
  bool writes;
  unsigned bytes, start, sharing, stride, block_stride, first;
  unsigned barriers, warp_syncs;  // How many came before it.

  [[nodiscard]] unsigned address(unsigned block, unsigned thread) const {
    return bytes * (start + thread / sharing * stride + block * block_stride);
  }
};

std::vector<RandomAccess> random_accesses(std::mt19937& random) {
  const auto pick = [&](std::initializer_list<unsigned> choices) { return choices.begin()[random() % choices.size()]; };
  std::vector<RandomAccess> accesses;
  const unsigned usual = pick({1, 2, 4, 8, 16});
  for (unsigned barriers = 0, warp_syncs = 0; accesses.size() < 4;) {
    const bool writes = pick({0, 1}) != 0;
    const unsigned bytes = pick({usual, usual, usual, 1, 4, 16});
    accesses.push_back({writes, bytes, pick({0, 0, 0, 1, 32}), writes ? 1 : pick({1, 1, 16}), pick({1, 1, 1, 2}),
                        pick({4096, 4096, 4096, 4096, 32 * bytes}) / bytes, pick({0, 0, 5, 47}), barriers, warp_syncs});
    barriers += pick({0, 1});
    warp_syncs += pick({0, 0, 1});
  }
  return accesses;
}

/// Access i is on line i + 3.
std::string ptx_of(const std::vector<RandomAccess>& accesses, bool shared) {
  std::string body =
      fmt::format(".shared .align 16 .b8 s[8192]; mov.u32 %r1, %ctaid.x; mov.u64 %rd1, {};", shared ? "s" : "%in");
  const RandomAccess* previous = accesses.data();
  for (const RandomAccess& access : accesses) {
    const std::string type =
        access.bytes <= 4 ? fmt::format("u{}", 8 * access.bytes) : fmt::format("v{}.u32", access.bytes / 4);
    const char* data = access.bytes <= 4 ? "%r4" : access.bytes == 8 ? "{%r4, %r5}" : "{%r4, %r5, %r6, %r7}";
    body += fmt::format(
        "\n{}{}div.u32 %r2, %t, {}; mad.lo.u32 %r2, %r2, {}, {}; mad.lo.u32 %r2, %r1, {}, %r2; "
        "mad.wide.u32 %rd2, %r2, {}, %rd1; setp.ge.u32 %p1, %t, {}; ",
        access.barriers != previous->barriers ? "bar.sync 0; " : "",
        access.warp_syncs != previous->warp_syncs ? "bar.warp.sync -1; " : "", access.sharing, access.stride,
        access.start, access.block_stride, access.bytes, access.first);
    body += fmt::format(fmt::runtime(access.writes ? "@%p1 st.{0}.{1} [%rd2], {2};"
                                                   : "@%p1 ld.{0}.{1} {2}, [%rd2]; add.u32 %r9, %r9, %r4;"),
                        shared ? "shared" : "global", type, data);
    previous = &access;
  }
  return ptx_kernel(body + " mad.lo.u32 %r2, %r1, 64, %t; mad.wide.u32 %rd2, %r2, 4, %out; st.global.u32 [%rd2], %r9;");
}

bool truly_race(const RandomAccess& a, const RandomAccess& b, bool shared) {
  if (!a.writes && !b.writes) return false;
  for (unsigned i = 0; i < kRandomBlocks * kRandomThreads; ++i) {
    const unsigned block_a = i / kRandomThreads, thread_a = i % kRandomThreads, at_a = a.address(block_a, thread_a);
    for (unsigned j = 0; j < kRandomBlocks * kRandomThreads && thread_a >= a.first; ++j) {
      const unsigned block_b = j / kRandomThreads, thread_b = j % kRandomThreads, at_b = b.address(block_b, thread_b);
      if (i == j || thread_b < b.first || at_a + a.bytes <= at_b || at_b + b.bytes <= at_a) continue;
      const bool synchronized =
          a.barriers != b.barriers || (thread_a / 32 == thread_b / 32 && a.warp_syncs != b.warp_syncs);
      if (block_a != block_b ? !shared : !synchronized) return true;
    }
  }
  return false;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(shadow)

BOOST_AUTO_TEST_CASE(random_kernels_are_reported_if_and_only_if_they_race) {
  constexpr int kKernels = 400;
  std::mt19937 random(1);
  const std::array gpus{checking_gpu(simt::Mode::Functional), checking_gpu(simt::Mode::Timed)};
  int racy_kernels = 0;
  for (int index = 0; index < kKernels; ++index) {
    const bool shared = index % 2 == 0;
    const TestGpu& gpu = gpus[index / 2 % 2];
    const std::vector<RandomAccess> accesses = random_accesses(random);
    const std::string ptx = ptx_of(accesses, shared);
    BOOST_TEST_INFO_SCOPE(ptx);
    std::set<std::pair<int, int>> races;
    for (int a = 0; a < std::ssize(accesses); ++a) {
      for (int b = a; b < std::ssize(accesses); ++b) {
        if (truly_race(accesses[a], accesses[b], shared)) races.emplace(a + 3, b + 3);
      }
    }
    Findings found =
        gpu.launch(gpu.load_ptx(ptx).kernel("k"), blocks_of(kRandomBlocks, kRandomThreads), {gpu.out, gpu.in}).findings;
    std::erase_if(found, [](const simt::Finding& finding) { return finding.kind == "unwritten-read"; });
    BOOST_TEST(found.empty() == races.empty());
    for (const simt::Finding& race : found) BOOST_TEST(races.contains(std::minmax(race.where.line, race.other->line)));
    racy_kernels += races.empty() ? 0 : 1;
  }
  BOOST_TEST((racy_kernels > kKernels / 5 && racy_kernels < kKernels * 4 / 5), racy_kernels);
}

BOOST_AUTO_TEST_CASE(past_its_memory_the_checker_says_what_went_unchecked) {
  const simt::DeviceSpec device = simt::load_device("tiny", {});
  simt::DeviceMemory memory(1 << 24);
  const std::array<std::uint64_t, 2> arguments{memory.allocate(1 << 22), memory.allocate(4)};
  // All threads race on `in`. Then each stores to a line of its own, which takes 13 cells of 48 bytes.
  const simt::ptx::Module module =
      simt::ptx::parse(ptx_kernel("st.global.u32 [%in], %t; mov.u32 %r1, %ctaid.x; mad.lo.u32 %r1, %r1, 32, %t;\n"
                                  "mad.wide.u32 %rd1, %r1, 128, %out; st.global.u32 [%rd1], 1;"),
                       "k.ptx");
  const simt::exec::Executable kernel(simt::lower::lower_kernel(module, module.functions.front(), {}, device, {}));
  simt::check::Checker checker(memory, 1 << 20);
  const auto findings_of = [&](std::uint32_t blocks) {
    std::atomic<bool> interrupted = false;
    const simt::LaunchConfig config = blocks_of(blocks, 32);
    simt::exec::Grid grid(kernel, config, {}, std::as_bytes(std::span(arguments)),
                          {.device = device,
                           .memory = memory,
                           .interrupted = interrupted,
                           .max_instructions = 1000,
                           .monitor = checker.begin_launch(kernel.program, config)});
    simt::exec::run_functional(grid, 0);
    return checker.end_launch();
  };
  const Findings large = findings_of(100);
  BOOST_TEST_REQUIRE(large.size() == 2);
  BOOST_TEST((large[0].kind == "race" && large[0].count == 100 * 32 - 1));
  BOOST_TEST(
      (large[1].kind == "unchecked" && large[1].severity == simt::Severity::Warning && large[1].where.line == 3));
  BOOST_TEST(findings_of(20).size() == 1);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace warpglass::testing
