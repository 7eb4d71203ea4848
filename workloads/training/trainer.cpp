#include "workloads/training/trainer.h"

#include <algorithm>
#include <numeric>

#include "simt/base/error.h"
#include "tensor/storage/storage.h"
#include "warpglass/autocast.h"
#include "warpglass/schedules.h"
#include "workloads/models/pretrained.h"
#include "workloads/training/requirements.h"

namespace warpglass::workloads {
namespace {

// Work outside the model gets a module's name too, so that the summary accounts for it.
double download(const Tensor& loss) {
  const ModuleScope scope("loss");
  return loss.item();
}

Reading first_reading(const Settings& settings) {
  Reading reading{.label = settings.label, .features = settings.features, .context = settings.context};
  if (settings.gpt2 && !settings.init.empty()) PretrainedFiles(settings.init).read_tokenizer(*settings.gpt2, reading);
  return reading;
}

std::unique_ptr<Optimizer> make_optimizer(const Settings& settings, const std::vector<Parameter>& parameters) {
  constexpr std::pair kBetas(0.9, 0.999);
  constexpr double kEps = 1e-8;
  const double decay = settings.weight_decay;
  if (settings.optimizer == "sgd") return std::make_unique<SGD>(parameters, settings.lr, settings.momentum, decay);
  if (settings.optimizer == "adam") return std::make_unique<Adam>(parameters, settings.lr, kBetas, kEps, decay);
  return std::make_unique<AdamW>(parameters, settings.lr, kBetas, kEps, decay);
}

/// The bytes of a model's buffers, such as the statistics that a forward pass moves. No simulated copy reads or
/// restores them, so a step that is not taken back costs nothing for it.
class KeptBuffers {
 public:
  explicit KeptBuffers(const Module& model) {
    for (const auto& [name, buffer] : model.named_buffers()) {
      const std::span<const std::byte> bytes = covered_bytes(buffer.data());
      kept_.emplace_back(buffer, std::vector(bytes.begin(), bytes.end()));
    }
  }

  void restore() const {
    for (const auto& [buffer, bytes] : kept_) std::ranges::copy(bytes, covered_bytes(buffer.data()).begin());
  }

