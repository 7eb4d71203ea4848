#include "workloads/training/trainer.h"

#include <algorithm>
#include <numeric>

namespace warpglass::workloads {
namespace {

// Work outside the model gets a module's name too, so that the summary accounts for it.
Tensor upload(const Rows& rows, const Backend& backend) {
  const ModuleScope scope("batch");
  return Tensor(rows.to_tensor_data(), backend);
}

double download(const Tensor& loss) {
  const ModuleScope scope("loss");
  return loss.item();
}

void update_weights(Optimizer& optimizer) {
  const ModuleScope scope("optimizer");
  optimizer.step();
}

}  // namespace

Trainer::Trainer(const Settings& settings, Backend backend)
    : Trainer(settings, std::move(backend), Reading{.label = settings.label, .features = settings.features}) {}

Trainer::Trainer(Settings settings, Backend backend, const Reading& reading)
    : settings_(std::move(settings)),
      backend_(std::move(backend)),
      data_(load_dataset(*settings_.workload, settings_.data, reading)),
      random_(settings_.seed),
      order_(data_.train.count(), random_.bits()) {
  const BackendScope on(backend_);
  const PhaseScope phase("setup");
  model_ = settings_.workload->make_model(data_, random_);
  if (settings_.optimizer == "adam") {
    optimizer_ = std::make_unique<Adam>(model_->parameters(), settings_.lr);
  } else {
    optimizer_ = std::make_unique<SGD>(model_->parameters(), settings_.lr);
  }
}

Trainer::Outputs Trainer::forward(const Examples& batch) {
  const Tensor targets = upload(batch.targets, backend_);
  const Tensor logits = (*model_)(upload(batch.inputs, backend_));
  const ModuleScope scope("loss");
  return {logits, cross_entropy(logits, targets, -1)};
}

double Trainer::step() {
  model_->train();
  const TensorData random_before = random_.state();
  const TensorData order_before = order_.random_state();
  const std::int64_t position_before = order_.position();
  std::optional<Tensor> loss;
  try {
    loss = forward(data_.train.select(order_.next(settings_.batch))).loss;
    loss->backward();
    update_weights(*optimizer_);
  } catch (...) {
    optimizer_->zero_grad();
    random_.load_state(random_before);
    order_.restore(order_before, position_before);
    throw;
  }
  ++steps_;
  return download(*loss);
}

std::optional<Evaluation> Trainer::evaluate(const std::function<bool(std::int64_t)>& keep_going) {
  if (data_.test.count() == 0) return std::nullopt;
  const NoGrad no_grad;
  const PhaseScope phase("evaluation");
  model_->eval();
  // Batches as in training need no more memory, and `sampled` has already timed their launches.
  const std::int64_t batch_size = std::max<std::int64_t>(settings_.batch, 8);
  const std::int64_t count = data_.test.count();
  double loss = 0;
  std::int64_t right = 0;
  for (std::int64_t done = 0; done < count;) {
    if (keep_going && !keep_going(done)) return std::nullopt;
    std::vector<std::int64_t> rows(static_cast<std::size_t>(std::min(batch_size, count - done)));
    std::iota(rows.begin(), rows.end(), done);
    const Examples batch = data_.test.select(rows);
    const Outputs outputs = forward(batch);
    loss += download(outputs.loss) * static_cast<double>(rows.size());
    const ModuleScope scope("accuracy");
    const std::vector<std::int64_t> guesses = outputs.logits.argmax(-1).to_vector<std::int64_t>();
    const auto& targets = std::get<std::vector<Index>>(batch.targets.values);
    for (std::size_t i = 0; i < targets.size(); ++i) right += guesses[i] == targets[i] ? 1 : 0;
    done += batch.count();
  }
  return Evaluation{
      .loss = loss / static_cast<double>(count),
      .accuracy = static_cast<double>(right) / static_cast<double>(count * data_.test.targets.row_size())};
}

std::int64_t Trainer::parameter_count() const {
  std::int64_t count = 0;
  for (const Parameter& parameter : model_->parameters()) count += parameter.value().size();
  return count;
}

}  // namespace warpglass::workloads
