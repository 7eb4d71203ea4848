#include <boost/test/unit_test.hpp>

#include "tests/simt/cuda/cuda_shell.h"

namespace warpglass::testing {
namespace {

struct Nvrtc : CudaShell {
  static void check_compiling(std::string_view options, int status, std::string_view expected) {
    const Finished finished =
        files().shell(fmt::format("warpglass run nvrtc.cpp --json run.json -- nvrtc_kernel.cu {}", options));
    const std::string output = finished.out + finished.err;
    BOOST_TEST((finished.status == status && output.find(expected) != std::string::npos), options << ":\n" << output);
  }
};

BOOST_FIXTURE_TEST_SUITE(cuda_nvrtc, Nvrtc)

// The names are those of the Itanium ABI, and 142 is 7 * 2 * 3 + 100.
BOOST_AUTO_TEST_CASE(templates_are_found_by_their_name_expressions) {
  check_compiling("-DSHIFT=0 --gpu-architecture=sm_75", 0, "cubin _ZN3ops5scaleIiLi2EEEvPT_ _ZN3ops4lastE 142 750\n");
  check_compiling("'-D SHIFT=0' -arch compute_80 -DUNMARKED -default-device", 0,
                  "ptx _ZN3ops5scaleIiLi2EEEvPT_ _ZN3ops4lastE 142 800\n");
}

BOOST_AUTO_TEST_CASE(findings_and_errors_are_on_the_lines_of_the_source) {
  check_compiling("--define-macro=SHIFT=1", 101, "NVRTC_SUCCESS");
  finding_at("out-of-bounds", "nvrtc_kernel.cu", "store");
  check_compiling("", 1, fmt::format("nvrtc_kernel.cu:{}:", line_of("nvrtc_kernel.cu", "store")));
  check_compiling("", 1, "NVRTC_ERROR_COMPILATION");
}

BOOST_AUTO_TEST_CASE(an_option_has_its_effect_or_is_rejected_or_refused) {
  check_compiling("-DSHIFT=0 -arch=sm_80 -Xptxas=-v", 0, "32 bytes smem");
  check_compiling("-O3", 1, "unrecognized option -O3 found\nNVRTC_ERROR_INVALID_OPTION");
  check_compiling("--fmad=maybe", 1, "NVRTC_ERROR_INVALID_OPTION");
  check_compiling("-dlto", 103, "NVRTC's option -dlto is not supported");
  check_compiling("--pre-include=cudnn.h", 103, "cuDNN is not supported");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace warpglass::testing
