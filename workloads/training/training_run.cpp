#include "workloads/training/training_run.h"

#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "simt/base/error.h"
#include "simt/base/files.h"
#include "simt/base/independently.h"
#include "simt/base/progress.h"
#include "simt/base/signals.h"
#include "simt/base/terminal.h"
#include "simt/instruments/options.h"
#include "simt/instruments/profile/format.h"
#include "workloads/data/running_text.h"
#include "workloads/training/sample.h"

namespace warpglass::workloads {
namespace {

constexpr std::int64_t kProgressLines = 10;

std::string describe_nan(const NanSource& source) {
  std::string text = fmt::format("the first NaN came from kernel {} (op {}", source.kernel, source.op);
  if (!source.module.empty()) text += ", module " + source.module;
  return text + fmt::format(", phase {})", source.phase);
}

/// Those that are not the plain ones, each after a comma.
std::string describe_refinements(const Settings& settings) {
  std::string text;
  if (settings.momentum != 0) text += fmt::format(", momentum {}", settings.momentum);
  if (settings.weight_decay != 0) text += fmt::format(", weight decay {}", settings.weight_decay);
  if (settings.clip != 0) text += fmt::format(", clipped at {}", settings.clip);
  if (settings.warmup != 0) text += fmt::format(", warm-up of {}", settings.warmup);
  if (settings.decays() && settings.decay_steps != 0) text += fmt::format(", cosine to step {}", settings.decay_steps);
  return text;
}

/// The first weight that is NaN or infinite, or else 0.
double worst_weight(const Checkpoint& checkpoint) {
  for (const auto& [name, array] : checkpoint.groups.at("model")) {
    for (const double weight : array.to_vector<double>()) {
      if (!std::isfinite(weight)) return weight;
    }
  }
  return 0;
}

}  // namespace

TrainingRun::TrainingRun(Trainer& trainer, std::int64_t steps, std::int64_t sample_tokens, Saving saving)
    : trainer_(trainer), steps_(steps), sample_tokens_(sample_tokens), saving_(std::move(saving)) {}

int TrainingRun::run() {
  introduce();
  trainer_.backend().watch_for_nan(true);
  // The test comes before the checkpoint, since it finds weights that the last step has ruined.
  if (!test_first() || !train() || !test()) return 1;
  // Untrained weights are not worth the checkpoint that they may replace.
  const bool saves = !saving_.path.empty() && !(guard_.interrupted() && losses_.empty());
  const std::optional<Checkpoint> checkpoint = saves ? std::optional(trainer_.checkpoint()) : std::nullopt;
  if (checkpoint && !check_finite(worst_weight(*checkpoint), "largest weight")) return 1;
  const auto save_last = [&] {
    if (!checkpoint) return;
    save(*checkpoint);
    print_message("saved {}\n", saving_.path);
  };
  do_independently({save_last, [&] { conclude(); }});
  if (partial_reason_.empty()) return 0;
  print_message("interrupted after step {}{}\n", trainer_.steps_taken(),
                saves                  ? "; --resume goes on from there"
                : saving_.path.empty() ? "; with --save FILE, Ctrl-C keeps a checkpoint"
                                       : "");
  return exit_status(ErrorKind::Interrupted);
}

int TrainingRun::forecast() {
  introduce();
  ProgressBar bar("forecasting", static_cast<std::uint64_t>(steps_));
  for (std::int64_t done = 1; done <= steps_ && !guard_.interrupted(); ++done) {
    trainer_.take_step();
    bar.update(static_cast<std::uint64_t>(done));
  }
  bar.clear();
  partial_reason_ = guard_.interrupted() ? stopped_by_signal(InterruptGuard::received_signal()) : "";
  return partial_reason_.empty() ? 0 : exit_status(ErrorKind::Interrupted);
}

void TrainingRun::conclude() {
  if (const std::int64_t skipped = trainer_.steps_skipped(); skipped > 0) {
    print_message("{} skipped, since gradients overflowed in fp16; the loss scale is now {}\n",
                  simt::format_counted(skipped, "step was", "steps were"), trainer_.loss_scale());
  }
  if (evaluation_) {
    print_message("test loss {:.4f}, test accuracy {:.4f}\n", evaluation_->loss, evaluation_->accuracy);
  } else if (trainer_.data().test.count() == 0) {
    print_message("no test: nothing in {} is known to be new to the model\n", trainer_.settings().data);
  }
  if (!guard_.interrupted() && trainer_.settings().workload->takes == DataKind::Text) finish_text();
  partial_reason_ = guard_.interrupted() ? stopped_by_signal(InterruptGuard::received_signal()) : "";
}

void TrainingRun::introduce() const {
  const Settings& settings = trainer_.settings();
  const Dataset& data = trainer_.data();
  for (const std::string& warning : data.warnings) print_message("warning: {}\n", warning);
  print_message("data   {}: {}; {} to train on, {} to test\n", settings.data, data.description, data.train.count(),
                data.test.count());
  print_message("model  {}: {} parameters, on the {} backend{}\n", settings.model_name(), trainer_.parameter_count(),
                trainer_.backend().name(), settings.precision == "fp32" ? "" : ", in " + settings.precision);
  print_message("plan   {}{}, {} to an epoch; batch {}, {} with lr {}{}, seed {}\n\n",
                simt::format_counted(steps_, "step", "steps"),
                trainer_.steps_taken() > 0 ? fmt::format(" after the {} taken", trainer_.steps_taken()) : "",
                trainer_.steps_per_epoch(), settings.batch, settings.optimizer, settings.lr,
                describe_refinements(settings), settings.seed);
}

bool TrainingRun::test_first() {
  if (trainer_.settings().init.empty() || trainer_.steps_taken() > 0 || steps_ == 0) return true;
  if (!test()) return false;
  if (!evaluation_) return true;
  first_test_loss_ = evaluation_->loss;
  print_message("test loss {:.4f} before training\n", evaluation_->loss);
  return true;
}

bool TrainingRun::train() {
  // Lines fall on the ends of epochs if there are several, and then each has a test.
  const std::int64_t epoch = trainer_.steps_per_epoch();
  const bool by_epoch = steps_ >= 2 * epoch;
  const std::int64_t unit = by_epoch ? epoch : 1;
  const std::int64_t interval = ((steps_ / unit - 1) / kProgressLines + 1) * unit;
  ProgressBar bar("training", static_cast<std::uint64_t>(steps_));
  std::size_t printed = 0;
  for (std::int64_t done = 1; done <= steps_ && !guard_.interrupted(); ++done) {
    evaluation_.reset();
    // Loss scaling makes NaNs on purpose, and keeps them from the weights.
    if (trainer_.settings().precision == "fp16") trainer_.backend().watch_for_nan(true);
    losses_.push_back(static_cast<float>(trainer_.step()));
    learning_rates_.push_back(trainer_.learning_rate());
    if (!std::isfinite(losses_.back())) bar.clear();
    if (!check_finite(losses_.back(), "loss")) return false;
    save_if_due();
    bar.update(losses_.size(), fmt::format("loss {:.4f}", losses_.back()));
    if (done != 1 && done % interval != 0 && done != steps_) continue;
    bar.clear();
    if (by_epoch && done >= epoch && !test()) return false;
    print_progress(std::exchange(printed, losses_.size()));
  }
  return true;
}

bool TrainingRun::test() {
  if (evaluation_) return true;
  ProgressBar bar("testing", static_cast<std::uint64_t>(trainer_.data().test.count()));
  evaluation_ = trainer_.evaluate([&](std::int64_t done) {
    bar.update(static_cast<std::uint64_t>(done));
    save_if_due();
    return !guard_.interrupted();
  });
  bar.clear();
  return !evaluation_ || check_finite(evaluation_->loss, "test loss");
}

bool TrainingRun::check_finite(double value, std::string_view what) {
  if (std::isfinite(value)) return true;
  partial_reason_ =
      fmt::format("the {} is {} at step {}", what, std::isnan(value) ? "NaN" : "infinite", trainer_.steps_taken());
  const std::optional<NanSource> source = trainer_.backend().first_nan();
  const std::string kept = saved_step_ ? fmt::format(" {} holds step {}.", saving_.path, *saved_step_)
                                       : fmt::format(" {} was not written.", saving_.path);
  print_message("warpglass: {} {}{}\nA smaller --lr may help.{}\n", Painter::for_stream(stderr)(Style::Red, "error:"),
                partial_reason_, source ? "; " + describe_nan(*source) : "", saving_.path.empty() ? "" : kept);
  return false;
}

void TrainingRun::print_progress(std::size_t since_step) const {
  const auto recent = std::span(losses_).subspan(since_step);
  const std::int64_t step = trainer_.steps_taken();
  const std::string last = std::to_string(step + steps_ - std::ssize(losses_));
  print_message("step {:>{}}/{}  epoch {:5.2f}  loss {:.4f}{}\n", step, last.size(), last,
                static_cast<double>(step) / static_cast<double>(trainer_.steps_per_epoch()),
                std::accumulate(recent.begin(), recent.end(), 0.0) / static_cast<double>(recent.size()),
                evaluation_ ? fmt::format("  test accuracy {:.4f}", evaluation_->accuracy) : "");
}

void TrainingRun::save_if_due() {
  if (saving_.path.empty() || losses_.empty() || saved_step_ == trainer_.steps_taken()) return;
  if (Clock::now() - last_save_ < std::chrono::seconds(saving_.seconds)) return;
  last_save_ = Clock::now();
  if (!is_replaced_whole(saving_.path)) return;  // A pipe can take only one.
  const Checkpoint snapshot = trainer_.snapshot();
  try {
    if (std::isfinite(worst_weight(snapshot))) save(snapshot);
  } catch (const Error& error) {
    print_message("warning: {}; training goes on, and will try again\n", error.what());
  }
}

void TrainingRun::save(const Checkpoint& checkpoint) {
  save_checkpoint(saving_.path, checkpoint);
  saved_step_ = trainer_.steps_taken();
}

void TrainingRun::finish_text() {
  if (evaluation_ && !trainer_.data().merges) {
    bigram_loss_ = bigram_loss(trainer_.data());
    print_message("an add-one bigram model has test loss {:.4f}; both are in nats per character\n\n", *bigram_loss_);
  }
  if (sample_tokens_ == 0) return;
  ProgressBar bar("sampling", static_cast<std::uint64_t>(sample_tokens_));
  sample_ = write_sample(trainer_, sample_tokens_, [&](std::int64_t done) {
    bar.update(static_cast<std::uint64_t>(done));
    return !guard_.interrupted();
  });
}

nlohmann::ordered_json TrainingRun::record() const {
  const Settings& settings = trainer_.settings();
  nlohmann::ordered_json record = {
      {"model", settings.workload->name},
      {"data", settings.data},
      {"backend", trainer_.backend().name()},
      {"precision", settings.precision},
      {"optimizer", settings.optimizer},
      {"batch", settings.batch},
      {"lr", settings.lr},
      {"momentum", settings.momentum},
      {"weight_decay", settings.weight_decay},
      {"clip", settings.clip},
      {"warmup", settings.warmup},
      {"schedule", settings.schedule},
      {"seed", settings.seed},
      {"parameters", trainer_.parameter_count()},
      {"train_examples", trainer_.data().train.count()},
      {"test_examples", trainer_.data().test.count()},
      {"warnings", trainer_.data().warnings},
      {"steps", trainer_.steps_taken()},
      {"losses", losses_},
  };
  if (settings.decays() || settings.warmup > 0) record["learning_rates"] = learning_rates_;
  if (settings.decays()) record["decay_steps"] = settings.decay_steps;
  if (!settings.size.empty()) record["size"] = settings.size;
  if (!settings.init.empty()) record["init"] = settings.init;
  if (settings.context > 0) record["context"] = settings.context;
  if (settings.precision == "fp16") {
    record["skipped_steps"] = trainer_.steps_skipped();
    record["loss_scale"] = trainer_.loss_scale();
  }
  if (first_test_loss_) record["first_test_loss"] = *first_test_loss_;
  if (evaluation_) {
    record["test_loss"] = evaluation_->loss;
    record["test_accuracy"] = evaluation_->accuracy;
  }
  if (bigram_loss_) record["bigram_test_loss"] = *bigram_loss_;
  if (sample_) record["sample"] = *sample_;
  return record;
}

}  // namespace warpglass::workloads
