// What a Trainer saves, and what it asks of a checkpoint before it goes on from there.
#include <nlohmann/json.hpp>

#include "simt/core/error.h"
#include "workloads/training/trainer.h"

namespace warpglass::workloads {
namespace {

std::string to_json_list(const std::vector<std::string>& names) {
  return nlohmann::json(names).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

TensorData count_array(std::int64_t count) { return TensorData::from_vector(std::vector{count}, {1}); }

std::int64_t read_count(const Checkpoint& checkpoint, const std::string& name) {
  constexpr std::int64_t kMostCount = std::int64_t{1} << 60;
  const std::vector<std::int64_t> values = checkpoint.array("progress", name).to_vector<std::int64_t>();
  if (values.size() != 1 || values[0] < 0 || values[0] > kMostCount) {
    fail(ErrorKind::Input, "{} is damaged: 'progress.{}' is not a count", checkpoint.file, name);
  }
  return values[0];
}

}  // namespace

Checkpoint Trainer::checkpoint() const {
  const PhaseScope phase("checkpoint");
  const auto on_host = [](State state) {
    for (auto& [name, array] : state) array = cpu_backend().adopt(array);
    return state;
  };
  Checkpoint checkpoint{.notes = to_notes(settings_)};
  checkpoint.notes["classes"] = to_json_list(data_.classes);
  checkpoint.notes["vocabulary"] = to_json_list(data_.vocabulary);
  checkpoint.groups["model"] = on_host(model_->state());
  checkpoint.groups["optimizer"] = on_host(optimizer_->state());
  checkpoint.groups["random"] = {{"model", random_.state()}, {"order", order_.random_state()}};
  checkpoint.groups["progress"] = {{"steps", count_array(steps_)}, {"position", count_array(order_.position())}};
  return checkpoint;
}

void Trainer::resume(const Checkpoint& checkpoint) {
  const PhaseScope phase("setup");
  const TensorData& model_random = checkpoint.array("random", "model");
  const TensorData& order_random = checkpoint.array("random", "order");
  const std::int64_t position = read_count(checkpoint, "position");
  const bool same_classes = checkpoint.note("classes") == to_json_list(data_.classes);
  const bool same_vocabulary = checkpoint.note("vocabulary") == to_json_list(data_.vocabulary);
  const std::string& saved_data = checkpoint.note("data");
  auto groups = checkpoint.groups;
  steps_ = read_count(checkpoint, "steps");
  try {
    if (!same_vocabulary) fail(ErrorKind::Input, "the vocabulary differs");
    model_->load_state(groups["model"]);
    if (!same_classes) fail(ErrorKind::Input, "the classes differ");
    if (steps_ > 0 && groups["optimizer"].empty()) fail(ErrorKind::Input, "the optimizer's state is missing");
    optimizer_->load_state(groups["optimizer"]);
    random_.load_state(model_random);
    order_.restore(order_random, position);
  } catch (const Error& error) {
    fail(error.kind(), "{}, which was trained on {}, does not fit {} on {}: {}", checkpoint.file, saved_data,
         settings_.workload->name, settings_.data, error.what());
  }
}

}  // namespace warpglass::workloads
