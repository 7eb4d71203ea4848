#pragma once

#include <boost/test/unit_test.hpp>
#include <set>
#include <sstream>
#include <string>

#include "simt/base/files.h"

namespace warpglass::testing {

/// Checks that the table rows of a page under docs/ that start with a name in backticks are exactly `rows`.
inline void check_documented(const std::string& page, std::set<std::string> rows) {
  std::istringstream text(read_file(TESTS_DIR "/../docs/" + page));
  for (std::string line; std::getline(text, line);) {
    if (line.starts_with("| `")) BOOST_TEST(rows.erase(line) == 1, page << " has a stale row:\n" << line);
  }
  for (const std::string& row : rows) BOOST_ERROR(page << " lacks the row:\n" << row);
}

}  // namespace warpglass::testing
