#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <numeric>

#include "tests/support/errors.h"
#include "tests/support/scratch.h"
#include "workloads/data/input_file.h"
#include "workloads/data/labelled_table.h"
#include "workloads/data/labels.h"
#include "workloads/data/tokens.h"

namespace warpglass::workloads {
namespace {

using boost::replace_all_copy;
using Strings = std::vector<std::string>;

const std::string kHeader = "width,height,kind\n";
const std::string kRows = "1.5,-2,cat\n3,4e1,dog\n0.25,6,cat\n7,8,dog\n";
const std::string kCleanTable = "1.5 -2 cat | 3 40 dog | 0.25 6 cat | 7 8 dog | ";

struct Tables : testing::Scratch {
  [[nodiscard]] Csv csv(const std::string& text) const { return {read_text_file(file("t.csv", text)), "t.csv"}; }

  /// The first two columns as numbers, and the third as a label.
  [[nodiscard]] std::string read(const std::string& text) const {
    const Table table(csv(text), {});
    BOOST_TEST_REQUIRE(table.columns().size() == 3U, text);
    Dataset data;
    const auto labels = std::get<std::vector<Index>>(read_labels(table, table.columns()[2], data).values);
    std::string shown;
    for (std::size_t row = 0; row < table.rows(); ++row) {
      shown += fmt::format("{} {} {} | ", table.number(row, table.columns()[0]), table.number(row, table.columns()[1]),
                           data.classes[labels[row]]);
    }
    return shown;
  }

