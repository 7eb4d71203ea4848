#include "simt/base/interrupt.h"
#include "tests/support/errors.h"
#include "tools/cli/command_line.h"

namespace warpglass::cli {
namespace {

using Words = std::vector<std::string>;

BOOST_AUTO_TEST_SUITE(frame)

BOOST_AUTO_TEST_CASE(options_operands_and_program_arguments_are_kept_apart) {
  CommandLine line("demo", "",
                   {"a.cu", "-Ione", "-1.5", "-I", "two", "-G", "--lr", "-0.5", "-o", "x", "--", "--help", "b"});
  Words folders;
  Words rest;
  bool debug = false;
  double rate = 1;
  std::string output;
  int batch = 64;
  line.option(",I", "FOLDER", folders, "");
  line.flag(",G", debug, "");
  line.option("lr", "X", rate, "");
  line.option("output,o", "FILE", output, "");
  line.option("batch", "N", batch, "");
  line.after_dashes(rest);

  BOOST_TEST(line.parse(1, 2) == (Words{"a.cu", "-1.5"}));
  BOOST_TEST(folders == (Words{"one", "two"}));
  BOOST_TEST(rest == (Words{"--help", "b"}));
  BOOST_TEST(debug);
  BOOST_TEST(rate == -0.5);
  BOOST_TEST(output == "x");
  BOOST_TEST(batch == 64);
  BOOST_TEST((line.given("lr") && !line.given("batch")));
}

BOOST_AUTO_TEST_CASE(a_forgotten_value_does_not_swallow_the_next_option) {
  CommandLine line("demo", "", {"--json", "--mode=timed"});
  std::string text;
  line.option("json", "FILE", text, "");
  line.option("mode", "MODE", text, "");
  testing::check_error(ErrorKind::Input, {"--json"}, [&] { line.parse(); });
}

BOOST_AUTO_TEST_CASE(the_first_ctrl_c_asks_to_stop_and_the_second_would_end_the_program) {
  volatile std::sig_atomic_t stops = 0;
  const InterruptGuard guard([&] { stops = 1; });
  BOOST_TEST(!guard.interrupted());
  std::raise(SIGINT);
  BOOST_TEST((guard.interrupted() && stops == 1));
  BOOST_TEST((std::signal(SIGINT, SIG_DFL) == SIG_DFL));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace warpglass::cli
