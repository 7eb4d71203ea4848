#include <set>

#include "simt/instruments/instrumented_gpu.h"
#include "simt/ptx/debug_build.h"
#include "tests/simt/check/support.h"

namespace warpglass::testing {
namespace {

const CheckedKernels& hiding() {
  static const CheckedKernels kernels("hidden.cu");
  return kernels;
}

const CheckedKernels& hiding_unoptimised() {
  static const CheckedKernels kernels("hidden.cu", {"-G"});
  return kernels;
}

bool mentions(const Findings& findings, std::string_view text) {
  return !findings.empty() && findings.front().message.find(text) != std::string::npos;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(hidden_by_the_optimiser)

BOOST_AUTO_TEST_CASE(an_unset_variable_is_named_where_it_is_first_used) {
  const std::map<std::string, std::string> names{
      {"unset_total", "`total`"},   {"unset_on_one_path", "`best`"},  {"unset_in_later_round", "`carry`"},
      {"unset_element", "`sums`"},  {"unset_member", "`point`"},      {"unset_printed", "`count`"},
      {"never_stored", "table[0]"}, {"unset_by_reference", "`total`"}};
  for (const CheckedKernels* kernels : {&hiding(), &hiding_unoptimised()}) {
    for (const auto& [kernel, name] : names) {
      kernels->expect(kernel, blocks_of(1, 64), {"warning unwritten-read use"});
      BOOST_TEST(mentions(kernels->run(kernel, blocks_of(1, 64)), name), kernel);
    }
    kernels->expect("unset_but_harmless", blocks_of(1, 64));
  }
  hiding().expect("loaded_and_dropped", blocks_of(1, 64));
  BOOST_TEST(mentions(hiding().run("unset_in_last_block", blocks_of(100'000, 32)), "`last`"));
}

BOOST_AUTO_TEST_CASE(a_member_that_was_never_set_stays_so_when_its_struct_is_copied) {
  hiding().expect("forgotten_member", blocks_of(1, 64), {"warning unwritten-read use"});
}

BOOST_AUTO_TEST_CASE(an_unset_variable_is_found_in_ptx_from_elsewhere) {
  const TestGpu gpu = checking_gpu(simt::Mode::Functional);
  const auto findings_of = [&](const char* body) {
    return gpu.launch(gpu.load_ptx(ptx_kernel(body)).kernel("k"), {}, {gpu.out, gpu.in}).findings.size();
  };
  BOOST_TEST(findings_of("add.s32 %r1, %r1, 1; st.b32 [%out], %r1;") == 1);
  BOOST_TEST(findings_of(".local .b32 l; ld.local.b32 %r1, [l]; add.s32 %r1, %r1, 1; st.b32 [%out], %r1;") == 1);
  BOOST_TEST(findings_of("setp.eq.u32 %p1, %t, 0; @%p1 mov.b32 %r1, 2; add.s32 %r1, %r1, 1; st.b32 [%out], %r1;") == 0);
}

BOOST_AUTO_TEST_CASE(an_overrun_stays_an_overrun) {
  hiding().expect("local_overrun", blocks_of(1, 1), {"error out-of-bounds write"});
  BOOST_TEST(mentions(hiding().run("local_overrun", blocks_of(1, 1)), "grid[4][1], outside the array grid[4][2]"));
  hiding().expect("overrun_in_callee", blocks_of(1, 32), {"error out-of-bounds read"});
  hiding().expect("load_before_guard", blocks_of(1, 32), {"error out-of-bounds read"});
}

BOOST_AUTO_TEST_CASE(a_shuffle_from_an_absent_lane_is_a_finding_only_if_its_value_is_kept) {
  hiding().expect("absent_lanes", blocks_of(1, 32), {"warning unwritten-read shuffle"});
  hiding().expect("absent_lanes_skipped", blocks_of(1, 32));
  hiding().expect("absent_lanes_zeroed", blocks_of(1, 32));
  hiding().expect("half_a_warp", blocks_of(1, 16));
}

BOOST_AUTO_TEST_CASE(barriers_and_races_are_found_as_the_source_has_them) {
  for (const CheckedKernels* kernels : {&hiding(), &hiding_unoptimised()}) {
    kernels->expect("barrier_in_if", blocks_of(1, 128), {"error barrier barrier"});
    kernels->expect("barrier_in_other_rounds", blocks_of(1, 64), {"error barrier barrier"});
    kernels->expect("barriers_on_one_line", blocks_of(1, 64), {"error barrier barrier barrier"});
    kernels->expect("skipped_on_one_line", blocks_of(1, 64), {"error barrier barrier"});
    kernels->expect("barrier_in_helper", blocks_of(1, 64), {"error barrier barrier barrier"});
    kernels->expect("writes_read_only", blocks_of(1, 64), {"error race write read"});
    BOOST_TEST(mentions(kernels->run("shared_temporary", blocks_of(1, 64)), "shared memory, temporary"));

    const std::set lines{kernels->file().line_of("merged_stores: far"), kernels->file().line_of("merged_stores: near")};
    const Findings races = kernels->run("merged_stores", blocks_of(1, 64));
    BOOST_TEST(!races.empty());
    for (const simt::Finding& race : races)
      BOOST_TEST((lines.contains(race.where.line) && lines.contains(race.other.value_or(race.where).line)));
  }
}

BOOST_AUTO_TEST_CASE(a_replay_leaves_no_trace) {
  const auto run_with = [](simt::Checks checks) {
    TestGpu gpu({.device = "tiny", .mode = simt::Mode::Timed, .checks = checks});
    const simt::Buffer data = gpu.upload(std::vector<int>(32));
    for (int launch = 0; launch < 2; ++launch)
      gpu.run(hiding().file(), "changes_memory", blocks_of(1, 32), {data, gpu.in});
    BOOST_TEST(data.to_vector<int>() == std::vector<int>(32, (1 + 10) + (1 + 20)));
    return std::pair(gpu.allocate(1).address(), gpu.run_json());
  };
  BOOST_TEST((run_with(simt::Checks::All) == run_with(simt::Checks::Memory)));
}

BOOST_AUTO_TEST_CASE(the_debug_build_is_only_comments) {
  const std::string& text = hiding().file().ptx();
  const std::string optimised(simt::ptx::without_debug_build(text));
  BOOST_TEST(simt::ptx::with_debug_build(optimised, simt::ptx::debug_build_of(text)).starts_with(text));
  std::istringstream rest(text.substr(optimised.size() + 1));
  for (std::string line; std::getline(rest, line);) BOOST_TEST_REQUIRE(line.starts_with("//"));
}

BOOST_AUTO_TEST_CASE(capital_g_keeps_the_branches_of_the_source) {
  const auto divergent_branches = [](const CheckedKernels& kernels) {
    TestGpu gpu(simt::Mode::Functional);
    return gpu.run(kernels.file(), "short_branch", blocks_of(1, 64), {gpu.out, gpu.in})
        .at("smsp__sass_branch_targets_threads_divergent.sum");
  };
  BOOST_TEST(divergent_branches(hiding()) == 0);
  BOOST_TEST(divergent_branches(hiding_unoptimised()) == 2);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace warpglass::testing
