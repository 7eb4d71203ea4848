#include "workloads/data/labelled_table.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "simt/instruments/profile/format.h"
#include "workloads/data/labels.h"
#include "workloads/data/split.h"
#include "workloads/data/table_columns.h"
#include "workloads/data/tokens.h"

namespace warpglass::workloads {
namespace {

constexpr std::size_t kMostWords = 64;
constexpr std::size_t kMostVocabulary = 4096;

/// A table's inputs, row after row, with NaN for a missing one.
struct NumberGrid {
  std::size_t width = 0;
  std::vector<double> values;

  [[nodiscard]] std::span<const double> row(std::size_t index) const { return {&values[index * width], width}; }
};

NumberGrid read_numbers(const Table& table, const std::vector<std::size_t>& columns, Dataset& data) {
  NumberGrid grid{.width = columns.size()};
  grid.values.reserve(table.rows() * grid.width);
  std::size_t missing = 0;
  std::string first_missing;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    for (const std::size_t column : columns) {
      const double value = table.number(row, column);
      if (std::isnan(value) && missing++ == 0) first_missing = table.place(row, column);
      // Adding 0 turns -0 into 0, so that both have one fingerprint.
      grid.values.push_back(data.preparation.has_format_1_rules ? static_cast<float>(value) : value + 0.0);
    }
  }
  if (missing > 0) {
    data.warnings.push_back(fmt::format(
        "{}: {} the mean of the training rows in its column; the first is at {}", table.name(),
        simt::format_counted(missing, "cell is missing, and gets", "cells are missing, and each gets"), first_missing));
  }
  return grid;
}

struct Moments {
  double mean = 0;
  double deviation = 0;
};

std::vector<Moments> moments_of_columns(const NumberGrid& grid, std::span<const std::int64_t> rows) {
  struct Sums {
    double count = 0;
    double sum = 0;
    double squares = 0;
    double least = INFINITY;
    double most = -INFINITY;
  };
  std::vector<Sums> all(grid.width);
  const auto for_each_number = [&](const auto& visit) {
    for (const std::int64_t row : rows) {
      for (std::size_t column = 0; const double value : grid.row(row)) {
        if (!std::isnan(value)) visit(all[column], value);
        ++column;
      }
    }
  };
  for_each_number([](Sums& sums, double value) {
    sums = {sums.count + 1, sums.sum + value, 0, std::min(sums.least, value), std::max(sums.most, value)};
  });
  for_each_number([](Sums& sums, double value) {
    const double centred = value - sums.sum / sums.count;
    sums.squares += centred * centred;
  });
  std::vector<Moments> moments(grid.width);
  std::ranges::transform(all, moments.begin(), [](const Sums& sums) {
    // Rounding would give a constant column a tiny deviation, and scaling would blow that up.
    return Moments{sums.sum / std::max(sums.count, 1.0),
                   sums.least < sums.most ? std::sqrt(sums.squares / sums.count) : 0};
  });
  return moments;
}

/// A new model takes the scaling of its training rows. One that is resumed keeps its own.
void choose_scaling(const std::vector<Moments>& moments, const Table& table, const ColumnRoles& roles, Dataset& data) {
  constexpr double kFarDeviations = 3;
  Preparation& preparation = data.preparation;
  for (std::size_t i = 0; i < moments.size(); ++i) {
    if (i == preparation.means.size()) {
      preparation.means.push_back(moments[i].mean);
      preparation.deviations.push_back(moments[i].deviation);
    } else if (const double deviation = preparation.deviations[i];
               deviation > 0 && std::abs(moments[i].mean - preparation.means[i]) > kFarDeviations * deviation) {
      data.warnings.push_back(fmt::format(
          "{}: {} has mean {:.4g}, and the checkpoint's had {:.4g}; is it another column, or in other units?",
          table.name(), table.describe(roles.inputs[i]), moments[i].mean, preparation.means[i]));
    }
  }
}

Rows scaled_rows(const NumberGrid& grid, std::span<const std::int64_t> rows, const Preparation& scaling) {
  std::vector<float> scaled;
  scaled.reserve(rows.size() * grid.width);
  for (const std::int64_t row : rows) {
    for (std::size_t i = 0; const double value : grid.row(row)) {
      const bool says_nothing = std::isnan(value) || scaling.deviations[i] == 0;
      scaled.push_back(says_nothing ? 0 : static_cast<float>((value - scaling.means[i]) / scaling.deviations[i]));
      ++i;
    }
  }
  return {{static_cast<std::int64_t>(grid.width)}, std::move(scaled)};
}

std::vector<std::string> first_words(std::string_view text) {
  std::vector<std::string> words = split_words(text);
  words.resize(std::min(words.size(), kMostWords));
  return words;
}

Vocabulary vocabulary_of_rows(const Table& table, std::size_t column, const Split& split, const Reading& reading) {
  if (!reading.vocabulary.empty()) return {reading.vocabulary, 1};
  TokenCounts counts;
  const auto count_words = [&](std::size_t row) {
    for (const std::string& word : first_words(table.cell(row, column))) ++counts[word];
  };
  if (reading.earlier.has_format_1_rules) {
    for (std::size_t row = 0; row < table.rows(); ++row) count_words(row);
  } else {
    std::ranges::for_each(split.train, count_words);
  }
  return {{"<pad>", "<unknown>"}, counts, kMostVocabulary};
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

Dataset numbers_dataset(Csv csv, const Reading& reading) {
  Table table = labelled_table(std::move(csv), reading);
  Dataset data{.classes = reading.classes, .preparation = reading.earlier};
  const ColumnRoles roles = columns_of_numbers(table, reading, data);
  drop_unlabelled_rows(table, roles.label, data);
  const NumberGrid grid = read_numbers(table, roles.inputs, data);
  const Rows targets = read_labels(table, roles.label, data);

  std::vector<Fingerprint> fingerprints(table.rows());
  for (std::size_t row = 0; row < table.rows(); ++row) fingerprints[row] = fingerprint(std::as_bytes(grid.row(row)));
  const Split split = split_by_content(fingerprints, table.name(), data);
  choose_scaling(moments_of_columns(grid, split.train), table, roles, data);
  data.train = {scaled_rows(grid, split.train, data.preparation), targets.select(split.train)};
  data.test = {scaled_rows(grid, split.test, data.preparation), targets.select(split.test)};
  data.description = fmt::format("rows of {} numbers in {} classes, from {}", grid.width, data.classes.size(),
                                 table.describe(roles.label));
  return data;
}

Dataset sentences_dataset(Csv csv, const Reading& reading) {
  Table table = labelled_table(std::move(csv), reading);
  Dataset data{.classes = reading.classes, .preparation = reading.earlier};
  const ColumnRoles roles = columns_of_sentences(table, reading, data);
  const std::size_t text_column = roles.inputs.front();
  drop_unlabelled_rows(table, roles.label, data);
  const Rows targets = read_labels(table, roles.label, data);

  std::vector<Fingerprint> fingerprints(table.rows());
  std::size_t longest = 1;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    const std::vector<std::string> words = first_words(table.cell(row, text_column));
    longest = std::max(longest, words.size());
    const std::string plain = fmt::format("{}", fmt::join(words, " "));
    fingerprints[row] = fingerprint(std::as_bytes(std::span(plain)));
  }
  const Split split = split_by_content(fingerprints, table.name(), data);
  const Vocabulary vocabulary = vocabulary_of_rows(table, text_column, split, reading);
  const Examples all{encode_sentences(table, text_column, vocabulary, longest), targets};
  data.train = all.select(split.train);
  data.test = all.select(split.test);
  data.vocabulary = vocabulary.tokens();
  data.description = fmt::format("texts from {} in {} classes, from {}", table.describe(text_column),
                                 data.classes.size(), table.describe(roles.label));
  return data;
}

}  // namespace warpglass::workloads
