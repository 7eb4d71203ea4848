#include "simt/base/npy.h"

#include "tests/support/errors.h"
#include "tests/support/scratch.h"

namespace warpglass {
namespace {

using namespace std::string_literals;
using testing::check_error;

std::string npy_file(const std::string& header, const std::string& data) {
  return "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header + data;
}

std::string npy_file(const std::string& type, const std::string& shape, const std::string& data, bool fortran = false) {
  return npy_file(
      "{'descr': " + type + ", 'fortran_order': " + (fortran ? "True" : "False") + ", 'shape': " + shape + ", }", data);
}

std::string data_of(const std::string& file) {
  const NpyArray array = parse_npy(file, "a.npy");
  return {reinterpret_cast<const char*>(array.bytes.data()), array.bytes.size()};
}

BOOST_AUTO_TEST_SUITE(npy)

BOOST_AUTO_TEST_CASE(reads_type_and_shape) {
  const NpyArray array = parse_npy(npy_file("'<u2'", "(1, 3)", "aabbcc"), "a.npy");
  BOOST_TEST(to_string(array.type) == "uint16");
  BOOST_TEST(array.shape == (std::vector<std::size_t>{1, 3}));
  BOOST_TEST(parse_npy(npy_file("'<f4'", "()", "abcd"), "a.npy").size() == 1U);
  BOOST_TEST(parse_npy(npy_file("'|b1'", "(2, 0)", "", true), "a.npy").size() == 0U);
  BOOST_TEST(data_of(npy_file(R"({"shape":(2L,),"fortran_order":False,"descr":"u1"})", "ab")) == "ab");
}

BOOST_AUTO_TEST_CASE(gives_little_endian_c_order) {
  BOOST_TEST(data_of(npy_file("'>i4'", "(2,)", "abcdefgh")) == "dcbahgfe");
  BOOST_TEST(data_of(npy_file("'>c8'", "(1,)", "abcdefgh")) == "dcbahgfe");
  BOOST_TEST(data_of(npy_file("'|u1'", "(2, 3)", "adbecf", true)) == "abcdef");
  BOOST_TEST(data_of(npy_file("'|u1'", "(2, 2, 2)", "aecgbfdh", true)) == "abcdefgh");
}

BOOST_AUTO_TEST_CASE(writes_the_bytes_that_numpy_writes) {
  const testing::Scratch scratch;
  write_npy(scratch.path("a.npy"), parse_npy(npy_file("'>i2'", "(2,)", "abcd"), "a.npy"));
  std::string header = "{'descr': '<i2', 'fortran_order': False, 'shape': (2,), }";
  header.resize(117, ' ');
  BOOST_TEST(read_file(scratch.path("a.npy")) == npy_file(header + '\n', "badc"));
}

BOOST_AUTO_TEST_CASE(names_what_is_wrong) {
  const auto refused = [](const std::string& file, std::string_view cause) {
    check_error(ErrorKind::Input, {"a.npy", cause}, [&] { parse_npy(file, "a.npy"); });
  };
  refused("1,2,3", "not a .npy file");
  refused("PK\3\4", ".npz");
  refused(npy_file("'<f4'", "(3,)", "abcd"), "needs 12 bytes, and it holds 4");
  refused(npy_file("'|O'", "(1,)", ""), "dtype '|O'");
  refused(npy_file("''", "(1,)", ""), "dtype ''");
  refused(npy_file("[('x', '<f4')]", "(1,)", "abcd"), "records");
  refused(npy_file("'<f4'", "(-1,)", ""), "'shape'");
  refused(npy_file("'<f4'", "(4294967296, 4294967296)", ""), "too large");
  const std::string whole = npy_file("'<f4'", "(1,)", "abcd");
  for (std::size_t length = 6; length < whole.size(); ++length) refused(whole.substr(0, length), "truncated");
  check_error(ErrorKind::Input, {"missing.npy", "No such file"}, [] { read_npy("missing.npy"); });
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace warpglass
