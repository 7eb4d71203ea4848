#include <cctype>
#include <climits>

#include "simt/arch/device_file.h"
#include "simt/base/files.h"
#include "simt/instruments/profile/metrics.h"
#include "tools/course/lesson.h"
#include "tools/course/program_measures.h"
#include "tools/course/toml_field.h"
#include "tools/course/work_spread.h"
#include "warpglass/random.h"
#include "workloads/data/input_file.h"

namespace warpglass::course {
namespace {

constexpr int kLessonFormat = 1;
constexpr std::int64_t kMostElements = 1 << 23;  // Of all arrays at all sizes.
constexpr double kMostPoints = 1e6;

/// Turns the arrays and launches into one trial for each entry of `sizes`.
class TrialReader {
 public:
  TrialReader(Field root, bool with_inputs)
      : root_(std::move(root)), with_inputs_(with_inputs), random_(root_.find("seed") ? root_["seed"].integer() : 0) {}

  Trial read(const Field& size) {
    variables_.clear();
    for (const auto& [name, value] : size.members()) variables_.emplace_back(name, value.integer());
    Trial trial{.label = label_of(variables_)};
    for (const auto& [name, field] : root_["arrays"].members()) trial.arrays.push_back(array(name, field));
    if (std::ranges::none_of(trial.arrays, &Array::is_output)) root_["arrays"].refuse("none has output = true");
    if (const auto program = root_.find("program")) {
      trial.arguments = program_arguments(*program);
    } else {
      for (const Field& field : root_["launch"].items(1)) trial.launches.push_back(launch(field, trial.arrays));
    }
    return trial;
  }

 private:
  [[nodiscard]] std::int64_t whole(const Field& field, std::int64_t least, std::int64_t most) const {
    if (!field.node().is_string()) return field.integer(least, most);
    return field.within(evaluate(field.place(), field.text(), variables_), least, most);
  }

  static NpyType element_type(const std::optional<Field>& field) {
    using enum NpyType::Kind;
    constexpr auto kNames =
        std::to_array<std::string_view>({"float32", "float16", "float64", "int32", "int64", "uint32", "uint8"});
    constexpr auto kTypes = std::to_array<NpyType>(
        {{Float, 4}, {Float, 2}, {Float, 8}, {Signed, 4}, {Signed, 8}, {Unsigned, 4}, {Unsigned, 1}});
    return kTypes[field ? parse_choice(field->place(), field->text(), kNames) : 0];
  }

  void fill_at_random(Array& array, const Field& field) const {
    const bool is_float = array.type.kind == NpyType::Kind::Float;
    const bool is_unsigned = array.type.kind == NpyType::Kind::Unsigned;
    const std::int64_t most = is_unsigned ? (std::int64_t{1} << CHAR_BIT * array.type.bytes) - 1 : INT_MAX;
    const auto bound = [&](std::string_view key, double otherwise) {
      const std::optional<Field> given = field.find(key);
      if (!given) return otherwise;
      if (is_float && !given->node().is_string()) return given->number();
      return static_cast<double>(whole(*given, is_unsigned ? 0 : INT_MIN, most));
    };
    const double low = bound("low", is_float ? -1 : 0);
    const double high = bound("high", is_float ? 1 : 100);
    if (low > high) field.refuse(fmt::format("low is {}, which is above high, {}", low, high));
    for (double& value : array.initial) {
      value =
          is_float ? low + (high - low) * random_.uniform() : low + std::floor((high - low + 1) * random_.uniform());
    }
  }

  Array array(const std::string& name, const Field& field) {
    constexpr auto kFills = std::to_array<std::string_view>({"random", "zeros", "unwritten"});
    field.allow_only({"shape", "type", "fill", "low", "high", "output"});
    Array array{.name = name, .type = element_type(field.find("type"))};
    array.is_output = field.find("output") && field["output"].boolean();
    for (const Field& length : field["shape"].items(1, 8)) {
      array.shape.push_back(whole(length, 1, kMostElements));
      if (elements_ + array.size() > kMostElements) {
        length.refuse(fmt::format("the arrays of all sizes together may have {} elements", kMostElements));
      }
    }
    elements_ += array.size();
    std::string_view fill = array.is_output ? "unwritten" : "random";
    if (const auto given = field.find("fill")) fill = kFills[parse_choice(given->place(), given->text(), kFills)];
    if (fill != "unwritten" && with_inputs_) array.initial.resize(array.size());
    if (fill == "random") {
      fill_at_random(array, field);
    } else if (field.find("low") || field.find("high")) {
      field.refuse("low and high need fill = \"random\"");
    }
    return array;
  }

