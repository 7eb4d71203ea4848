#include "workloads/training/settings.h"

#include <limits>

#include "simt/base/error.h"
#include "simt/base/text.h"

namespace warpglass::workloads {

Settings fresh_settings(const Workload& workload, const Choices& choices) {
  const std::string optimizer = choices.optimizer.value_or("adam");
  return {.workload = &workload,
          .data = choices.data.value_or(std::string(workload.data)),
          .label = choices.label.value_or(""),
          .features = choices.features.value_or(""),
          .optimizer = optimizer,
          .batch = choices.batch.value_or(workload.batch),
          .lr = choices.lr.value_or(optimizer == "adam" ? workload.adam_lr : workload.sgd_lr),
          .seed = choices.seed.value_or(0)};
}

Settings resumed_settings(const Workload& workload, const Choices& choices, const Checkpoint& checkpoint) {
  const auto where = [&](const char* note) { return fmt::format("{}: {}", checkpoint.file, note); };
  const auto require_same = [&](const char* note, std::string_view wanted) {
    if (checkpoint.note(note) == wanted) return;
    fail(ErrorKind::Input, "{} was saved with the {} {}, not {}", checkpoint.file, note, checkpoint.note(note), wanted);
  };
  require_same("model", workload.name);
  if (choices.optimizer) require_same("optimizer", *choices.optimizer);
  const std::string data = choices.data.value_or(checkpoint.note("data"));
  const auto batch = parse_count(where("batch"), checkpoint.note("batch"), 1, std::numeric_limits<std::int64_t>::max());
  return {.workload = &workload,
          .data = data,
          .label = choices.label.value_or(checkpoint.note("label")),
          .optimizer =
              std::string(kOptimizers[parse_choice(where("optimizer"), checkpoint.note("optimizer"), kOptimizers)]),
          .batch = choices.batch.value_or(static_cast<std::int64_t>(batch)),
          .lr = choices.lr.value_or(parse_number(where("lr"), checkpoint.note("lr"))),
          .seed = parse_count(where("seed"), checkpoint.note("seed"))};
}

std::map<std::string, std::string> to_notes(const Settings& settings) {
  return {{"model", std::string(settings.workload->name)},
          {"data", settings.data},
          {"label", settings.label},
          {"optimizer", settings.optimizer},
          {"batch", std::to_string(settings.batch)},
          {"lr", fmt::format("{}", settings.lr)},
          {"seed", std::to_string(settings.seed)}};
}

}  // namespace warpglass::workloads
