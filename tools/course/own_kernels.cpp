#include "tools/course/own_kernels.h"

#include <nlohmann/json.hpp>

#include "simt/base/error.h"
#include "simt/instruments/instrumented_gpu.h"
#include "simt/instruments/options.h"
#include "simt/instruments/profile/format.h"
#include "simt/instruments/profile/metrics.h"
#include "simt/instruments/profile/table.h"
#include "tensor/device/own_kernel.h"

namespace warpglass::course {
namespace {

struct KernelCosts {
  double time_ns = 0;
  std::uint64_t instructions = 0;
  std::uint64_t sectors = 0;
  std::uint64_t bank_conflicts = 0;

  void add(const simt::Totals& totals, std::uint64_t times, const simt::DeviceSpec& device) {
    using enum simt::Counter;
    const simt::Counters& counters = totals.counters;
    time_ns += totals.kernel_ns(device) * static_cast<double>(times);
    instructions += counters[Instructions] * times;
    sectors += (counters[GlobalLoadSectors] + counters[GlobalStoreSectors] + counters[GlobalAtomicSectors]) * times;
    bank_conflicts += (counters[SharedLoadConflicts] + counters[SharedStoreConflicts]) * times;
  }
};

nlohmann::ordered_json costs_json(const simt::Totals& totals, const simt::Run& run) {
  KernelCosts costs;
  costs.add(totals, 1, run.device());
  nlohmann::ordered_json json = {
      {"instructions", costs.instructions}, {"sectors", costs.sectors}, {"bank_conflicts", costs.bank_conflicts}};
  if (run.timed()) json["kernel_ns"] = costs.time_ns;
  return json;
}

}  // namespace

int check_own_kernels(const std::map<std::string, std::string>& kernels, const simt::DeviceOptions& device) {
  using enum Criterion::Outcome;
  for (const auto& [op, file] : kernels) {
    if (!names_own_kernel(file)) continue;
    const Verdict verdict = check_own_kernel(op, file, device);
    if (verdict.passed()) {
      fmt::print(stderr, "kernel {}: {} agrees with the reference backend on awkward shapes, and has no bugs\n", op,
                 file);
      continue;
    }
    const Painter paint = Painter::for_stream(stderr);
    fmt::print(stderr, "{}\nwarpglass: {} {} is not yet a {} that can train a network\n", criteria_text(verdict, paint),
               paint(Style::Red, "error:"), file, op);
    if (verdict.stop) return exit_status(*verdict.stop);
    return verdict.criteria[1].outcome == Missed ? exit_status(ErrorKind::Fault) : 1;
  }
  return 0;
}

KernelComparison::KernelComparison(const std::map<std::string, std::string>& kernels, const Backend& backend) {
  for (const auto& [op, file] : kernels) {
    if (!names_own_kernel(file)) continue;
    run_ = &backend.device()->gpu().run();
    entries_.push_back({op, file, match_with_built_in(op, file, backend)});
  }
}

void KernelComparison::add_to(nlohmann::ordered_json& training) const {
  for (const Entry& entry : entries_) {
    auto calls = nlohmann::ordered_json::array();
    for (const Match& match : entry.matches) {
      calls.push_back({{"call", match.call},
                       {"launches", match.launches},
                       {"own", costs_json(match.own, *run_)},
                       {"built_in", costs_json(match.built_in, *run_)}});
    }
    training["own_kernels"].push_back({{"op", entry.op}, {"file", entry.file}, {"calls", calls}});
  }
}

std::string KernelComparison::text(const Entry& entry, Painter paint) const {
  const std::string file = simt::printable(entry.file);
  if (entry.matches.empty()) return fmt::format("This run had no {} for {} to compute.\n", entry.op, file);
  const auto cells = [&](std::string launches, const KernelCosts& own, const KernelCosts& built_in) {
    const auto cost = [&](const KernelCosts& costs) {
      return run_->timed() ? costs.time_ns : static_cast<double>(costs.instructions);
    };
    const auto shown = [&](const KernelCosts& costs) {
      return run_->timed() ? simt::format_time(costs.time_ns) : simt::format_large(costs.instructions);
    };
    return std::vector{std::move(launches), shown(own), shown(built_in),
                       fmt::format("{:.2f}x", simt::ratio(cost(own), cost(built_in)))};
  };
  simt::Table table(fmt::format("Your {}, in {}", entry.op, run_->timed() ? "time" : "warp instructions"),
                    {{"Launches"}, {"Yours"}, {"Built-in"}, {"Ratio"}});
  KernelCosts all_own;
  KernelCosts all_built_in;
  std::uint64_t launches = 0;
  for (const Match& match : entry.matches) {
    KernelCosts own;
    KernelCosts built_in;
    own.add(match.own, 1, run_->device());
    built_in.add(match.built_in, 1, run_->device());
    table.add_row(match.call, cells(simt::format_count(match.launches), own, built_in));
    all_own.add(match.own, match.launches, run_->device());
    all_built_in.add(match.built_in, match.launches, run_->device());
    launches += match.launches;
  }
  table.add_row("all of these launches", cells(simt::format_count(launches), all_own, all_built_in));
  const auto both = [&](std::uint64_t KernelCosts::* figure) {
    return fmt::format("{} against {}", simt::format_large(all_own.*figure), simt::format_large(all_built_in.*figure));
  };
  return table.text(paint) +
         simt::wrapped(fmt::format(
             "{} against the built-in kernel: warp instructions {}; sectors {}; bank conflicts {}.", file,
             both(&KernelCosts::instructions), both(&KernelCosts::sectors), both(&KernelCosts::bank_conflicts)));
}

void KernelComparison::print() const {
  for (const Entry& entry : entries_) print_message("\n{}", text(entry, Painter::for_stream(stderr)));
}

}  // namespace warpglass::course
