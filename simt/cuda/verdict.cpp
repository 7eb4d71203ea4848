#include "simt/cuda/verdict.h"

#include <fstream>

#include "simt/cuda/toolkit.h"
#include "simt/instruments/options.h"

namespace warpglass::simt::cuda {

void report_verdict(int status) { std::ofstream(environment(kVerdictVariable), std::ios::app) << status << '\n'; }

std::optional<int> read_verdict(const std::string& file) {
  std::ifstream statuses(file);
  std::optional<int> verdict;
  for (int status = 0; statuses >> status;) verdict = outranking_status(verdict.value_or(0), status);
  return verdict;
}

int outranking_status(int first, int second) {
  using enum ErrorKind;
  for (const ErrorKind kind : {Input, Compile, Unsupported, Limit, Fault, Interrupted}) {
    if (first == exit_status(kind) || second == exit_status(kind)) return exit_status(kind);
  }
  return 0;
}

}  // namespace warpglass::simt::cuda
