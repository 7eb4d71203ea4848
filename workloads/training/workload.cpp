#include "workloads/training/workload.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "simt/base/error.h"
#include "simt/base/text.h"
#include "workloads/data/characters.h"
#include "workloads/data/generated.h"
#include "workloads/data/idx.h"
#include "workloads/data/input_file.h"
#include "workloads/data/labelled_table.h"

namespace warpglass::workloads {
namespace {

// clang-format off
constexpr auto kWorkloads = std::to_array<Workload>({
    // name       model           takes                 data       steps batch adam   sgd
    {"mlp",       make_mlp,       DataKind::Numbers,    "spirals", 450,  128,  0.01,  0.1},
    {"cnn",       make_cnn,       DataKind::Images,     "shapes",  400,  32,   0.004, 0.05},
    {"sentiment", make_sentiment, DataKind::Sentences,  "reviews", 300,  32,   0.005, 0.5},
    {"gpt",       make_gpt,       DataKind::Characters, "stories", 400,  8,    0.004, 0.3},
});
// clang-format on

struct NamedDataset {
  std::string_view name;
  DataKind kind;
  Dataset (*generate)();  ///< Null for Fashion-MNIST.
};

constexpr auto kNamedDatasets = std::to_array<NamedDataset>({
    {"spirals", DataKind::Numbers, spirals},
    {"shapes", DataKind::Images, shapes},
    {"fashion-mnist", DataKind::Images, nullptr},
    {"reviews", DataKind::Sentences, reviews},
    {"stories", DataKind::Characters, stories},
});

bool takes(const Workload& workload, DataKind kind) {
  return kind == workload.takes || (kind == DataKind::Images && workload.takes == DataKind::Numbers);
}

std::vector<std::string_view> dataset_names(const Workload& workload) {
  std::vector<std::string_view> names;
  for (const NamedDataset& named : kNamedDatasets) {
    if (takes(workload, named.kind)) names.push_back(named.name);
  }
  return names;
}

}  // namespace

std::span<const Workload> all_workloads() { return kWorkloads; }

const Workload& find_workload(std::string_view what, std::string_view name) {
  std::array<std::string_view, kWorkloads.size()> names;
  std::ranges::transform(kWorkloads, names.begin(), &Workload::name);
  return kWorkloads[parse_choice(what, name, names)];
}

std::string describe_sources(const Workload& workload) {
  std::vector<std::string_view> sources = dataset_names(workload);
  if (takes(workload, DataKind::Images)) sources.emplace_back("a folder of IDX files");
  if (takes(workload, DataKind::Numbers)) sources.emplace_back("a CSV of numbers");
  if (takes(workload, DataKind::Sentences)) sources.emplace_back("a CSV or TSV of text and label");
  if (takes(workload, DataKind::Characters)) sources.emplace_back("a text file");
  return join_words(sources);
}

bool is_generated(std::string_view source) {
  const auto* named = std::ranges::find(kNamedDatasets, to_lower(source), &NamedDataset::name);
  return named != kNamedDatasets.end() && named->generate != nullptr;
}

Dataset load_dataset(const Workload& workload, const std::string& source, const Reading& reading) {
  const auto require = [&](bool holds, std::string_view problem) {
    if (holds) return;
    fail(ErrorKind::Input, "'{}' {}\n{} trains on {}.", source, problem, workload.name, describe_sources(workload));
  };
  const auto* named = std::ranges::find(kNamedDatasets, to_lower(source), &NamedDataset::name);
  const bool is_named = named != kNamedDatasets.end();
  const bool is_folder = std::filesystem::is_directory(source);
  const bool is_table =
      !is_named && !is_folder && (takes(workload, DataKind::Numbers) || takes(workload, DataKind::Sentences));
  if (!is_table && !(reading.label + reading.features).empty()) {
    fail(ErrorKind::Input, "{} picks from the columns of a table, and '{}' is not read as one",
         reading.label.empty() ? "--features" : "--label", source);
  }

  if (is_named) {
    require(takes(workload, named->kind), "is data for another model");
    if (named->generate == nullptr) return load_fashion_mnist(reading);
    Dataset data = named->generate();
    data.preparation.trained = reading.earlier.trained;
    return data;
  }
  require(std::filesystem::exists(source),
          "is not a data set, a file or a folder" + suggestion(source, dataset_names(workload)));
  if (is_folder) {
    require(takes(workload, DataKind::Images), "is a folder");
    return load_idx_folder(source, reading);
  }
  require(workload.takes != DataKind::Images && source.find("-ubyte") == std::string::npos,
          "is one file, not a folder");
  if (!is_table) return characters_dataset(read_text_file(source), source, reading);
  Csv csv(read_text_file(source), source, !reading.earlier.has_format_1_rules);
  return workload.takes == DataKind::Numbers ? numbers_dataset(std::move(csv), reading)
                                             : sentences_dataset(std::move(csv), reading);
}

}  // namespace warpglass::workloads
