#pragma once

#include <sys/wait.h>

#include <boost/test/unit_test.hpp>
#include <cstdlib>
#include <initializer_list>
#include <string>

#include "tests/support/scratch.h"

namespace warpglass::testing {

struct Finished {
  int status = 0;
  std::string out;
  std::string err;
};

inline void check_contains(std::string_view text, std::initializer_list<std::string_view> fragments) {
  for (const std::string_view fragment : fragments) {
    BOOST_TEST(text.find(fragment) != text.npos, '"' << fragment << "\" is not in:\n" << text);
  }
}

/// A scratch folder in which shell commands run, with the `warpglass` of this build first on the PATH.
class Shell : public Scratch {
 public:
  Finished shell(const std::string& command) const {
    const std::string script = "cd '" + folder().string() + "' && PATH='" PROGRAMS_DIR "':$PATH && {\n" + command +
                               "\n} </dev/null >'" + streams_.path("out") + "' 2>'" + streams_.path("err") + "'";
    const int status = std::system(script.c_str());
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), read_file(streams_.path("out")),
            read_file(streams_.path("err"))};
  }

  /// Checks that the command ends with this status, and that its standard error holds every fragment.
  void check_fails(const std::string& command, int status, std::initializer_list<std::string_view> fragments) const {
    const Finished finished = shell(command);
    BOOST_TEST(finished.status == status, command << " ended with " << finished.status << ": " << finished.err);
    check_contains(finished.err, fragments);
  }

 private:
  Scratch streams_;
};

}  // namespace warpglass::testing
