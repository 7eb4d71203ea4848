#include "tools/cli/training_run.h"

#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "simt/core/error.h"
#include "simt/core/options.h"
#include "simt/core/terminal.h"
#include "simt/profile/format.h"
#include "tools/cli/progress.h"
#include "workloads/data/characters.h"
#include "workloads/training/sample.h"

namespace warpglass::cli {
namespace {

constexpr std::int64_t kProgressLines = 10;
constexpr std::int64_t kSampleCharacters = 200;

std::string describe_nan(const NanSource& source) {
  std::string text = fmt::format("the first NaN came from kernel {} (op {}", source.kernel, source.op);
  if (!source.module.empty()) text += ", module " + source.module;
  return text + fmt::format(", phase {})", source.phase);
}

}  // namespace

TrainingRun::TrainingRun(workloads::Trainer& trainer, std::int64_t steps, std::string save)
    : trainer_(trainer), steps_(steps), save_(std::move(save)) {}

int TrainingRun::run() {
  introduce();
  trainer_.backend().watch_for_nan(true);
  if (!train()) return 1;
  // The test comes first, since it finds weights that the last step has ruined.
  if (!test()) return 1;
  save();
  if (evaluation_) {
    fmt::print(stderr, "test loss {:.4f}, test accuracy {:.4f}\n", evaluation_->loss, evaluation_->accuracy);
    if (trainer_.settings().workload->takes == workloads::DataKind::Characters) finish_text();
  }
  if (!guard_.interrupted()) return 0;
  fmt::print(stderr, "interrupted after step {}{}\n", trainer_.steps_taken(),
             save_.empty() ? "; with --save FILE, Ctrl-C keeps a checkpoint" : "; --resume goes on from there");
  return exit_status(ErrorKind::Interrupted);
}

void TrainingRun::introduce() const {
  const workloads::Settings& settings = trainer_.settings();
  const workloads::Dataset& data = trainer_.data();
  if (!data.warning.empty()) fmt::print(stderr, "warning: {}\n", data.warning);
  fmt::print(stderr, "data   {}: {}; {} to train on, {} to test\n", settings.data, data.description, data.train.count(),
             data.test.count());
  fmt::print(stderr, "model  {}: {} parameters, on the {} backend\n", settings.workload->name,
             trainer_.parameter_count(), trainer_.backend().name());
  fmt::print(stderr, "plan   {}{}, {} to an epoch; batch {}, {} with lr {}, seed {}\n\n",
             simt::format_counted(steps_, "step", "steps"),
             trainer_.steps_taken() > 0 ? fmt::format(" after the {} taken", trainer_.steps_taken()) : "",
             trainer_.steps_per_epoch(), settings.batch, settings.optimizer, settings.lr, settings.seed);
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
    losses_.push_back(static_cast<float>(trainer_.step()));
    if (!std::isfinite(losses_.back())) bar.clear();
    if (!check_loss(losses_.back(), "loss")) return false;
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
    return !guard_.interrupted();
  });
  bar.clear();
  return !evaluation_ || check_loss(evaluation_->loss, "test loss");
}

bool TrainingRun::check_loss(double loss, std::string_view which) const {
  if (std::isfinite(loss)) return true;
  const std::optional<NanSource> source = trainer_.backend().first_nan();
  fmt::print(stderr, "warpglass: {} the {} is {} at step {}{}\nA smaller --lr may help.{}\n",
             Painter::for_stream(stderr)(Style::Red, "error:"), which, std::isnan(loss) ? "NaN" : "infinite",
             trainer_.steps_taken(), source ? "; " + describe_nan(*source) : "",
             save_.empty() ? "" : fmt::format(" {} was not written.", save_));
  return false;
}

void TrainingRun::print_progress(std::size_t since_step) const {
  const auto recent = std::span(losses_).subspan(since_step);
  const std::int64_t step = trainer_.steps_taken();
  const std::string last = std::to_string(step + steps_ - std::ssize(losses_));
  fmt::print(stderr, "step {:>{}}/{}  epoch {:5.2f}  loss {:.4f}{}\n", step, last.size(), last,
             static_cast<double>(step) / static_cast<double>(trainer_.steps_per_epoch()),
             std::accumulate(recent.begin(), recent.end(), 0.0) / static_cast<double>(recent.size()),
             evaluation_ ? fmt::format("  test accuracy {:.4f}", evaluation_->accuracy) : "");
}

void TrainingRun::save() const {
  if (save_.empty()) return;
  save_checkpoint(save_, trainer_.checkpoint());
  fmt::print(stderr, "saved {}\n", save_);
}

void TrainingRun::finish_text() {
  bigram_loss_ = workloads::bigram_loss(trainer_.data());
  fmt::print(stderr, "an add-one bigram model has test loss {:.4f}; both are in nats per character\n\n", *bigram_loss_);
  ProgressBar bar("sampling", kSampleCharacters);
  sample_ = workloads::write_sample(trainer_, kSampleCharacters, [&](std::int64_t done) {
    bar.update(static_cast<std::uint64_t>(done));
    return !guard_.interrupted();
  });
}

nlohmann::ordered_json TrainingRun::record() const {
  const workloads::Settings& settings = trainer_.settings();
  nlohmann::ordered_json record = {
      {"model", settings.workload->name},
      {"data", settings.data},
      {"backend", trainer_.backend().name()},
      {"optimizer", settings.optimizer},
      {"batch", settings.batch},
      {"lr", settings.lr},
      {"seed", settings.seed},
      {"parameters", trainer_.parameter_count()},
      {"steps", trainer_.steps_taken()},
      {"losses", losses_},
  };
  if (evaluation_) {
    record["test_loss"] = evaluation_->loss;
    record["test_accuracy"] = evaluation_->accuracy;
  }
  if (bigram_loss_) record["bigram_test_loss"] = *bigram_loss_;
  if (sample_) record["sample"] = *sample_;
  return record;
}

}  // namespace warpglass::cli
