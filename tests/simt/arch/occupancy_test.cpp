#include "simt/arch/occupancy.h"

#include <boost/test/unit_test.hpp>
#include <sstream>

#include "simt/base/files.h"

namespace warpglass::simt {
namespace {

BOOST_AUTO_TEST_SUITE(occupancy_of_a_block)

BOOST_AUTO_TEST_CASE(equals_the_answers_of_nvidias_calculator) {
  std::istringstream answers(read_file(TESTS_DIR "/simt/arch/occupancy_answers.txt"));
  int rows = 0;
  for (std::string line; std::getline(answers, line);) {
    if (line.starts_with('#')) continue;
    std::istringstream row(line);
    std::string device;
    BlockResources block;
    row >> device >> block.threads >> block.registers_per_thread >> block.shared_bytes;
    const Occupancy fit = occupancy(load_device(device), block);
    for (const auto ours :
         {fit.blocks_per_sm, fit.limit_blocks, fit.limit_warps, fit.limit_registers, fit.limit_shared}) {
      int theirs = -2;
      row >> theirs;
      BOOST_TEST(static_cast<int>(ours) == theirs, line << ": we say " << ours << " for " << theirs);
    }
    ++rows;
  }
  BOOST_TEST(rows == 150);
}

// The sample reports of Nsight Compute 2026.1, taken on an RTX A4500.
BOOST_AUTO_TEST_CASE(the_carveout_is_the_one_that_the_driver_picked_on_hardware) {
  const DeviceSpec device = load_device("a6000");
  BOOST_TEST(occupancy(device, {256, 24, 4096}).carveout_bytes == 64 * 1024);
  BOOST_TEST(occupancy(device, {256, 24, 4224}).carveout_bytes == 64 * 1024);
  BOOST_TEST(occupancy(device, {256, 34, 0}).carveout_bytes == 8 * 1024);
}

BOOST_AUTO_TEST_CASE(a_kernel_can_ask_for_a_carveout) {
  const DeviceSpec a100 = load_device("a100");
  // 10% of 164 KiB is rounded up to 32, which holds 4 blocks of 7 + 1.
  BOOST_TEST(occupancy(a100, {256, 32, 7 * 1024, 10}).blocks_per_sm == 4);
  BOOST_TEST(occupancy(a100, {256, 32, 40 * 1024, 0}).carveout_bytes == 64 * 1024);
  BOOST_TEST(occupancy(a100, {256, 32, 0, 100}).carveout_bytes == 164 * 1024);
  BOOST_TEST(occupancy(a100, {32, 32, 0, 0}).blocks_per_sm == 32);
}

BOOST_AUTO_TEST_CASE(the_carveout_is_the_least_that_holds_the_blocks) {
  const DeviceSpec a100 = load_device("a100");
  // Eight blocks of 256 threads fit, each with 1 KiB for the driver.
  BOOST_TEST(occupancy(a100, {256, 32, 0}).carveout_bytes == 8 * 1024);
  BOOST_TEST(occupancy(a100, {256, 32, 7 * 1024}).carveout_bytes == 64 * 1024);
  BOOST_TEST(occupancy(a100, {256, 32, 7 * 1024 + 1}).carveout_bytes == 100 * 1024);
  BOOST_TEST(occupancy(load_device("t4"), {256, 32, 0}).carveout_bytes == 32 * 1024);
}

BOOST_AUTO_TEST_CASE(every_resource_at_the_limit_is_named) {
  // 64 warps of 32 registers a thread fill both the warp slots and the 65,536 registers.
  const Occupancy fit = occupancy(load_device("a100"), {256, 32, 0});
  BOOST_TEST(fit.warps_per_sm == 64);
  BOOST_TEST((fit.limited_by() == std::vector<std::string_view>{"warps", "registers"}));
}

BOOST_AUTO_TEST_CASE(absurd_blocks_do_not_fit) {
  const DeviceSpec a100 = load_device("a100");
  for (const BlockResources block :
       {BlockResources{0, 32, 0}, {~0U, 32, 0}, {32, ~0U, 0}, {32, 32, ~0U}, {~0U, ~0U, ~0U}}) {
    BOOST_TEST(occupancy(a100, block).blocks_per_sm == 0);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace warpglass::simt
