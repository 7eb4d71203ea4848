#include <boost/test/unit_test.hpp>

#include "simt/estimate/dropped_time.h"
#include "simt/timing/l2_cache.h"

namespace warpglass::simt::timing {
namespace {

bool hits_l2(L2Cache& memory, std::uint64_t line) {
  Counters counters;
  memory.serve({.line = line, .sectors = 1}, 0, 0, counters);
  return counters[Counter::L2Hits] == 1;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(thinning)

BOOST_AUTO_TEST_CASE(dropped_lines_push_others_out_of_l2_and_only_recent_ones_stay) {
  const DeviceSpec device = load_device("tiny");
  const std::uint64_t last = 2 * std::uint64_t{device.l2_kib} * kKiB / kLineBytes;
  L2Cache memory(device);
  BOOST_TEST(!hits_l2(memory, 0));
  BOOST_TEST(hits_l2(memory, 0));
  for (std::uint64_t line = 1; line <= last; ++line) memory.warm({.line = line, .sectors = 1}, 0, line == last);
  BOOST_TEST(hits_l2(memory, last));
  BOOST_TEST(!hits_l2(memory, last - 1));
  BOOST_TEST(!hits_l2(memory, 0));
}

BOOST_AUTO_TEST_CASE(dropped_instructions_are_not_charged_at_the_rate_of_a_blocks_final_stores) {
  estimate::DroppedTime time;
  time.note({.cycles = 1000, .issued = 2000, .dropped = 14'000}, 2, false);
  BOOST_TEST(time.cycles(14'000) == 7000);
  // One block writes its results, and the other hardly moves.
  time.note({.cycles = 2000, .issued = 2100, .dropped = 14'700}, 2, true);
  BOOST_TEST(time.cycles(14'700) == 7350);
  // Alone, it issues one instruction a cycle.
  time.note({.cycles = 3000, .issued = 3100, .dropped = 21'700}, 1, false);
  BOOST_TEST(time.cycles(21'700) == 14'350);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace warpglass::simt::timing
