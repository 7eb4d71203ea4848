#include "simt/instruments/advice/advice_step.h"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "simt/base/text.h"
#include "simt/instruments/profile/format.h"
#include "simt/instruments/profile/metrics.h"
#include "simt/instruments/step/step_profile.h"

namespace warpglass::simt {
namespace {

struct StepFlaw {
  std::string_view kind;
  double lost_ns = 0;
  std::string message;
  std::string cure;
  std::string_view idealised;  ///< Empty if the cure's gain cannot be worked out from `lost_ns`.
};

class StepAdviser {
 public:
  explicit StepAdviser(const Run& run)
      : device_(run.device()), step_(*run.step), total_(total_of(step_)), is_pytorch_(run.uses_pytorch()) {}

  [[nodiscard]] std::vector<Advice> advice() const {
    std::vector<Advice> list;
    for (const std::optional<StepFlaw>& flaw :
         {small_batch(), launch_overhead(), double_precision(), full_precision(), unfused_ops()}) {
      if (flaw) list.push_back(advice_of(*flaw));
    }
    return list;
  }

 private:
  [[nodiscard]] std::string share(double ns) const {
    return fmt::format("{}, {} of the step", format_time(ns), format_percent(percent(ns, total_.ns)));
  }

  /// How the user asks for a cure.
  [[nodiscard]] std::string_view how(std::string_view of_ours, std::string_view in_pytorch) const {
    return is_pytorch_ ? in_pytorch : of_ours;
  }

  /// Of the model's own work. The optimizer's is the same for any batch, and has nothing to be fused with.
  [[nodiscard]] StepWork forward_and_backward() const {
    StepWork sum;
    for (const auto& [label, work] : step_.work) {
      if (label.phase != kOptimizerPhase) sum += work;
    }
    return sum;
  }

  /// How many times as large the batch could be if all that is not the model's own grows with it.
  [[nodiscard]] double room_for_batch() const {
    const auto capacity = 0x1p20 * device_.memory_mib;
    double room = capacity;
    for (const MemoryStretch& stretch : step_.memory.over_time) {
      const auto bytes = [&](Contents contents) {
        return static_cast<double>(stretch.bytes.at(static_cast<std::size_t>(contents)));
      };
      const double growing = bytes(Contents::Activations) + bytes(Contents::Other);
      const double fixed = static_cast<double>(total_of(stretch.bytes)) - growing;
      if (growing > 0) room = std::min(room, (capacity - fixed) / growing);
    }
    return room;
  }

  [[nodiscard]] std::optional<StepFlaw> small_batch() const {
    constexpr double kLeastShare = 0.4;
    constexpr double kGrowth = 4;
    const StepWork model = forward_and_backward();
    const double starved_ns = model.ns_of(Limit::LaunchOverhead) + model.ns_of(Limit::TooFewBlocks);
    if (starved_ns < kLeastShare * total_.ns || room_for_batch() < kGrowth) return std::nullopt;
    return StepFlaw{
        .kind = "small-batch",
        .lost_ns = starved_ns * (1 - 1 / kGrowth),
        .message = fmt::format(
            "Launches with too little work to fill the device take {}.{}", share(starved_ns),
            step_.memory.at_peak.empty()
                ? ""
                : fmt::format(" The step needs {} of the device's {}.", format_bytes(total_of(step_.memory.peak.bytes)),
                              format_bytes(std::uint64_t{device_.memory_mib} << 20))),
        .cure = fmt::format("Try a batch four times as large{}, with a learning rate to suit. Each example then takes "
                            "less simulated time, though a step takes the host longer to simulate.",
                            how(" (train's --batch)", ""))};
  }

  /// False of a step that is being captured already, and of one whose loss is scaled, which no graph takes.
  [[nodiscard]] bool could_become_graph() const {
    return std::ranges::none_of(step_.work, [](const auto& each) {
      const Label& label = each.first;
      return (label.module == "graph" && label.op == "copy") || label.op == "unscale";
    });
  }

  [[nodiscard]] std::optional<StepFlaw> launch_overhead() const {
    constexpr double kLeastShare = 0.15;
    const double saved_ns = total_.overhead_ns - static_cast<double>(total_.launches) * device_.graph_overhead_ns;
    if (saved_ns < kLeastShare * total_.ns || !could_become_graph()) return std::nullopt;
    return StepFlaw{
        .kind = "launch-bound",
        .lost_ns = saved_ns,
        .message = fmt::format("Starting the step's {} takes {}.",
                               format_counted(total_.launches, "launch", "launches"), share(total_.overhead_ns)),
        .cure = fmt::format("Capture the step as a graph, and replay it ({}).",
                            how("train's --graph", "torch.cuda.graph, or torch.compile with mode=\"reduce-overhead\"")),
        .idealised = "with each launch starting as fast as one in a graph"};
  }

