#include "simt/instruments/report/detail_recorder.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "simt/gpu/launch.h"
#include "simt/instruments/report/detail_accesses.h"
#include "simt/instruments/report/detail_code.h"
#include "simt/instruments/report/detail_paths.h"

namespace warpglass::simt {
namespace {

// Which launch is heaviest is known only afterwards, so a few are recorded and the heaviest of them is kept.
constexpr std::size_t kShapesTried = 8;
constexpr std::uint32_t kMostRetries = 16;

template <class Item>
void keep_worst(std::vector<Item>& items, std::string_view name, std::vector<std::string>& left_out, auto harm) {
  constexpr std::size_t kMostItems = 200;
  if (items.size() <= kMostItems) return;
  left_out.push_back(fmt::format("the {} mildest of its {}", items.size() - kMostItems, name));
  std::ranges::stable_sort(items, std::greater{}, harm);
  items.resize(kMostItems);
  std::ranges::stable_sort(items, {}, &Item::where);
}

/// For a kernel whose only source is its PTX, which would fill the page.
void keep_only_quoted_lines(KernelDetail& kernel) {
  kernel.code.ptx.clear();
  std::erase_if(kernel.code.source, [&](const CodeLine& line) {
    return std::ranges::count(kernel.accesses, line.where, &WarpAccess::where) == 0 &&
           std::ranges::count(kernel.branches, line.where, &BranchSplit::where) == 0;
  });
}

/// Follows the first SM until it has issued enough to fill a picture.
class SmRecorder : public Instrument {
 public:
  [[nodiscard]] bool needs_one_thread() const override { return false; }
  [[nodiscard]] bool follows_warps() const override { return false; }
  [[nodiscard]] bool follows_sm(std::uint32_t sm) const override { return sm == 0; }

  void issued(const timing::Issue& issue) override {
    constexpr std::size_t kEnoughIssues = 10'000;
    if (cycles.issues.size() < kEnoughIssues) cycles.end = issue.cycle + 1;
    Cycles waiting_since = issue.cycle;
    for (const timing::Issue::Stall& stall : issue.stalls) waiting_since -= stall.cycles;
    if (waiting_since < cycles.end) cycles.issues.push_back(issue);
    cycles.cut |= issue.cycle >= cycles.end;
  }

  SmCycles cycles;
};

class DetailRecorder : public Instrument {
 public:
  explicit DetailRecorder(Run& run) : run_(run) {}

  void launch_starting(Launch& launch) override {
    recording_.reset();
    const LaunchConfig& config = launch.record.config;
    Detail::History& history = detail().histories[launch.record.kernel];
    const std::uint64_t threads = config.grid.volume() * config.block.volume();
    const bool worth_trying = history.shapes.size() < kShapesTried || threads / 2 >= history.most_threads;
    if (!worth_trying || history.shapes.contains(config)) return;
    history.shapes.insert(config);
    history.most_threads = std::max(history.most_threads, threads);

    recording_ = std::make_shared<Recording>(launch);
    attach(launch, recording_->accesses);
    attach(launch, recording_->paths);
    attach(launch, recording_->sm);
  }

  void launch_ended(Launch& launch) override { launch.is_finished ? finished(launch) : failed(launch); }

  std::function<void()> set_launch_aside() override {
    return [this, kept = std::move(recording_)] { recording_ = kept; };
  }

 private:
  void finished(const Launch& launch) {
    const std::uint64_t instructions = launch.record.counters[Counter::Instructions];
    const auto kept = detail().kernels.find(launch.record.kernel);
    const std::uint64_t to_beat = kept == detail().kernels.end() ? 0 : kept->second.instructions;
    if (!recording_) {
      // Its arguments make it far heavier than its shape suggested, so that shape gets another turn.
      Detail::History& history = detail().histories[launch.record.kernel];
      if (instructions / 2 > to_beat && history.retries < kMostRetries) {
        ++history.retries;
        history.shapes.erase(launch.record.config);
        history.most_threads = 0;
      }
      return;
    }
    if (instructions > to_beat) {
      KernelDetail& kernel = keep(launch);
      kernel.finished = true;
      kernel.instructions = instructions;
      kernel.accesses = recording_->accesses.worst(recording_->paths.local_accesses());
      kernel.branches = recording_->accesses.splits(launch.lines);
      kernel.paths = recording_->paths.chosen();
      keep_worst(kernel.accesses, "accesses", kernel.left_out,
                 [](const WarpAccess& access) { return access.cost - access.ideal; });
      keep_worst(kernel.branches, "divergent branches", kernel.left_out,
                 [](const BranchSplit& split) { return split.diverged; });
      if (!recording_->sm.cycles.issues.empty()) kernel.sm = std::move(recording_->sm.cycles);
      if (launch.kernel.is_trusted) keep_only_quoted_lines(kernel);
      forget_lightest();
    }
    recording_.reset();
  }

  /// How far its blocks got depends on the threads, so only the code is kept.
  void failed(const Launch& launch) {
    if (!detail().kernels.contains(launch.record.kernel)) keep(launch);
    detail().histories[launch.record.kernel].shapes.erase(launch.record.config);
    forget_lightest();
  }

  struct Recording {
    explicit Recording(const Launch& launch)
        : accesses(launch.executable), paths(launch.executable.program, launch.record.config) {}

    AccessRecorder accesses;
    PathRecorder paths;
    SmRecorder sm;
  };

  /// The device's run may be replaced between launches.
  Detail& detail() {
    std::shared_ptr<Detail>& detail = run_.detail;
    if (!detail) detail = std::make_shared<Detail>();
    return *detail;
  }

  KernelDetail& keep(const Launch& launch) {
    const LaunchRecord& record = launch.record;
    KernelDetail& kernel = detail().kernels[record.kernel];
    kernel = {.launch = launch.number,
              .config = record.config,
              .resources = {.threads = static_cast<std::uint32_t>(record.config.block.volume()),
                            .registers_per_thread = record.registers_per_thread,
                            .shared_bytes = record.static_shared_bytes + record.config.shared_bytes,
                            .carveout_percent = launch.kernel.carveout_percent}};
    kernel.code = code_of(launch.kernel, kernel.left_out);
    return kernel;
  }

  void forget_lightest() {
    auto& kernels = detail().kernels;
    if (kernels.size() <= Detail::kMostKernels) return;
    const auto worth = [](const auto& entry) { return std::tuple(!entry.second.finished, entry.second.instructions); };
    kernels.erase(std::ranges::min_element(kernels, {}, worth));
  }

  Run& run_;
  std::shared_ptr<Recording> recording_;
};

}  // namespace

std::shared_ptr<Instrument> detail_recorder(Run& run) { return std::make_shared<DetailRecorder>(run); }

}  // namespace warpglass::simt
