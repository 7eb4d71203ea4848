#include "tools/course/kernel_run.h"

#include <fmt/core.h>

#include "simt/instruments/profile/outputs.h"
#include "tools/course/explain.h"

namespace warpglass::course {
namespace {

class KernelRun final : public TrialRun {
 public:
  KernelRun(std::shared_ptr<Build> build, const Trial& trial, const simt::SimulationOptions& options)
      : build_(std::move(build)), trial_(trial), options_(options), execution_(build_->run(trial, options)) {
    findings = execution_.gpu->run().findings();
    fault = execution_.fault;
    failure = fault ? fmt::format("The kernel did not finish ({}).", fault->kind) : execution_.refusal;
    if (execution_.met_limit) limit = fault->message;
    launches = execution_.launches;
    printed = execution_.printed;
  }

  void save() const override { write_outputs(execution_.gpu->run(), options_); }

  [[nodiscard]] std::string explain(const Annotator& annotator, const simt::Finding& finding) const override {
    const std::string text = explain_finding(annotator, finding);
    return finding.kind == "out-of-bounds" && fault ? text + draw_overrun(scene(annotator)) : text;
  }

  [[nodiscard]] std::span<const std::byte> bytes(std::size_t array) const override {
    return execution_.bytes(trial_, array);
  }

  [[nodiscard]] std::string explain_element(const Annotator& annotator, std::size_t array, std::int64_t element,
                                            const std::string& wrong, const std::string& missing) const override {
    const simt::DeviceAddress address = execution_.addresses[array] + element * trial_.arrays[array].type.bytes;
    return blame_writer(scene(annotator), address, wrong, missing);
  }

  [[nodiscard]] double figure(const Budget& budget) const override {
    return build_->figure(budget, trial_, execution_);
  }

  [[nodiscard]] std::string explain(const Annotator& annotator, const Budget& budget) const override {
    return explain_budget(scene(annotator), budget);
  }

 private:
  [[nodiscard]] Scene scene(const Annotator& annotator) const { return {annotator, *build_, trial_, execution_}; }

  std::shared_ptr<Build> build_;
  const Trial& trial_;
  simt::SimulationOptions options_;
  Execution execution_;
};

}  // namespace

Runner kernel_runner(std::string ptx, Submission submission, const Limits& limits) {
  return [ptx = std::move(ptx), submission = std::move(submission), limits, build = std::shared_ptr<Build>()](
             const Trial& trial, const simt::SimulationOptions& options) mutable -> std::unique_ptr<TrialRun> {
    if (!build) build = std::make_shared<Build>(ptx, submission, limits);
    return std::make_unique<KernelRun>(build, trial, options);
  };
}

}  // namespace warpglass::course