  [[nodiscard]] std::optional<StepFlaw> double_precision() const {
    constexpr double kLeastShare = 0.2;
    const double work_ns = total_.ns - total_.overhead_ns;
    if (total_.arithmetic() != Arithmetic::Float64 || work_ns < kLeastShare * total_.ns) return std::nullopt;
    return StepFlaw{.kind = "double-precision",
                    .lost_ns = work_ns / 2,
                    .message = fmt::format("Most of the step's arithmetic is in float64, which has {} of float32's "
                                           "peak rate here, and twice its bytes.",
                                           format_percent(percent(device_.fp64_lanes, device_.fp32_lanes))),
                    .cure = "Make the inputs and the model float32. NumPy's arrays and Python's numbers are float64."};
  }

  [[nodiscard]] std::optional<StepFlaw> full_precision() const {
    constexpr double kLeastShare = 0.25;
    const double saved_ns = total_.product_ns - total_.product_tensor_ns;
    // What holds back a product of a few tiles is not its arithmetic.
    const double busy_ns = total_.ns - total_.ns_of(Limit::LaunchOverhead);
    const bool is_idle = total_.percent_of_peak(device_) < 10 || busy_ns < total_.ns / 2;
    if (saved_ns < kLeastShare * total_.ns || is_idle || !has_tensor_cores(device_, false)) return std::nullopt;
    return StepFlaw{
        .kind = "idle-tensor-cores",
        .lost_ns = saved_ns,
        .message = fmt::format("Products of matrices in float32 take {}. Tensor cores have {:.0f} times the peak rate.",
                               share(total_.product_ns),
                               peak_flops(Arithmetic::Tensor16, device_) / peak_flops(Arithmetic::Float32, device_)),
        .cure = has_tensor_cores(device_, true)
                    ? fmt::format("Use mixed precision: autocast to bfloat16 ({}).",
                                  how("train's --precision bf16", "torch.autocast"))
                    : fmt::format("Use mixed precision: autocast to float16, with loss scaling ({}).",
                                  how("train's --precision fp16", "torch.autocast and torch.amp.GradScaler")),
        .idealised = "with those products in 16 bits, at the peak rate of tensor cores or of DRAM"};
  }

  [[nodiscard]] std::optional<StepFlaw> unfused_ops() const {
    constexpr double kLeastShare = 0.1;
    constexpr std::size_t kMostNamed = 3;
    std::map<std::string, StepWork> by_op;
    for (const auto& [label, work] : step_.work) {
      if (label.phase != kOptimizerPhase) by_op[label.op] += work;
    }
    // The conversions and the partial sums within a larger op are not the user's to fuse.
    std::vector<std::pair<double, std::string>> worst;
    StepWork model;
    for (const auto& [op, work] : by_op) {
      if (work.elementwise_ns <= work.ns / 2) continue;
      worst.emplace_back(work.elementwise_ns, op);
      model += work;
    }
    if (model.elementwise_ns < kLeastShare * total_.ns) return std::nullopt;
    std::ranges::sort(worst, std::greater());
    worst.resize(std::min(worst.size(), kMostNamed));
    std::vector<std::string> names;
    names.reserve(worst.size());
    for (const auto& [ns, op] : worst) names.push_back(fmt::format("{} ({})", printable(op, 32), format_time(ns)));
    return StepFlaw{
        .kind = "unfused-ops",
        .lost_ns = model.elementwise_ns,
        .message =
            fmt::format("Elementwise ops, in {}, take {}. The most is in {}.",
                        format_counted(model.elementwise_launches, "launch", "launches"), share(model.elementwise_ns),
                        join_words(std::vector<std::string_view>(names.begin(), names.end()), "and")),
        .cure = fmt::format(
            "Fuse such an op into the kernel that makes its input, so that the values pass through memory once: {}, "
            "or write one kernel for a chain of them.",
            how("give linear its activation", "use torch.compile")),
        .idealised = "if those launches cost nothing"};
  }

  [[nodiscard]] Advice advice_of(const StepFlaw& flaw) const {
    Advice advice{.kind = std::string(flaw.kind),
                  .message = flaw.message,
                  .cure = flaw.cure,
                  .weight = flaw.lost_ns * static_cast<double>(step_.steps) * device_.clock_mhz / 1000};
    if (const double after_ns = total_.ns - flaw.lost_ns; !flaw.idealised.empty() && after_ns > 0) {
      advice.ceiling = total_.ns / after_ns;
      advice.ceiling_basis = fmt::format("{:.2f}x. The step's {} would be {} {}.", *advice.ceiling,
                                         format_time(total_.ns), format_time(after_ns), flaw.idealised);
    }
    return advice;
  }

  const DeviceSpec& device_;
  const StepProfile& step_;
  StepWork total_;
  bool is_pytorch_;
};

}  // namespace

std::vector<Advice> advise_on_step(const Run& run) {
  return run.timed() ? StepAdviser(run).advice() : std::vector<Advice>();
}

}  // namespace warpglass::simt
