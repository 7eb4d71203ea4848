#include <tbb/global_control.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "simt/base/error.h"
#include "simt/base/file_claims.h"
#include "simt/base/files.h"
#include "simt/base/independently.h"
#include "simt/instruments/instrumented_gpu.h"
#include "simt/instruments/profile/outputs.h"
#include "simt/instruments/profile/summary.h"
#include "tools/cli/commands.h"
#include "tools/cli/shared_options.h"
#include "tools/course/own_kernels.h"
#include "workloads/training/training_run.h"

namespace warpglass::cli {
namespace {

using workloads::Workload;

constexpr auto kBackends = std::to_array<std::string_view>({"simt", "cpu", "reference"});
constexpr std::uint64_t kMostSteps = 1'000'000'000;

struct TrainOptions {
  [[nodiscard]] bool is_forecast() const { return simulation.device.mode == simt::Mode::Forecast; }

  const Workload* workload = nullptr;
  workloads::Choices choices;
  std::optional<std::int64_t> epochs;
  std::optional<std::int64_t> steps;
  std::optional<std::int64_t> test;
  std::optional<std::int64_t> sample;
  bool graph = false;
  std::string_view backend = kBackends[0];
  std::map<std::string, std::string> kernels;
  workloads::Saving save;
  std::optional<std::string> resume;
  simt::SimulationOptions simulation;
};

std::string models_help() {
  std::string text = "Models, and what --data may be (the first is the default):\n";
  for (const Workload& workload : workloads::all_workloads())
    text += fmt::format("  {:<11}{}\n", workload.name, describe_sources(workload));
  text += "\nDefaults:             steps  batch  context  optimizer  lr with adam, sgd  warmup  schedule\n";
  for (const workloads::Recipe& recipe : workloads::all_recipes()) {
    text += fmt::format(
        "  {:<20}{:>5}{:>7}{:>9}  {:<11}{:<19}{:>6}  {}\n",
        fmt::format("{} {}", recipe.model, recipe.size == workloads::kPretrained ? "--init" : recipe.size),
        recipe.steps, recipe.batch, recipe.context > 0 ? std::to_string(recipe.context) : "", recipe.optimizer,
        fmt::format("{}, {}", recipe.adam_lr, recipe.sgd_lr), recipe.warmup, recipe.schedule);
  }
  text += "\nVariants for --kernel, slowest first:\n";
  for (const auto& [op, variants] : kernel_variants()) {
    text +=
        fmt::format("  {:<11}{}\n", op, join_words(std::vector<std::string_view>(variants.begin(), variants.end())));
  }
  text += "Or give a kernel of your own; 'warpglass lesson start my_matmul' writes a starter, and so on.\n";
  return text +
         "\nExamples:\n  warpglass train mlp --data fashion-mnist --epochs 1 --lr 0.001 --json run.json\n"
         "  warpglass train gpt --size mini --precision bf16 --steps 3 --report step.html\n"
         "  warpglass train gpt --init distilgpt2/ --data book.txt --save book.safetensors";
}

void declare_settings(CommandLine& line, workloads::Choices& choices) {
  for (const workloads::ChoiceRow& row : workloads::choice_rows())
    line.option(row.name, row.value_name, row.help, [&](auto what, auto& text) { row.read(choices, what, text); });
}

void refuse_idle_options(const CommandLine& line, const TrainOptions& options) {
  if (options.epochs && options.steps) line.usage_error("give --epochs or --steps, not both");
  if (options.save.path.empty() || !is_replaced_whole(options.save.path))
    line.refuse_if_given("save-every", "unless --save names a file");
  if (options.resume) line.refuse_if_given("features", "with --resume, which keeps the checkpoint's columns");
  if (options.workload->takes != workloads::DataKind::Text) line.refuse_if_given("sample", "on any model but gpt");
  if (options.is_forecast()) {
    for (const char* name : {"save", "test", "sample"})
      line.refuse_if_given(name, "with --mode forecast, which computes no weights");
  }
  if (options.backend == "simt") return;
  const std::string reason = fmt::format("on the {} backend; only simt simulates a device", options.backend);
  for (const char* name : {"kernel", "graph", "device", "set", "mode", "cache-control", "check", "max-instructions"})
    line.refuse_if_given(name, reason);
  if (options.backend == "reference") line.refuse_if_given("threads", "on the reference backend, which uses one");
  if (!options.simulation.trace.empty() || !options.simulation.warp_log.empty())
    line.usage_error("a trace needs the simt backend");
}

void claim_checkpoint(const TrainOptions& options) {
  const std::string& path = options.save.path;
  if (path.empty()) return;
  const bool updates = options.resume && is_same_file(*options.resume, path);
  (updates ? claim_update : claim_output)("--save", path, FileKind::Checkpoint);
  check_writable(path);
}

void read_train_options(CommandLine& line, TrainOptions& options) {
  line.usage("mlp|cnn|resnet|sentiment|gpt [OPTIONS]");
  line.epilogue(models_help());
  declare_settings(line, options.choices);
  line.option("epochs", "N", options.epochs, "passes over the data; further ones, when resuming", 0, kMostSteps);
  line.option("steps", "N", options.steps, "steps, in place of --epochs; 0 only tests", 0, kMostSteps);
  line.option("test", "N", options.test, "the most held-out examples to test on (default: all; a few for a large gpt)",
              1);
  line.option("sample", "N", options.sample, "the tokens that gpt writes at the end", 0, kMostSteps);
  line.option(
      "backend", "simt|cpu|reference", "where tensors are computed",
      [&](auto what, auto& text) { options.backend = kBackends[parse_choice(what, text, kBackends)]; }, "simt");
  line.option("kernel", "OP=VARIANT|FILE.cu", "which kernel computes an op; may be repeated",
              [&](auto what, auto& text) {
                const auto [op, variant] = simt::parse_assignment(what, text);
                options.kernels[op] = variant;
              });
  line.flag("graph", options.graph, "capture a step as a graph and replay it, for less launch overhead");
  line.option("save", "FILE", options.save.path, "write a checkpoint now and then, at the end, and when told to stop");
  line.option("save-every", "SECONDS", options.save.seconds, "the time between those checkpoints");
  line.option("resume", "FILE", "go on from a checkpoint, with its settings unless others are given",
              [&](auto, auto& text) { options.resume = text; });
  options.simulation.device.checks = simt::Checks::All;
  add_simulation_options(line, options.simulation);

  options.workload = &workloads::find_workload("the model", line.parse(1, 1)[0]);
  refuse_idle_options(line, options);
  claim_checkpoint(options);
}

Backend chosen_backend(const TrainOptions& options, const workloads::Settings& settings) {
  if (options.backend != "simt") return options.backend == "cpu" ? cpu_backend() : reference_backend();
  std::map<std::string, std::string> kernels = options.kernels;
  if (settings.precision != "fp32" && kernels.contains("matmul"))
    fail(ErrorKind::Input, "--kernel matmul has no effect with --precision {}, which uses tensor cores",
         settings.precision);
  if (settings.precision == "tf32") kernels["matmul"] = "tensor-core";
  const simt::Device device(options.simulation.device);
  device.gpu().start_recording(options.simulation);
  return simt_backend(device, kernels);
}

workloads::Trainer make_trainer(const TrainOptions& options) {
  if (!options.resume) {
    const workloads::Settings settings = fresh_settings(*options.workload, options.choices);
    return {settings, chosen_backend(options, settings)};
  }
  const Checkpoint checkpoint = load_checkpoint(*options.resume);
  const workloads::Settings settings = resumed_settings(*options.workload, options.choices, checkpoint);
  return {settings, chosen_backend(options, settings), checkpoint};
}

std::int64_t planned_steps(const TrainOptions& options, const workloads::Trainer& trainer) {
  if (options.epochs) return *options.epochs * trainer.steps_per_epoch();
  // The first also makes the optimizer's state, and the third shows that the second is typical.
  if (options.is_forecast()) return options.steps.value_or(3);
  const workloads::Settings& settings = trainer.settings();
  const std::int64_t scheduled = settings.decays() ? settings.decay_steps - trainer.steps_taken() : 0;
  return options.steps.value_or(scheduled > 0 ? scheduled : settings.recipe->steps);
}

void limit_test(const TrainOptions& options, workloads::Trainer& trainer) {
  const workloads::Settings& settings = trainer.settings();
  if (options.test) return trainer.limit_test(*options.test);
  if (settings.recipe->tested > 0)
    trainer.limit_test(std::max<std::int64_t>(settings.recipe->tested / settings.context, 1));
}

void print_sample(const workloads::TrainingRun& training, const TrainOptions& options) {
  const bool output_is_taken = std::ranges::any_of(simt::simulation_options(), [&](const auto& option) {
    return option.output != nullptr && is_standard_output(options.simulation.*option.output);
  });
  if (training.sample() && !output_is_taken && !is_standard_output(options.save.path))
    write_file("-", *training.sample() + '\n');
}

void report_training(const workloads::TrainingRun& training, const Backend& backend, const TrainOptions& options) {
  simt::Json record = training.record();
  const std::optional<simt::Device> device = backend.device();
  if (!device) {
    simt::Json run = {{"format", simt::kJsonFormat}};
    simt::mark_partial(run, training.partial_reason());
    for (const char* list : {"kernels", "launches", "findings", "advice"}) run[list] = simt::Json::array();
    run["training"] = record;
    return simt::write_json_and_page(run, options.simulation);
  }
  simt::Run& run = device->gpu().run();
  if (run.partial_reason.empty()) run.partial_reason = training.partial_reason();
  simt::print_summary(run);
  const auto compare_kernels = [&] {
    if (!run.partial_reason.empty()) return;
    const course::KernelComparison comparison(options.kernels, backend);
    comparison.add_to(record);
    comparison.print();
  };
  do_independently({compare_kernels, [&] { simt::write_outputs(run, options.simulation, &record); }});
}

}  // namespace

int train_command(CommandLine& line) {
  TrainOptions options;
  read_train_options(line, options);
  std::optional<tbb::global_control> threads;  // A device limits its own; this is for the cpu backend.
  if (options.simulation.device.threads > 0 && options.backend == "cpu") {
    threads.emplace(tbb::global_control::max_allowed_parallelism, options.simulation.device.threads);
  }
  if (const int status = course::check_own_kernels(options.kernels, options.simulation.device); status != 0)
    return status;
  workloads::Trainer trainer = make_trainer(options);
  const Backend& backend = trainer.backend();
  const std::int64_t steps = planned_steps(options, trainer);
  trainer.plan(steps, options.choices.decay_steps.has_value());
  limit_test(options, trainer);
  if (options.graph) trainer.use_graph();

  workloads::TrainingRun training(trainer, steps, options.sample.value_or(trainer.settings().recipe->sample),
                                  options.save);
  int status = 0;
  do_independently({[&] { status = options.is_forecast() ? training.forecast() : training.run(); },
                    [&] { print_sample(training, options); }, [&] { report_training(training, backend, options); }});
  const bool found_errors = backend.device() && backend.device()->gpu().run().has_errors();
  return found_errors ? exit_status(ErrorKind::Fault) : status;
}

}  // namespace warpglass::cli
