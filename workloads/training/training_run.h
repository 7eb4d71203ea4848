// One run of `train` as its user sees it: progress, tests along the way, the checkpoint, and a record of it all.
#pragma once

#include <chrono>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "simt/base/interrupt.h"
#include "workloads/training/trainer.h"

namespace warpglass::workloads {

struct Saving {
  std::string path;             ///< Of the checkpoint; empty for none.
  std::uint32_t seconds = 120;  ///< Between the checkpoints along the way.
};

class TrainingRun {
 public:
  TrainingRun(Trainer& trainer, std::int64_t steps, std::int64_t sample_tokens, Saving saving);

  /// Returns the exit status: 0, 1 if the loss stopped being a number, or 130 if it was told to stop.
  int run();
  /// Takes the steps for their cost alone, on a device that computes no losses.
  int forecast();

  /// What a model of text wrote at the end.
  [[nodiscard]] const std::optional<std::string>& sample() const { return sample_; }
  /// Why it did not get to its end; empty if it did.
  [[nodiscard]] const std::string& partial_reason() const { return partial_reason_; }
  /// What the JSON holds under "training".
  [[nodiscard]] nlohmann::ordered_json record() const;

 private:
  using Clock = std::chrono::steady_clock;

  void introduce() const;
  /// These return false if a loss is not finite.
  bool test_first();
  bool train();
  bool test();
  bool check_finite(double value, std::string_view what);
  void print_progress(std::size_t since_step) const;
  void save_if_due();
  void save(const Checkpoint& checkpoint);
  void conclude();
  void finish_text();

  Trainer& trainer_;
  std::int64_t steps_;
  std::int64_t sample_tokens_;
  Saving saving_;
  Clock::time_point last_save_ = Clock::now();
  std::optional<std::int64_t> saved_step_;
  std::string partial_reason_ = "an error stopped the training";
  InterruptGuard guard_;  ///< Stops between steps, so that a checkpoint never holds half of one.
  std::vector<float> losses_;
  std::vector<double> learning_rates_;
  std::optional<Evaluation> evaluation_;   ///< Of the weights as they are now.
  std::optional<double> first_test_loss_;  ///< Of pretrained weights.
  std::optional<double> bigram_loss_;
  std::optional<std::string> sample_;
};

}  // namespace warpglass::workloads
