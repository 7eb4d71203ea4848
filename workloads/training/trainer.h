// The training loop's parts: one step, a test, and saving and resuming.
#pragma once

#include <functional>
#include <optional>

#include "warpglass/optimizers.h"
#include "workloads/training/batch_order.h"
#include "workloads/training/settings.h"

namespace warpglass::workloads {

struct Evaluation {
  double loss = 0;
  double accuracy = 0;
};

class Trainer {
 public:
  /// Loads the data, and makes the model on the backend.
  Trainer(const Settings& settings, Backend backend);
  /// Goes on from the checkpoint, and reads the data as it did. Refuses one whose arrays, classes or vocabulary do not
  /// fit.
  Trainer(const Settings& settings, Backend backend, const Checkpoint& checkpoint);

  /// Trains on one batch and returns its loss. Only the batch goes to the device, and only the loss comes back.
  /// If it throws, as at Ctrl-C, training can go on as if it had not been called.
  double step();

  /// On the held-out examples; it changes nothing that later steps depend on. `keep_going` hears how many are done
  /// before each batch, and ends the test without a result by returning false. Nor is there one if nothing is held out.
  std::optional<Evaluation> evaluate(const std::function<bool(std::int64_t)>& keep_going = {});

  [[nodiscard]] Checkpoint checkpoint() const;
  /// The same, read with no simulated copy. So the run's record does not depend on when, or how often, it is taken.
  [[nodiscard]] Checkpoint snapshot() const;

  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] const Dataset& data() const { return data_; }
  [[nodiscard]] const Backend& backend() const { return backend_; }
  [[nodiscard]] Module& model() const { return *model_; }
  [[nodiscard]] std::int64_t parameter_count() const;
  /// Including those before the checkpoint that was resumed.
  [[nodiscard]] std::int64_t steps_taken() const { return steps_; }
  [[nodiscard]] std::int64_t steps_per_epoch() const { return (data_.train.count() - 1) / settings_.batch + 1; }

 private:
  struct Outputs {
    Tensor logits;
    Tensor loss;
  };
  Trainer(Settings settings, Backend backend, const Reading& reading);
  Outputs forward(const Examples& batch);
  [[nodiscard]] Checkpoint checkpoint_by(const std::function<TensorData(const TensorData&)>& to_host) const;
  void resume(const Checkpoint& checkpoint);
  void check_test_of_format_1(const Checkpoint& checkpoint);

  Settings settings_;
  Backend backend_;
  Dataset data_;
  Random random_;  ///< The first weights, then dropout.
  BatchOrder order_;
  std::unique_ptr<Module> model_;
  std::unique_ptr<Optimizer> optimizer_;
  std::int64_t steps_ = 0;
};

}  // namespace warpglass::workloads
