#include "tools/course/capstone.h"

#include <algorithm>

#include "simt/cuda/compiler/nvcc_flags.h"
#include "tensor/device/simt_engine.h"
#include "tools/course/judge.h"
#include "tools/course/kernel_run.h"
#include "warpglass/random.h"

namespace warpglass::course {
namespace {

/// Sizes of 1, just past a warp or a tile, not multiples of 4, and longer than a block; for zip, with strides.
std::vector<OwnCall> awkward_calls(std::string_view op) {
  const std::vector<OwnCall> all{
      {"map", "relu", {256}},
      {"map", "exp", {1}},
      {"map", "neg", {31}},
      {"map", "sigmoid", {1027}},
      {"map", "neg", {70001}},
      {"zip", "add", {1, 256, 0, 1, 0, 1}},
      {"zip", "sub", {1, 1, 0, 1, 0, 1}},
      {"zip", "div", {1, 1027, 0, 1, 0, 0}},
      {"zip", "add", {37, 5, 5, 1, 0, 1}},
      {"zip", "sub", {5, 36, 1, 0, 36, 1}},
      {"zip", "mul", {33, 70, 1, 33, 140, 2}},
      {"zip", "sub", {300, 128, 0, 1, 128, 1}},
      {"reduce", "sum", {4, 256, 1}},
      {"reduce", "max", {1, 1, 1}},
      {"reduce", "max", {3, 37, 1}},
      {"reduce", "sum", {1, 130, 10}},
      {"reduce", "max", {5, 7, 33}},
      {"reduce", "sum", {1, 3001, 1}},
      {"reduce", "sum", {300, 2, 1}},
      {"matmul", "", {64, 64, 64}},
      {"matmul", "", {1, 1, 1}},
      {"matmul", "", {17, 35, 21}},
      {"matmul", "", {1, 130, 67}},
      {"matmul", "", {130, 1, 5}},
      {"matmul", "", {33, 12, 36}},
      {"matmul", "", {5, 9, 1000}},
  };
  std::vector<OwnCall> calls;
  std::ranges::copy_if(all, std::back_inserter(calls), [&](const OwnCall& call) { return call.op == op; });
  return calls;
}

std::string describe_call(const OwnCall& call) {
  static const std::map<std::string_view, std::vector<std::string>> names{
      {"map", {"n"}},
      {"zip", {"rows", "columns", "a_row", "a_column", "b_row", "b_column"}},
      {"reduce", {"outer", "length", "inner"}},
      {"matmul", {"rows", "columns", "depth"}},
  };
  Variables variables;
  for (std::size_t i = 0; i < call.sizes.size(); ++i) variables.emplace_back(names.at(call.op)[i], call.sizes[i]);
  return (call.function.empty() ? "" : std::string(call.function) + ", ") + label_of(variables);
}

/// The shapes of a call's inputs as they lie in memory.
std::vector<Shape> input_shapes(const OwnCall& call) {
  const std::vector<std::int64_t>& s = call.sizes;
  if (call.op == "matmul") return {{s[0], s[2]}, {s[2], s[1]}};
  if (call.op != "zip") return {s};
  return {{(s[0] - 1) * s[2] + (s[1] - 1) * s[3] + 1}, {(s[0] - 1) * s[4] + (s[1] - 1) * s[5] + 1}};
}

/// All are below 0 for a maximum, to show up a search that starts from 0, and for a divisor.
std::vector<TensorData> random_inputs(const OwnCall& call, const Backend& backend) {
  const Random random;
  const double high = call.function == "max" || call.function == "div" ? -0.5 : 1;
  std::vector<TensorData> inputs;
  for (const Shape& shape : input_shapes(call)) inputs.push_back(backend.adopt(random.uniform(shape, -1, high)));
  return inputs;
}

TensorData compute(const OwnCall& call, const Backend& backend, const std::vector<TensorData>& inputs) {
  if (call.op == "map") return backend.map(call.function)(inputs[0]);
  if (call.op == "reduce") return backend.reduce(call.function)(inputs[0], 1);
  if (call.op == "matmul") return backend.matmul(inputs[0], inputs[1]);
  const std::vector<std::int64_t>& s = call.sizes;
  return backend.zip(call.function)({inputs[0].storage(), call.extents(), {s[2], s[3]}},
                                    {inputs[1].storage(), call.extents(), {s[4], s[5]}});
}

Trial trial_of(const OwnCall& call) {
  const std::vector<TensorData> inputs = random_inputs(call, reference_backend());
  const TensorData out = compute(call, reference_backend(), inputs);
  Trial trial{.label = describe_call(call)};
  trial.arrays.push_back({.name = "out", .shape = out.shape(), .is_output = true, .expected = out.to_vector<double>()});
  if (call.op == "reduce") trial.arrays[0].shape = {call.sizes[0], call.sizes[2]};
  for (const TensorData& input : inputs) {
    const char* name = inputs.size() == 1 ? "in" : &input == inputs.data() ? "a" : "b";
    trial.arrays.push_back({.name = name, .shape = input.shape(), .initial = input.to_vector<double>()});
  }
  TrialLaunch launch{call.kernel(), FunctionCall{"grid_for", call.extents()},
                     FunctionCall{"block_for", call.extents()}};
  for (std::size_t index = 0; index < trial.arrays.size(); ++index) launch.arguments.emplace_back(ArrayIndex{index});
  launch.arguments.insert(launch.arguments.end(), call.sizes.begin(), call.sizes.end());
  trial.launches.push_back(launch);
  return trial;
}

simt::Totals cost_of(const OwnCall& call, const Backend& backend) {
  const std::vector<TensorData> inputs = random_inputs(call, backend);
  simt::InstrumentedGpu& gpu = backend.device()->gpu();
  gpu.restart_run();
  compute(call, backend, inputs);
  return gpu.run().totals();
}

}  // namespace

Verdict check_own_kernel(const std::string& op, const std::string& file, const simt::DeviceOptions& device) {
  const std::string ptx = compile_own_kernel(op, file, {simt::cuda::device_flag(device)});
  Lesson lesson{.tolerance = {.atol = 1e-4, .rtol = 1e-4, .max_error_ratio = 0},
                .limits = {.instructions = 200'000'000}};
  lesson.device.device = device.device;
  lesson.device.set = device.set;
  lesson.device.mode = simt::Mode::Functional;
  std::ranges::transform(awkward_calls(op), std::back_inserter(lesson.trials), trial_of);
  const Submission submission = read_submission(file, file, std::filesystem::absolute(file).parent_path(), {});
  return judge(lesson, submission, kernel_runner(ptx, submission, lesson.limits));
}

std::vector<Match> match_with_built_in(const std::string& op, const std::string& file, const Backend& backend) {
  constexpr std::size_t kMostMatches = 8;
  const auto& made = dynamic_cast<SimtEngine&>(backend.engine()).own_kernel(op)->calls();
  std::vector<std::pair<OwnCall, std::uint64_t>> calls(made.begin(), made.end());
  std::ranges::stable_sort(calls, std::greater(),
                           [](const auto& each) { return element_count(each.first.extents()) * each.second; });
  calls.resize(std::min(calls.size(), kMostMatches));

  simt::DeviceOptions options = backend.device()->gpu().options();
  options.checks = simt::Checks::Memory;
  const Backend own = simt_backend(simt::Device(options), {{op, file}});
  own.device()->gpu().print = [](std::string_view) {};
  const Backend built_in = simt_backend(simt::Device(options));
  std::vector<Match> matches;
  matches.reserve(calls.size());
  for (const auto& [call, launches] : calls)
    matches.push_back({describe_call(call), launches, cost_of(call, own), cost_of(call, built_in)});
  return matches;
}

}  // namespace warpglass::course
