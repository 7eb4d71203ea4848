#include "workloads/data/labelled_table.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "simt/core/error.h"
#include "simt/core/text.h"
#include "workloads/data/labels.h"
#include "workloads/data/tokens.h"

namespace warpglass::workloads {
namespace {

constexpr auto kLabelNames = std::to_array<std::string_view>({"label", "labels", "class", "target", "sentiment"});
constexpr std::size_t kMostWords = 64;
constexpr std::size_t kMostVocabulary = 4096;

Table labelled_table(Csv csv, std::string_view label) {
  const std::string lower = to_lower(trim(label));
  std::vector<std::string_view> names(kLabelNames.begin(), kLabelNames.end());
  names.emplace_back(lower);
  return {std::move(csv), names};
}

std::optional<std::size_t> named_label_column(const Table& table, std::string_view label) {
  return label.empty() ? table.find_column(kLabelNames) : table.column(label);
}

std::vector<std::size_t> columns_but(const Table& table, std::size_t column) {
  std::vector<std::size_t> columns = table.columns();
  std::erase(columns, column);
  return columns;
}

void standardise(Dataset& data) {
  const auto width = static_cast<std::size_t>(data.train.inputs.row_size());
  const auto rows = static_cast<double>(data.train.count());
  auto& train = std::get<std::vector<float>>(data.train.inputs.values);
  std::vector<double> sums(width);
  std::vector<double> squares(width);
  for (std::size_t i = 0; i < train.size(); ++i) sums[i % width] += train[i];
  const auto centred = [&](float value, std::size_t i) { return value - sums[i % width] / rows; };
  for (std::size_t i = 0; i < train.size(); ++i) squares[i % width] += centred(train[i], i) * centred(train[i], i);
  for (auto* values : {&train, &std::get<std::vector<float>>(data.test.inputs.values)}) {
    for (std::size_t i = 0; i < values->size(); ++i) {
      const double deviation = std::sqrt(squares[i % width] / rows);
      (*values)[i] = deviation == 0 ? 0 : static_cast<float>(centred((*values)[i], i) / deviation);
    }
  }
}

std::size_t column_with_most_text(const Table& table, const std::vector<std::size_t>& columns) {
  return std::ranges::max(columns, {}, [&](std::size_t column) {
    std::size_t characters = 0;
    for (std::size_t row = 0; row < table.rows(); ++row) characters += table.cell(row, column).size();
    return characters;
  });
}

std::size_t column_with_fewest_values(const Table& table) {
  return std::ranges::min(table.columns(), {}, [&](std::size_t column) {
    std::set<std::string_view> values;
    for (std::size_t row = 0; row < table.rows(); ++row) values.insert(table.cell(row, column));
    return std::pair(values.size() < 2, values.size());
  });
}

std::vector<std::string> first_words(std::string_view text) {
  std::vector<std::string> words = split_words(text);
  words.resize(std::min(words.size(), kMostWords));
  return words;
}

/// Index 0 pads each sentence to the length of the longest.
Rows encode_sentences(const Table& table, std::size_t column, const Vocabulary& vocabulary, std::size_t length) {
  std::vector<Index> indices(table.rows() * length);
  for (std::size_t row = 0; row < table.rows(); ++row) {
    std::ranges::transform(first_words(table.cell(row, column)), &indices[row * length],
                           [&](const std::string& word) { return vocabulary.index(word); });
  }
  return {{static_cast<std::int64_t>(length)}, std::move(indices)};
}

}  // namespace

Dataset numbers_dataset(Csv csv, std::string_view label) {
  const Table table = labelled_table(std::move(csv), label);
  const std::size_t label_column = named_label_column(table, label).value_or(table.columns().back());
  const std::vector<std::size_t> features = columns_but(table, label_column);
  std::vector<float> values;
  values.reserve(table.rows() * features.size());
  for (std::size_t row = 0; row < table.rows(); ++row) {
    for (const std::size_t column : features) values.push_back(table.number(row, column));
  }
  Labels labels = read_labels(table, label_column);

  Dataset data{.classes = std::move(labels.classes), .warning = labels.warning};
  data.description = fmt::format("rows of {} numbers in {} classes, from {}", features.size(), data.classes.size(),
                                 table.describe(label_column));
  hold_out({{{std::ssize(features)}, std::move(values)}, {{}, std::move(labels.of_row)}}, table.name(), data);
  standardise(data);
  return data;
}

Dataset sentences_dataset(Csv csv, std::string_view label) {
  const Table table = labelled_table(std::move(csv), label);
  const std::optional<std::size_t> named = named_label_column(table, label);
  const std::size_t label_column = named ? *named : column_with_fewest_values(table);
  const std::size_t text_column = column_with_most_text(table, columns_but(table, label_column));
  Labels labels = read_labels(table, label_column);

  TokenCounts counts;
  std::size_t longest = 1;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const std::vector<std::string> words = first_words(table.cell(row, text_column));
    for (const std::string& word : words) ++counts[word];
    longest = std::max(longest, words.size());
  }
  const Vocabulary vocabulary({"<pad>", "<unknown>"}, counts, kMostVocabulary);

  Dataset data{.classes = std::move(labels.classes), .vocabulary = vocabulary.tokens(), .warning = labels.warning};
  data.description = fmt::format("texts from {} in {} classes, from {}", table.describe(text_column),
                                 data.classes.size(), table.describe(label_column));
  hold_out({encode_sentences(table, text_column, vocabulary, longest), {{}, std::move(labels.of_row)}}, table.name(),
           data);
  return data;
}

}  // namespace warpglass::workloads