  [[nodiscard]] Extent extent(const Field& field, std::int64_t least, std::size_t axes) const {
    if (field.node().is_string()) {
      if (auto call = evaluate_call(field.place(), field.text(), variables_)) return *call;
    }
    std::array<std::uint32_t, 3> sizes{1, 1, 1};
    for (std::size_t axis = 0; const Field& size : field.items(1, axes)) sizes[axis++] = whole(size, least, INT_MAX);
    return simt::Dim3{sizes[0], sizes[1], sizes[2]};
  }

  [[nodiscard]] TrialArgument argument(const Field& field, const std::vector<Array>& arrays) const {
    if (field.node().is_floating_point()) return field.number();
    const auto named = std::ranges::find(arrays, field.node().value_or(std::string()), &Array::name);
    if (named != arrays.end()) return ArrayIndex{static_cast<std::size_t>(named - arrays.begin())};
    return whole(field, INT64_MIN, INT64_MAX);
  }

  [[nodiscard]] TrialLaunch launch(const Field& field, const std::vector<Array>& arrays) const {
    field.allow_only({"kernel", "grid", "block", "shared", "arguments"});
    TrialLaunch launch{field["kernel"].text(), extent(field["grid"], 1, 3), extent(field["block"], 1, 3)};
    if (const auto shared = field.find("shared")) launch.shared = extent(*shared, 0, 1);
    for (const Field& item : field["arguments"].items()) launch.arguments.push_back(argument(item, arrays));
    launch.place = field["kernel"].place();
    return launch;
  }

  [[nodiscard]] std::vector<std::string> program_arguments(const Field& program) const {
    program.allow_only({"arguments"});
    if (const auto launches = root_.find("launch")) launches->refuse("a [program] makes its own launches");
    for (const auto& [name, array] : root_["arrays"].members()) {
      const auto is_plain = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
      if (!std::ranges::all_of(name, is_plain)) array.refuse("it names a file, so use only letters, digits and _");
    }
    std::vector<std::string> words;
    for (const Field& item : program["arguments"].items()) {
      words.push_back(item.node().is_floating_point() ? fmt::format("{}", item.number())
                                                      : std::to_string(whole(item, INT64_MIN, INT64_MAX)));
    }
    return words;
  }

