#include <cstring>
#include <functional>
#include <numeric>
#include <random>

#include "simt/cuda/include/cuda_bf16.h"
#include "tests/simt/isa/kernels.h"

namespace warpglass::testing {
namespace {

constexpr std::size_t kStride = 48;
constexpr std::size_t kMatrix = 32 * kStride;

/// A, B and C. Their elements are so small that every type holds the results exactly.
struct Factors {
  explicit Factors(int least) : values(3 * kMatrix) {
    std::mt19937 random(1);
    for (int& value : values) value = least + static_cast<int>(random() % 11);
  }

  [[nodiscard]] int at(std::size_t matrix, std::size_t row, std::size_t column) const {
    return values[matrix * kMatrix + row * kStride + column];
  }

  [[nodiscard]] int result(std::size_t row, std::size_t column, std::size_t depth) const {
    int sum = at(2, row, column);
    for (std::size_t k = 0; k < depth; ++k) sum += at(0, row, k) * at(1, k, column);
    return sum;
  }

  std::vector<int> values;
};

void check_wmma(const std::string& types, unsigned m, unsigned n, unsigned k) {
  const Factors factors(types == "u8" ? 120 : -5);
  std::vector<int> expected(4 * m * n);
  for (unsigned i = 0; i < expected.size(); ++i) expected[i] = factors.result(i / n % m, i % n, k) + 1;
  const std::string name = fmt::format("{}_{}x{}", types, m, n);
  for (const simt::Mode mode : kAllModes) {
    static std::array gpus{TestGpu(kAllModes[0], {}, "a100"), TestGpu(kAllModes[1], {}, "a100")};
    TestGpu& gpu = gpus[mode == kAllModes[0] ? 0 : 1];
    const simt::Buffer out = gpu.allocate(expected.size() * sizeof(int));
    gpu.run(isa_kernels(), name, blocks_of(1, 32), {out, gpu.upload(factors.values), gpu.in});
    BOOST_TEST((out.to_vector<int>() == expected), name);
  }
}

void append_element(std::vector<std::byte>& bytes, std::string_view type, int value) {
  const auto append = [&](auto element) {
    std::ranges::copy(std::as_bytes(std::span(&element, 1)), std::back_inserter(bytes));
  };
  if (type == "f16") append(__half(value));
  if (type == "bf16") append(__nv_bfloat16(value));
  if (type == "f32" || type == "tf32") append(static_cast<float>(value));
  if (type == "f64") append(static_cast<double>(value));
  if (type == "s8") append(static_cast<std::int8_t>(value));
  if (type == "s32") append(value);
}

/// Where element `i` of a thread's fragment lies, given its groupID and threadID_in_group, as the specification has it.
using Place = std::function<std::pair<unsigned, unsigned>(unsigned group, unsigned thread, unsigned i)>;

void check_mma(unsigned m, unsigned k, std::string_view sum, std::string_view type, const Place& a, const Place& b) {
  const Place c = [](unsigned g, unsigned t, unsigned i) { return std::pair(g + (i < 2 ? 0 : 8), t * 2 + (i & 1)); };
  const Factors factors(-5);
  std::vector<std::byte> inputs;
  std::vector<std::byte> expected;
  std::array<std::size_t, 4> starts{};
  for (unsigned lane = 0; lane < 32; ++lane) {
    const std::array<std::pair<const Place*, unsigned>, 3> fragments{{{&a, m * k / 32}, {&b, k / 4}, {&c, m / 4}}};
    for (unsigned matrix = 0; matrix < 3; ++matrix) {
      for (unsigned i = 0; i < fragments[matrix].second; ++i) {
        const auto [row, column] = (*fragments[matrix].first)(lane >> 2, lane % 4, i);
        append_element(inputs, matrix == 2 ? sum : type, factors.at(matrix, row, column));
        if (matrix == 2) append_element(expected, sum, factors.result(row, column, k));
      }
      if (lane == 0) starts[matrix + 1] = inputs.size();
    }
  }
  const unsigned bits = type == "f64" ? 64 : 32;
  std::string body =
      fmt::format("mad.wide.u32 %in, %t, {}, %in; mad.wide.u32 %out, %t, {}, %out;", starts[3], starts[3] - starts[2]);
  std::string stores;
  std::array<std::string, 3> lists;
  for (unsigned matrix = 0; matrix < 3; ++matrix) {
    for (std::size_t byte = starts[matrix]; byte < starts[matrix + 1]; byte += bits / 8) {
      const std::string name = fmt::format("%{}{}", bits == 64 ? "rd" : "r", byte);
      body += fmt::format("ld.global.b{} {}, [%in+{}];", bits, name, byte);
      lists[matrix] += (lists[matrix].empty() ? "" : ", ") + name;
      if (matrix == 2) stores += fmt::format("st.global.b{} [%out+{}], {};", bits, byte - starts[2], name);
    }
  }
  const std::string opcode = fmt::format("mma.sync.aligned.m{0}n8k{1}.row.col.{2}.{3}.{3}.{2}", m, k, sum, type);
  const TestGpu gpu;
  gpu.in.write(inputs);
  gpu.run(body + fmt::format("{0} {{{3}}}, {{{1}}}, {{{2}}}, {{{3}}};", opcode, lists[0], lists[1], lists[2]) + stores,
          blocks_of(1, 32));
  std::vector<std::byte> results(expected.size());
  gpu.out.read(results);
  BOOST_TEST((results == expected), opcode);
}

/// Fills shared memory with 16-bit elements that count up, and points lane i at the row i * `stride` bytes in.
std::string rows_apart(unsigned stride) {
  return fmt::format(
      ".shared .align 16 .b8 s[4096]; mov.u32 %r9, s; mov.u32 %r8, %t;"
      "FILL: mad.lo.u32 %r7, %r8, 2, %r9; st.shared.u16 [%r7], %r8; add.u32 %r8, %r8, 32;"
      "setp.lt.u32 %p1, %r8, 2048; @%p1 bra FILL; bar.sync 0; mad.lo.u32 %r9, %t, {}, %r9;",
      stride);
}

}  // namespace

BOOST_AUTO_TEST_CASE(wmma_multiplies_every_shape_type_and_layout) {
  for (const char* types : {"half_half", "half_float", "bfloat", "s8"}) {
    check_wmma(types, 16, 16, 16);
    check_wmma(types, 32, 8, 16);
    check_wmma(types, 8, 32, 16);
  }
  check_wmma("u8", 16, 16, 16);
  check_wmma("tf32", 16, 16, 8);
  check_wmma("f64", 8, 8, 4);
}

BOOST_AUTO_TEST_CASE(mma_has_the_layouts_of_the_specification) {
  using U = unsigned;
  const Place a16 = [](U g, U t, U i) { return std::pair(g + (i % 4 < 2 ? 0 : 8), t * 2 + (i & 1) + (i < 4 ? 0 : 8)); };
  const Place b16 = [](U g, U t, U i) { return std::pair(t * 2 + (i & 1) + (i < 2 ? 0 : 8), g); };
  const Place a32 = [](U g, U t, U i) { return std::pair(g + (i % 2 == 0 ? 0 : 8), t + (i < 2 ? 0 : 4)); };
  const Place b32 = [](U g, U t, U i) { return std::pair(t + (i == 0 ? 0 : 4), g); };
  const Place a8 = [](U g, U t, U i) { return std::pair(g + (i % 8 < 4 ? 0 : 8), t * 4 + (i & 3) + (i < 8 ? 0 : 16)); };
  const Place b8 = [](U g, U t, U i) { return std::pair(t * 4 + (i & 3) + (i < 4 ? 0 : 16), g); };
  for (const unsigned k : {8, 16}) {
    check_mma(16, k, "f32", "f16", a16, b16);
    check_mma(16, k, "f16", "f16", a16, b16);
    check_mma(16, k, "f32", "bf16", a16, b16);
    check_mma(16, k / 2, "f32", "tf32", a32, b32);
    check_mma(16, k * 2, "s32", "s8", a8, b8);
  }
  check_mma(8, 16, "s32", "s8", a8, b8);
  check_mma(8, 4, "f64", "f64", a32, b32);
}

BOOST_AUTO_TEST_CASE(mma_cuts_tf32_short_and_saturates_on_request) {
  const TestGpu gpu;
  gpu.run(
      "mov.b32 %r1, 0x3F801FFF; mov.b32 %r2, 0; mov.b32 %r3, 0x01010101; mov.b32 %r4, 0x7FFFFFFF;"
      "mma.sync.aligned.m16n8k4.row.col.f32.tf32.tf32.f32 {%r10, %r20, %r21, %r22}, {%r1, %r1}, {%r1}, {%r2, %r2, %r2, "
      "%r2};"
      "mma.sync.aligned.m8n8k16.row.col.satfinite.s32.s8.u8.s32 {%r11, %r20}, {%r3}, {%r3}, {%r4, %r4};"
      "mma.sync.aligned.m8n8k16.row.col.s32.s8.u8.s32 {%r12, %r20}, {%r3}, {%r3}, {%r4, %r4};"
      "st.global.v4.b32 [%out], {%r10, %r11, %r12, %r2};",
      blocks_of(1, 32));
  const auto words = gpu.out.to_vector<std::uint32_t>();
  BOOST_TEST(std::bit_cast<float>(words[0]) == 4.0F);
  BOOST_TEST(words[1] == 0x7FFFFFFFU);
  BOOST_TEST(words[2] == 0x8000000FU);
}

BOOST_AUTO_TEST_CASE(ldmatrix_deals_rows_out_to_groups_of_four_lanes) {
  const TestGpu gpu;
  gpu.run(rows_apart(32) +
              "ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%r1, %r2}, [%r9];"
              "setp.ge.u32 %p2, %t, 8; @%p2 mov.u32 %r9, 1;"  // With one matrix, these addresses are not used.
              "ldmatrix.sync.aligned.m8n8.x1.trans.shared.b16 {%r3}, [%r9];"
              "movmatrix.sync.aligned.m8n8.trans.b16 %r4, %r3;"
              "mad.wide.u32 %out, %t, 16, %out; st.global.v4.b32 [%out], {%r1, %r2, %r3, %r4};",
          blocks_of(1, 32));
  const auto elements = gpu.out.to_vector<std::array<std::uint16_t, 8>>();
  for (int lane = 0; lane < 32; ++lane) {
    const int plain = lane / 4 * 16 + lane % 4 * 2;
    const int turned = lane % 4 * 2 * 16 + lane / 4;
    const std::array expected{plain, plain + 1, plain + 128, plain + 129, turned, turned + 16, plain, plain + 1};
    BOOST_TEST(elements[lane] == expected, boost::test_tools::per_element());
  }
}

BOOST_AUTO_TEST_CASE(ldmatrix_takes_a_pass_for_each_matrix_unless_its_rows_share_banks) {
  const auto wavefronts = [](unsigned stride) {
    return TestGpu()
        .run(rows_apart(stride) + "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%r1, %r2, %r3, %r4}, [%r9];",
             blocks_of(1, 32))
        .at("l1tex__data_pipe_lsu_wavefronts_mem_shared_op_ld.sum");
  };
  BOOST_TEST(wavefronts(16) == 4);
  BOOST_TEST(wavefronts(80) == 4);
  BOOST_TEST(wavefronts(32) == 8);
  BOOST_TEST(wavefronts(128) == 32);
}

BOOST_AUTO_TEST_CASE(wmma_reads_what_is_surely_shared_memory_with_one_ldmatrix) {
  const auto shared_loads = [](std::string_view more) {
    const std::string body = fmt::format(
        ".shared .align 32 .b8 s[1024]; mov.u64 %rd1, s; cvta.shared.u64 %rd2, %rd1; add.s64 %rd3, %rd2, 512; {}"
        "wmma.load.a.sync.aligned.row.m16n16k16.bf16 {{%r1, %r2, %r3, %r4}}, [%rd3];",
        more);
    const auto metrics = TestGpu().run(body, blocks_of(1, 32));
    return fmt::format("{:.0f} ldmatrix, {:.0f} ld", metrics.at("smsp__inst_executed_op_ldsm.sum"),
                       metrics.at("smsp__inst_executed_op_shared_ld.sum"));
  };
  BOOST_TEST(shared_loads("") == "1 ldmatrix, 0 ld");
  BOOST_TEST(shared_loads("setp.gt.u32 %p1, %t, 99; @%p1 mov.u64 %rd3, %in;") == "0 ldmatrix, 4 ld");
  BOOST_TEST(shared_loads("mov.u64 %rd3, %in;") == "0 ldmatrix, 0 ld");
}

// On `tiny` an SM does 256 multiply-adds a cycle, shared by two schedulers.
BOOST_AUTO_TEST_CASE(tensor_cores_run_at_the_rate_of_the_device) {
  const auto cycles = [](int steps) {
    std::string body;
    for (int step = 0; step < steps; ++step) {
      body += "mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%r1, %r2}, {%t, %t, %t, %t}, {%t, %t}, {%r1, %r2};";
    }
    return TestGpu().run(body, blocks_of(1, 128)).at("sm__cycles_elapsed.max");
  };
  BOOST_TEST(cycles(60) - cycles(10) == 50 * 4 * (16 * 8 * 16) / 256);
}

}  // namespace warpglass::testing
