#pragma once

#include <boost/test/unit_test.hpp>
#include <initializer_list>
#include <string_view>

#include "warpglass/error.h"

namespace warpglass::testing {

/// Checks that `action` throws an Error of this kind whose message holds every fragment.
template <class Action>
void check_error(ErrorKind kind, std::initializer_list<std::string_view> fragments, const Action& action) {
  try {
    action();
    BOOST_ERROR("no error was thrown");
  } catch (const Error& error) {
    const std::string_view message = error.what();
    BOOST_TEST((error.kind() == kind), "wrong kind of error: " << message);
    for (const std::string_view fragment : fragments) {
      BOOST_TEST(message.find(fragment) != message.npos, '"' << fragment << "\" is not in: " << message);
    }
  }
}

}  // namespace warpglass::testing
