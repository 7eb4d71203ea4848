#pragma once

#include <array>
#include <optional>
#include <string>

#include "tensor/checkpoint/checkpoint.h"
#include "workloads/training/workload.h"

namespace warpglass::workloads {

inline constexpr auto kOptimizers = std::to_array<std::string_view>({"sgd", "adam"});

/// All that decides what a step computes.
struct Settings {
  const Workload* workload = nullptr;
  std::string data;
  std::string label;
  std::string features;  ///< Of a new model. A checkpoint keeps the columns themselves.
  std::string optimizer;
  std::int64_t batch = 0;
  double lr = 0;
  std::uint64_t seed = 0;
};

/// The settings that a user gave.
struct Choices {
  std::optional<std::string> data;
  std::optional<std::string> label;
  std::optional<std::string> features;
  std::optional<std::string> optimizer;
  std::optional<std::int64_t> batch;
  std::optional<double> lr;
  std::optional<std::uint64_t> seed;
};

/// What was not chosen is the workload's default.
Settings fresh_settings(const Workload& workload, const Choices& choices);

/// What was not chosen is as it was. Refuses a checkpoint of another model or optimizer.
Settings resumed_settings(const Workload& workload, const Choices& choices, const Checkpoint& checkpoint);

/// What resumed_settings reads.
std::map<std::string, std::string> to_notes(const Settings& settings);

}  // namespace warpglass::workloads
