// One run of `train` as its user sees it: progress, tests along the way, the checkpoint, and a record of it all.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "tools/cli/interrupt.h"
#include "workloads/training/trainer.h"

namespace warpglass::cli {

class TrainingRun {
 public:
  /// `save` is where the checkpoint goes, or empty.
  TrainingRun(workloads::Trainer& trainer, std::int64_t steps, std::string save);

  /// Returns the exit status: 0, 1 if the loss stopped being a number, or 130 after Ctrl-C.
  int run();

  /// What a model of characters wrote at the end.
  [[nodiscard]] const std::optional<std::string>& sample() const { return sample_; }
  /// What the JSON holds under "training".
  [[nodiscard]] nlohmann::ordered_json record() const;

 private:
  void introduce() const;
  /// These return false if a loss is not finite.
  bool train();
  bool test();
  [[nodiscard]] bool check_loss(double loss, std::string_view which) const;
  void print_progress(std::size_t since_step) const;
  void save() const;
  void finish_text();

  workloads::Trainer& trainer_;
  std::int64_t steps_;
  std::string save_;
  InterruptGuard guard_;  ///< Stops between steps, so that a checkpoint never holds half of one.
  std::vector<float> losses_;
  std::optional<workloads::Evaluation> evaluation_;  ///< Of the weights as they are now.
  std::optional<double> bigram_loss_;
  std::optional<std::string> sample_;
};

}  // namespace warpglass::cli