  void check_refused(const std::string& text, std::string_view cause, const std::string& label = "") const {
    testing::check_error(ErrorKind::Input, {"t.csv", cause}, [&] { numbers_dataset(csv(text), {.label = label}); });
  }
};

BOOST_FIXTURE_TEST_SUITE(tables, Tables)

BOOST_AUTO_TEST_CASE(files_as_people_save_them_read_as_the_clean_one) {
  const std::string clean = kHeader + kRows;
  const std::string semicolons = replace_all_copy(clean, ",", ";");
  std::string utf16 = "\xFF\xFE";
  for (const char c : clean) utf16 += {c, '\0'};
  for (const std::string& text : {
           clean,
           kRows,
           semicolons,
           utf16,
           replace_all_copy(semicolons, ".", ","),
           replace_all_copy(clean, ",", "\t"),
           replace_all_copy(clean, ",", " | "),
           replace_all_copy(clean, ",", "   "),
           replace_all_copy(clean, "\n", "\r\n"),
           replace_all_copy(clean, "\n", "\r"),
           replace_all_copy(clean, "\n", ",\n"),
           replace_all_copy(clean, "\n", "\n\n,,\n \n"),
           replace_all_copy(clean, "6,cat", "+6,CAT "),
           '"' + replace_all_copy(replace_all_copy(clean, ",", "\",\""), "\n", "\"\n\"") + '"',
           "\xEF\xBB\xBF" + kRows,
           "Pets of the street\n\n" + clean,
           "Pets,,\nMeasured in 2024,by hand,\n" + clean,
           "Pets, by size, and kind, in 2024\n" + clean,
           "2024\n" + kRows,
           "sep=;\n" + semicolons,
           replace_all_copy(clean, "0.25", kHeader + "0.25"),
           clean.substr(0, clean.size() - 1),
           "," + kHeader + "0,1.5,-2,cat\n1,3,4e1,dog\n2,0.25,6,cat\n3,7,8,dog\n",
           kHeader + "1,1.5,-2,cat\n2,3,4e1,dog\n3,0.25,6,cat\n4,7,8,dog\n",
           "0,1,2\n" + kRows,
       }) {
    BOOST_TEST_CONTEXT(text) { BOOST_TEST(read(text) == kCleanTable); }
  }
}

BOOST_AUTO_TEST_CASE(a_row_of_data_may_equal_a_header_of_numbers) {
  BOOST_TEST(read("0,1,2\n5,5,1\n0,1,2\n") == "5 5 1 | 0 1 2 | ");
}

BOOST_AUTO_TEST_CASE(a_bad_cell_is_named_by_line_and_column) {
  const std::string clean = "A title\n\n" + kHeader + kRows;
  check_refused(clean + "1,tall,cat\n", "line 8, column 2 (height): 'tall' is not a number");
  check_refused(clean + "inf,1,cat\n", "line 8, column 1 (width): 'inf'");
  check_refused(clean + "1e39,1,cat\n", "too large");
  check_refused("cat 1 2\ndog 3 4\ncat 5\n", "line 3, column 3: the cell is missing", "1");
  check_refused(clean + "1,2,cat,4\n", "line 8, column 4: '4' is beyond");
  check_refused(clean + "1,2,\"a\nb\"\nx,2,cat\n", "line 10, column 1");
  check_refused(clean + "1,2,\"cat\n1,2,dog\n", "line 8: a cell opens a quote");
  check_refused(kHeader + "x,y,cat\n" + kRows, "line 2, column 1");
  check_refused("x,2,cat\n" + kRows, "line 1, column 1");
  check_refused("1,2,0\n1,2,1\n1,2,0\n1,2,1\n1,2,l\n", "line 5, column 3");
}

BOOST_AUTO_TEST_CASE(a_comma_that_may_group_thousands_is_refused) {
  check_refused("a;b\n1,234;x\n5;y\n6;x\n", "'1,234' is ambiguous");
  check_refused("a;b\n1,5;x\n1.234;y\n6;x\n", "'1,5' is ambiguous");
}

BOOST_AUTO_TEST_CASE(tables_that_cannot_be_trained_on_say_why) {
  check_refused("", "no rows");
  check_refused(kHeader + kRows, "pick this column with --label", "width");
  check_refused(kHeader, "no rows");
  check_refused("1\n2\n3\n", "one column");
  check_refused("1,2\n3,2\n", "same label");
  check_refused(kHeader + kRows, "did you mean 'kind'", "knid");
  check_refused(kRows, "no header", "kind");
  std::string prices;
  for (int i = 0; i < 30; ++i) prices += fmt::format("{},{}.5\n", i + 5, i);
  check_refused(prices, "30 different values in 30 rows");
}

BOOST_AUTO_TEST_CASE(the_label_is_chosen_by_name_or_number_or_else_found) {
  const std::string rows = "10,1,5\n9.0,2,6\n9,3,7\n10,4,5\n";
  BOOST_TEST(numbers_dataset(csv("a,b,c\n" + rows), {}).classes == (Strings{"5", "6", "7"}));
  BOOST_TEST(numbers_dataset(csv("a,b,c\n" + rows), {.label = "A"}).classes == (Strings{"9", "10"}));
  BOOST_TEST(numbers_dataset(csv(rows), {.label = "1"}).classes == (Strings{"9", "10"}));
  BOOST_TEST(numbers_dataset(csv("Label,2019,2020\n" + rows), {}).classes == (Strings{"9", "10"}));
}

BOOST_AUTO_TEST_CASE(a_label_that_comes_once_is_pointed_out) {
  BOOST_TEST(numbers_dataset(csv(kRows), {}).warnings.empty());
  BOOST_TEST(
      numbers_dataset(csv(kRows + "1,2,cta\n"), {}).warnings.at(0).starts_with("t.csv: line 5, column 3: 'cta'"));
}

BOOST_AUTO_TEST_CASE(numbers_are_standardised_on_the_training_rows) {
  const Dataset data = numbers_dataset(csv("10,7,a\n20,7,b\n40,7,a\n"), {});
  BOOST_TEST(data.test.count() == 1);
  auto values = std::get<std::vector<float>>(data.train.inputs.values);
  std::ranges::sort(values);
  BOOST_TEST(values == (std::vector<float>{-1, 0, 0, 1}));  // Any two values are one deviation from their mean.
}

BOOST_AUTO_TEST_CASE(quotes_are_syntax_only_round_a_whole_cell) {
  const Csv tabs = csv("\"Jaws\" is fine\t1\n\"never closed\t0\n\"a \"\"b\"\"\tc\"\t1\n5\" disk\t0\n");
  BOOST_TEST_REQUIRE(tabs.rows() == 4U);
  BOOST_TEST(tabs.cell(0, 0) == "\"Jaws\" is fine");
  BOOST_TEST(tabs.cell(1, 0) == "\"never closed");
  BOOST_TEST(tabs.cell(2, 0) == "a \"b\"\tc");
  BOOST_TEST(tabs.cell(3, 0) == "5\" disk");
}

BOOST_AUTO_TEST_CASE(text_and_label_are_found_in_either_order) {
  for (const char* text :
       {"So good; good,up\nbad,down\n\"Good, so\",up\n", "up\tSo good\ndown\tbad\nup\tgood so GOOD\n",
        "id,mood,review\n1,up,So good\n2,down,bad\n3,up,good so good\n"}) {
    const Dataset data = sentences_dataset(csv(text), {});
    BOOST_TEST(data.classes == (Strings{"down", "up"}));
    BOOST_TEST(std::ranges::count(data.vocabulary, "good") == 1);
  }
}

BOOST_AUTO_TEST_CASE(the_vocabulary_is_that_of_the_training_rows) {
  const Dataset data = sentences_dataset(csv("a\tup\nb\tdown\nc\tup\nd\tdown\ne\tup\n"), {});
  BOOST_TEST(data.vocabulary.size() == 2U + 4);
  BOOST_TEST(std::get<std::vector<Index>>(data.test.inputs.values) == std::vector<Index>{1});
}

BOOST_AUTO_TEST_CASE(a_missing_number_is_the_mean_and_a_constant_says_nothing) {
  const Dataset data = numbers_dataset(csv("?,0.1,a\n10,0.1,b\n30,0.1,a\n50,0.1,b\n70,0.1,a\n"), {});
  BOOST_TEST(data.preparation.deviations[1] == 0);
  const auto& values = std::get<std::vector<float>>(data.train.inputs.values);
  BOOST_TEST(std::abs(std::reduce(values.begin(), values.end())) < 1e-6);
}

BOOST_AUTO_TEST_CASE(words_are_split_in_any_script) {
  BOOST_TEST(split_words("Don’t—café, 42!好看") == (Strings{"don", "t", "café", "42", "好", "看"}));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace warpglass::workloads
