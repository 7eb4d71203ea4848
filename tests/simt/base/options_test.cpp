#include "simt/instruments/options.h"

#include <array>
#include <cstdlib>

#include "simt/base/text.h"
#include "tests/support/errors.h"

namespace warpglass::simt {
namespace {

struct CleanEnvironment {
  CleanEnvironment() { clear(); }
  CleanEnvironment(const CleanEnvironment&) = delete;
  CleanEnvironment& operator=(const CleanEnvironment&) = delete;
  ~CleanEnvironment() { clear(); }

  static void clear() {
    for (const SimulationOption& option : simulation_options()) unsetenv(option.variable().c_str());
  }
};

BOOST_FIXTURE_TEST_SUITE(options, CleanEnvironment)

BOOST_AUTO_TEST_CASE(counts_are_read_as_people_type_them) {
  for (const char* text : {"4000", " 4000 ", "+4000", "4_000", "4e3", "4000.0"})
    BOOST_TEST(parse_count("n", text) == 4000);
  BOOST_TEST(parse_count("n", "18446744073709551615") == ~std::uint64_t{0});
}

BOOST_AUTO_TEST_CASE(bad_counts_name_their_option) {
  for (const char* text :
       {"", "x", "1.5", "4,000", "nan", "12abc", "-1", "0", "11", "1e30", "inf", "18446744073709551616"}) {
    testing::check_error(ErrorKind::Input, {"--n must be", text}, [&] { parse_count("--n", text, 1, 10); });
  }
}

BOOST_AUTO_TEST_CASE(only_near_names_are_suggested) {
  constexpr auto kNames = std::to_array<std::string_view>({"train", "run", "occupancy"});
  for (const char* typed : {"trian", "TRAIN", "trains", "tra"})
    BOOST_TEST(suggestion(typed, kNames) == "; did you mean 'train'?");
  BOOST_TEST(suggestion("banana", kNames).empty());
}

BOOST_AUTO_TEST_CASE(options_pass_through_the_environment) {
  const SimulationOptions sent{.device = {.device = "my gpu.toml",
                                          .set = {{"shared_carveouts_kib", "[0, 64]"}, {"sm_count", "56"}},
                                          .mode = Mode::Timed,
                                          .checks = Checks::All,
                                          .max_instructions = 77,
                                          .threads = 3},
                               .json = "run.json"};
  for (const auto& [name, value] : to_environment(sent)) setenv(name.c_str(), value.c_str(), 1);
  BOOST_TEST(std::getenv("WARPGLASS_MAX_INSTRUCTIONS") == "77");

  const SimulationOptions got = options_from_environment();
  BOOST_TEST(got.device.device == "my gpu.toml");
  BOOST_TEST((got.device.set == sent.device.set));
  BOOST_TEST((got.device.mode == Mode::Timed && got.device.checks == Checks::All));
  BOOST_TEST(got.device.max_instructions == 77);
  BOOST_TEST(got.device.threads == 3);
  BOOST_TEST(got.json == "run.json");
}

BOOST_AUTO_TEST_CASE(an_empty_variable_keeps_the_default_and_a_bad_one_is_named) {
  setenv("WARPGLASS_CHECK", "", 1);
  BOOST_TEST((options_from_environment({.device = {.checks = Checks::All}}).device.checks == Checks::All));
  setenv("WARPGLASS_MODE", "fast", 1);
  testing::check_error(ErrorKind::Input, {"WARPGLASS_MODE", "functional, sampled, timed or forecast", "'fast'"},
                       [] { options_from_environment(); });
}

BOOST_AUTO_TEST_CASE(a_setting_needs_a_key_and_a_value) {
  for (const char* text : {"sm_count", "=5", "a b,c=5=6,", "x,y"}) {
    setenv("WARPGLASS_SET", text, 1);
    testing::check_error(ErrorKind::Input, {"KEY=VALUE"}, [] { options_from_environment(); });
  }
}

BOOST_AUTO_TEST_CASE(exit_statuses_are_those_of_the_manual) {
  BOOST_TEST(exit_status(ErrorKind::Input) == 2);
  BOOST_TEST(exit_status(ErrorKind::Compile) == 100);
  BOOST_TEST(exit_status(ErrorKind::Fault) == 101);
  BOOST_TEST(exit_status(ErrorKind::Limit) == 102);
  BOOST_TEST(exit_status(ErrorKind::Unsupported) == 103);
  BOOST_TEST(exit_status(ErrorKind::Interrupted) == 130);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace warpglass::simt