  Field root_;
  bool with_inputs_;
  Random random_;
  Variables variables_;
  std::int64_t elements_ = 0;
};

std::string metric_name(const Field& field, bool is_program) {
  std::vector<std::string_view> names;
  for (const simt::MetricGroup& group : simt::metric_groups()) {
    for (const simt::Metric& metric : group.metrics) names.push_back(metric.name);
  }
  std::string name = field.text();
  if (is_program && find_program_measure(name) != nullptr) return name;
  if (is_program &&
      (find_spread_metric(name) != nullptr || (std::ranges::count(names, name) != 0 && !name.ends_with(".sum"))))
    field.refuse("of kernels' metrics, a [program] can be held only to those that end in .sum");
  if (is_program) {
    for (const ProgramMeasure& measure : program_measures()) names.push_back(measure.name);
  } else {
    for (const SpreadMetric& metric : spread_metrics()) names.push_back(metric.name);
  }
  if (std::ranges::count(names, name) != 0) return name;
  if (find_program_measure(name) != nullptr) field.refuse(fmt::format("{} needs a [program]", name));
  field.refuse(fmt::format("unknown metric '{}'{}", name, suggestion(name, names)));
}

Budget read_budget(const Field& field, const Lesson& lesson) {
  field.allow_only({"name", "points", "metric", "kernel", "at_most", "at_least", "relative", "required", "advice"});
  Budget budget{.name = field["name"].text(), .points = field["points"].number(0, kMostPoints)};
  for (const Field& metric : field["metric"].items(1)) budget.metrics.push_back(metric_name(metric, lesson.is_program));
  if (budget.metrics.size() > 1 && std::ranges::any_of(budget.metrics, find_spread_metric))
    field["metric"].refuse("only the profiler's metrics can be added up");
  if (const auto advice = field.find("advice")) budget.advice = advice->text();
  if (const auto kernel = field.find("kernel")) {
    budget.kernel = kernel->text();
    if (lesson.is_program) kernel->refuse("a [program] names its own kernels, so a budget is over all of them");
    if (std::ranges::count(lesson.trials.back().launches, budget.kernel, &TrialLaunch::kernel) == 0) {
      kernel->refuse(fmt::format("no launch has the kernel '{}'", budget.kernel));
    }
  }
  budget.is_floor = field.find("at_least").has_value();
  if (budget.is_floor == field.find("at_most").has_value()) field.refuse("needs either at_most or at_least");
  budget.bound = field[budget.is_floor ? "at_least" : "at_most"].number(0);
  budget.is_relative = field.find("relative") && field["relative"].boolean();
  budget.is_required = field.find("required") && field["required"].boolean();
  return budget;
}

void read_criteria(const Field& root, Lesson& lesson) {
  if (const auto results = root.find("results")) {
    results->allow_only({"points", "atol", "rtol", "max_error_ratio"});
    if (const auto points = results->find("points")) lesson.points_for_results = points->number(0, kMostPoints);
    if (const auto atol = results->find("atol")) lesson.tolerance.atol = atol->number(0);
    if (const auto rtol = results->find("rtol")) lesson.tolerance.rtol = rtol->number(0);
    if (const auto ratio = results->find("max_error_ratio")) lesson.tolerance.max_error_ratio = ratio->number(0, 1);
  }
  if (const auto bugs = root.find("bugs")) {
    bugs->allow_only({"points"});
    lesson.points_for_no_bugs = (*bugs)["points"].number(0, kMostPoints);
  }
  if (const auto budgets = root.find("budget")) {
    for (const Field& budget : budgets->items()) lesson.budgets.push_back(read_budget(budget, lesson));
  }
}

void read_limits(const Field& field, Limits& limits) {
  field.allow_only({"seconds", "memory_mib", "instructions", "output_bytes"});
  if (const auto seconds = field.find("seconds")) limits.seconds = seconds->integer(1, 3600);
  if (const auto memory = field.find("memory_mib")) limits.memory_mib = memory->integer(512, 1 << 20);
  if (const auto instructions = field.find("instructions")) limits.instructions = instructions->integer(1);
  if (const auto output = field.find("output_bytes")) limits.output_bytes = output->integer(0, 1 << 20);
}

void read_device(const Field& root, Lesson& lesson) {
  const auto try_it = [&](const Field& field) {
    try {
      simt::load_device(lesson.device.device, lesson.device.set);
    } catch (const Error& error) {
      field.refuse(error.what());
    }
  };
  if (const auto device = root.find("device")) {
    lesson.device.device = device->text();
    if (lesson.device.device.ends_with(".toml")) lesson.device.device = absolute(lesson.folder / device->text());
    try_it(*device);
  }
  if (const auto set = root.find("set")) {
    for (const auto& [key, value] : set->members()) {
      lesson.device.set[key] = value.node().is_string() ? value.text() : fmt::format("{}", value.number());
    }
    try_it(*set);
  }
}

toml::table parse_lesson(const std::string& file) {
  try {
    return toml::parse(workloads::read_text_file(file));
  } catch (const toml::parse_error& error) {
    const std::size_t line = error.source().begin.line;
    const std::string text = workloads::read_text_file(file);
    const std::vector<std::string_view> lines = split(text, '\n');
    fail(ErrorKind::Input, "{}:{}: not valid TOML: {}\n{:>7} | {}", file, line, error.description(), line,
         line - 1 < lines.size() ? lines[line - 1] : "");
  }
}

void read_hidden_sizes(TrialReader& trials, Lesson& lesson) {
  const std::string file = lesson.hidden_sizes();
  const toml::table table = parse_lesson(file);
  const Field root(table, file);
  root.allow_only({"sizes"});
  for (const Field& size : root["sizes"].items(1)) lesson.hidden_trials.push_back(trials.read(size));
}

}  // namespace

Lesson Lesson::without_hidden_sizes() const {
  Lesson lesson = *this;
  lesson.hidden_trials.clear();
  return lesson;
}

Lesson read_lesson(const std::filesystem::path& folder, bool with_inputs) {
  const std::string file = folder / kLessonFile;
  const toml::table table = parse_lesson(file);
  const Field root(table, file);
  if (const auto format = root.find("format"); format && format->integer() != kLessonFormat) {
    format->refuse(fmt::format("this version of Warpglass reads format {}", kLessonFormat));
  }
  root.allow_only({"format", "number", "title", "question", "answer", "hints", "device", "set", "seed", "sizes",
                   "arrays", "launch", "program", "results", "bugs", "budget", "limits"});
  if (!root.find("format")) root.refuse(fmt::format("the key format is missing; add format = {}", kLessonFormat));

  Lesson lesson{.name = canonical(folder).filename(), .folder = folder, .title = root["title"].text()};
  if (const auto number = root.find("number")) lesson.number = number->integer();
  if (const auto question = root.find("question")) lesson.question = question->text();
  if (const auto answer = root.find("answer")) lesson.answer = answer->text();
  if (const auto hints = root.find("hints")) {
    for (const Field& hint : hints->items()) lesson.hints.push_back(hint.text());
  }
  lesson.is_program = root.find("program").has_value();
  read_device(root, lesson);
  TrialReader trials(root, with_inputs);
  for (const Field& size : root["sizes"].items(1)) lesson.trials.push_back(trials.read(size));
  // These draw their inputs last, so that the others have the same ones in a packed lesson.
  if (with_inputs && exists(lesson.hidden_sizes())) read_hidden_sizes(trials, lesson);
  read_criteria(root, lesson);
  if (const auto limits = root.find("limits")) read_limits(*limits, lesson.limits);
  return lesson;
}

}  // namespace warpglass::course
