#include "simt/base/files.h"

#include "tests/support/errors.h"
#include "tests/support/scratch.h"

namespace warpglass {
namespace {

BOOST_FIXTURE_TEST_SUITE(files, testing::Scratch)

BOOST_AUTO_TEST_CASE(writing_follows_a_link) {
  std::filesystem::create_symlink(file("real", "old"), path("link"));
  write_file(path("link"), "new");
  BOOST_TEST(read_file(path("real")) == "new");
}

BOOST_AUTO_TEST_CASE(a_failed_write_leaves_nothing_behind) {
  std::filesystem::create_directory(path("taken"));
  testing::check_error(ErrorKind::Input, {"taken", "Is a directory"}, [&] { write_file(path("taken"), "text"); });
  BOOST_TEST(std::distance(std::filesystem::directory_iterator(folder()), {}) == 1);
}

BOOST_AUTO_TEST_CASE(a_missing_folder_is_found_before_writing) {
  check_writable(path("new"));
  testing::check_error(ErrorKind::Input, {"no/file", "No such file"}, [&] { check_writable(path("no/file")); });
}

BOOST_AUTO_TEST_CASE(replacing_a_file_keeps_its_permissions) {
  namespace fs = std::filesystem;
  fs::permissions(file("private", "old"), fs::perms::owner_all);
  write_file(path("private"), "new");
  BOOST_TEST((fs::status(path("private")).permissions() == fs::perms::owner_all));
}

BOOST_AUTO_TEST_CASE(a_file_past_the_limit_is_refused) {
  BOOST_TEST(read_file(file("five", "12345"), 5) == "12345");
  testing::check_error(ErrorKind::Input, {"five", "limit of 4 bytes"}, [&] { read_file(path("five"), 4); });
  testing::check_error(ErrorKind::Input, {"limit of 4 bytes"}, [&] { read_file("/dev/zero", 4); });
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace warpglass
