#pragma once

#include <algorithm>
#include <nlohmann/json.hpp>

#include "simt/base/error.h"
#include "tests/support/process.h"

namespace warpglass::testing {

/// A shell with the test programs in its folder. All share one cache and one folder, so each program compiles once.
class CudaShell {
 public:
  CudaShell() { std::filesystem::remove(files().path("run.json")); }

  static const Shell& files() {
    static const Shell shared;
    static const bool is_ready = [] {
      std::filesystem::copy(TESTS_DIR "/simt/cuda/programs", shared.folder());
      return ::setenv("WARPGLASS_CACHE", shared.path("cache").c_str(), 1) == 0;
    }();
    BOOST_REQUIRE(is_ready);
    return shared;
  }

  static Finished scenario(std::string_view program, std::string_view name, std::string_view options = "") {
    return files().shell(fmt::format("warpglass run {}.cu --json run.json {} -- {}", program, options, name));
  }

  static nlohmann::json run_json() { return nlohmann::json::parse(read_file(files().path("run.json"))); }

  /// Checks that the scenario prints this, succeeds and has no findings.
  static void check_prints(std::string_view program, std::string_view name, std::string_view expected,
                           std::string_view options = "") {
    const Finished finished = scenario(program, name, options);
    BOOST_TEST_CONTEXT(name << ": " << finished.err) {
      BOOST_TEST(finished.out == expected);
      BOOST_TEST_REQUIRE(finished.status == 0);
      BOOST_TEST(run_json()["findings"].empty());
    }
  }

  /// The number of the line that ends with this comment.
  static int line_of(const std::string& file, const std::string& comment) {
    const std::string text = read_file(files().path(file));
    const std::size_t at = text.find("// " + comment + '\n');
    BOOST_REQUIRE(at != std::string::npos);
    return 1 + static_cast<int>(std::ranges::count(text.substr(0, at), '\n'));
  }

  /// The last run's finding of this kind on that line.
  static nlohmann::json finding_at(std::string_view kind, const std::string& file, const std::string& comment) {
    const nlohmann::json findings = run_json()["findings"];
    for (const nlohmann::json& finding : findings) {
      if (finding["kind"] == kind && finding["file"] == file && finding["line"] == line_of(file, comment))
        return finding;
    }
    BOOST_FAIL("no " << kind << " at '" << comment << "' among " << findings);
    return {};
  }
};

/// An empty folder of a test's own, with the shared cache.
class CudaFolder : public CudaShell, public Shell {
 public:
  void check_output(const std::string& command, std::string_view ending) const {
    const Finished finished = shell(command);
    BOOST_TEST((finished.status == 0 && finished.out.ends_with(ending)), command << ":\n"
                                                                                 << finished.out << finished.err);
  }
};

}  // namespace warpglass::testing