 private:
  std::vector<std::pair<Tensor, std::vector<std::byte>>> kept_;
};

}  // namespace

Trainer::Trainer(const Settings& settings, Backend backend)
    : Trainer(settings, std::move(backend), first_reading(settings), nullptr) {}

Trainer::Trainer(Settings settings, Backend backend, const Reading& reading, const Checkpoint* checkpoint)
    : settings_(std::move(settings)),
      backend_(std::move(backend)),
      data_(load_dataset(*settings_.workload, settings_.data, reading)),
      random_(settings_.seed),
      order_(data_.train.count(), random_.bits()),
      scaler_({.enabled = settings_.precision == "fp16"}) {
  if (settings_.gpt2 && settings_.gpt2->tokens == 0) settings_.gpt2->tokens = std::ssize(data_.vocabulary);
  check_precision(settings_, backend_);
  check_memory(settings_, data_, backend_);
  const BackendScope on(backend_);
  const PhaseScope phase("setup");
  const ModuleScope scope("weights");
  model_ = make_model(checkpoint);
  optimizer_ = make_optimizer(settings_, model_->parameters());
}

std::unique_ptr<Module> Trainer::make_model(const Checkpoint* checkpoint) {
  if (!settings_.gpt2) return settings_.workload->make_model(data_, random_);
  const Gpt2Config& config = *settings_.gpt2;
  if (checkpoint != nullptr) {
    const State saved = checkpoint->groups.contains("model") ? checkpoint->groups.at("model") : State();
    return std::make_unique<Gpt2>(config, fitted_gpt2_weights(saved, config, checkpoint->file));
  }
  return std::make_unique<Gpt2>(config, settings_.init.empty() ? random_gpt2_weights(config, random_)
                                                               : PretrainedFiles(settings_.init).weights(config));
}

void Trainer::plan(std::int64_t steps, bool fixed) {
  const std::int64_t last = steps_ + steps;
  if (!settings_.decays() || last <= settings_.decay_steps) return;
  if (fixed)
    fail(ErrorKind::Input, "--decay-steps {} brings the rate to 0 before step {}", settings_.decay_steps, last);
  settings_.decay_steps = last;
}

void Trainer::limit_test(std::int64_t examples) {
  const std::int64_t count = data_.test.count();
  if (examples >= count) return;
  std::vector<std::int64_t> rows(static_cast<std::size_t>(examples));
  for (std::int64_t i = 0; i < examples; ++i) rows[i] = i * count / examples;
  data_.test = data_.test.select(rows);
}

// The rate follows from the count of steps alone, so a checkpoint needs no more than that.
void Trainer::set_learning_rate() {
  const std::int64_t end = settings_.decay_steps > 0 ? settings_.decay_steps : settings_.recipe->steps;
  if (settings_.decays() && steps_ >= end)
    fail(ErrorKind::Input, "the cosine schedule has brought the rate to 0 at step {}; set decay_steps higher", end);
  optimizer_->lr = settings_.lr;
  const double last_lr = settings_.decays() ? 0 : settings_.lr;
  WarmupCosineLR(*optimizer_, settings_.warmup, std::max(end, settings_.warmup), last_lr).go_to(steps_);
}

std::vector<Tensor> Trainer::upload(const Examples& batch) const {
  const ModuleScope scope("batch");
  return {Tensor(batch.inputs.to_tensor_data(), backend_), Tensor(batch.targets.to_tensor_data(), backend_)};
}

Trainer::Outputs Trainer::forward(const std::vector<Tensor>& batch) {
  const Tensor logits = (*model_)(batch[0]);
  const ModuleScope scope("loss");
  return {logits, cross_entropy(logits, batch[1], -1)};
}

Tensor Trainer::find_gradients(const std::vector<Tensor>& batch) {
  const Tensor loss = [&] {
    const Autocast autocast(settings_.narrow_type());
    return forward(batch).loss;
  }();
  const ModuleScope scope("loss");
  scaler_.scale(loss).backward();
  return loss.detach();
}

void Trainer::update_weights() {
  const PhaseScope phase("step");
  const ModuleScope scope("optimizer");
  if (settings_.clip > 0) {
    scaler_.unscale(*optimizer_);
    clip_grad_norm(optimizer_->parameters(), settings_.clip);
  }
  if (!scaler_.step(*optimizer_)) ++skipped_;
  scaler_.update();
}

std::vector<Tensor> Trainer::learn_from(const std::vector<Tensor>& batch) {
  const Tensor loss = find_gradients(batch);
  update_weights();
  return {loss};
}

void Trainer::use_graph() {
  if (settings_.precision == "fp16")
    fail(ErrorKind::Input,
         "--graph cannot capture a step in fp16, where the host decides whether to skip it; use bf16");
  graph_.emplace([this](const std::vector<Tensor>& batch) { return learn_from(batch); });
}

double Trainer::step() { return download(take_step()); }

Tensor Trainer::take_step() {
  model_->train();
  set_learning_rate();
  const TensorData random_before = random_.state();
  const TensorData order_before = order_.random_state();
  const std::int64_t position_before = order_.position();
  const GradScaler scaler_before = scaler_;
  const KeptBuffers buffers_before(*model_);
  std::optional<Tensor> loss;
  try {
    const std::vector<Tensor> batch = upload(data_.train.select(order_.next(settings_.batch)));
    loss = (graph_ ? (*graph_)(batch) : learn_from(batch))[0];
  } catch (...) {
    optimizer_->zero_grad();
    random_.load_state(random_before);
    order_.restore(order_before, position_before);
    scaler_ = scaler_before;
    buffers_before.restore();
    throw;
  }
  ++steps_;
  return *loss;
}

std::optional<Evaluation> Trainer::evaluate(const std::function<bool(std::int64_t)>& keep_going) {
  if (data_.test.count() == 0) return std::nullopt;
  const NoGrad no_grad;
  const PhaseScope phase("evaluation");
  const Autocast autocast(settings_.narrow_type());
  model_->eval();
  // Batches as in training need no more memory, and `sampled` has already timed their launches.
  const std::int64_t batch_size = std::max<std::int64_t>(settings_.batch, settings_.gpt2 ? 1 : 8);
  const std::int64_t count = data_.test.count();
  double loss = 0;
  std::int64_t right = 0;
  for (std::int64_t done = 0; done < count;) {
    if (keep_going && !keep_going(done)) return std::nullopt;
    std::vector<std::int64_t> rows(static_cast<std::size_t>(std::min(batch_size, count - done)));
    std::iota(rows.begin(), rows.end(), done);
    const Examples batch = data_.test.select(rows);
    const Outputs outputs = forward(upload(batch));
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
