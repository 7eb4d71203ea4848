// The training loop's parts: one step, a test, and saving and resuming.
#pragma once

#include <functional>
#include <optional>

#include "warpglass/grad_scaler.h"
#include "warpglass/optimizers.h"
#include "warpglass/step_graph.h"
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

  Trainer(const Trainer&) = delete;
  Trainer& operator=(const Trainer&) = delete;

  /// Has the next step captured as a graph, and later ones replay it. They compute the same bits.
  void use_graph();
  /// Says that so many steps follow. A cosine schedule that would end before them is stretched, or if the user has
  /// `fixed` its end, refused. Without this, it ends with the recipe's steps.
  void plan(std::int64_t steps, bool fixed = false);
  /// Keeps at most so many, 1 or more, of the held-out examples, spread evenly over them.
  void limit_test(std::int64_t examples);

  /// Trains on one batch and returns its loss. Only the batch goes to the device, and only the loss comes back.
  /// If it throws, as at Ctrl-C, training can go on as if it had not been called.
  double step();
  /// Likewise, but the loss stays on the device.
  Tensor take_step();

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
  /// That of the last step.
  [[nodiscard]] double learning_rate() const { return optimizer_->lr; }
  /// In fp16, those of this run that changed no weight because a gradient overflowed.
  [[nodiscard]] std::int64_t steps_skipped() const { return skipped_; }
  [[nodiscard]] double loss_scale() const { return scaler_.get_scale(); }
  [[nodiscard]] std::int64_t steps_per_epoch() const { return (data_.train.count() - 1) / settings_.batch + 1; }

 private:
  struct Outputs {
    Tensor logits;
    Tensor loss;
  };
  Trainer(Settings settings, Backend backend, const Reading& reading, const Checkpoint* checkpoint);
  std::unique_ptr<Module> make_model(const Checkpoint* checkpoint);
  [[nodiscard]] std::vector<Tensor> upload(const Examples& batch) const;
  Outputs forward(const std::vector<Tensor>& batch);
  /// Returns the loss without its graph, so that the activations are gone before the optimizer needs room.
  Tensor find_gradients(const std::vector<Tensor>& batch);
  void set_learning_rate();
  void update_weights();
  std::vector<Tensor> learn_from(const std::vector<Tensor>& batch);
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
  GradScaler scaler_;
  std::optional<StepGraph> graph_;
  std::int64_t steps_ = 0;
  std::int64_t skipped_ = 0;
};

}  // namespace warpglass::workloads
