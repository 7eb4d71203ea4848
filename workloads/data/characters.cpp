#include "workloads/data/characters.h"

#include <cmath>

#include "simt/core/error.h"
#include "workloads/data/tokens.h"

namespace warpglass::workloads {
namespace {

constexpr std::size_t kMostCharacters = 1024;
constexpr auto kWindow = static_cast<std::size_t>(kContext);
constexpr std::size_t kMostTestWindows = 65'536 / kWindow;

Vocabulary character_vocabulary(std::string_view text) {
  TokenCounts counts;
  while (!text.empty()) ++counts[std::string(take_character(text))];
  return {{"\uFFFD"}, counts, kMostCharacters};
}

/// Up to `most` windows that do not overlap.
Examples windows_of(std::span<const Index> text, std::size_t most) {
  const std::size_t available = (text.size() - 1) / kWindow;
  const std::size_t count = std::min(available, most);
  std::vector<Index> inputs;
  std::vector<Index> targets;
  for (std::size_t i = 0; i < count; ++i) {
    const auto window = text.subspan(i * available / count * kWindow, kWindow + 1);
    inputs.insert(inputs.end(), window.begin(), window.end() - 1);
    targets.insert(targets.end(), window.begin() + 1, window.end());
  }
  return {{{kContext}, std::move(inputs)}, {{kContext}, std::move(targets)}};
}

template <class Visit>
void for_each_pair(const Examples& examples, Visit visit) {
  const auto& inputs = std::get<std::vector<Index>>(examples.inputs.values);
  const auto& targets = std::get<std::vector<Index>>(examples.targets.values);
  for (std::size_t i = 0; i < inputs.size(); ++i) visit(inputs[i], targets[i]);
}

}  // namespace

Dataset characters_dataset(std::string_view text, std::string_view name) {
  const Vocabulary vocabulary = character_vocabulary(text);
  std::vector<Index> indices;
  indices.reserve(text.size());
  while (!text.empty()) indices.push_back(vocabulary.index(std::string(take_character(text))));
  const std::size_t held = indices.size() / 10;
  if (held <= kWindow) {
    fail(ErrorKind::Input, "{} has {} characters, and at least {} are needed", name, indices.size(),
         10 * (kWindow + 1));
  }
  return {.description = fmt::format("runs of {} characters, of {} kinds", kContext, vocabulary.tokens().size() - 1),
          .train = windows_of(std::span(indices).first(indices.size() - held), indices.size()),
          .test = windows_of(std::span(indices).last(held), kMostTestWindows),
          .classes = vocabulary.tokens(),
          .vocabulary = vocabulary.tokens()};
}

double bigram_loss(const Dataset& data) {
  const std::size_t size = data.vocabulary.size();
  std::vector<double> pairs(size * size, 1);
  std::vector<double> totals(size, static_cast<double>(size));
  for_each_pair(data.train, [&](Index first, Index second) {
    ++pairs[first * size + second];
    ++totals[first];
  });
  double loss = 0;
  for_each_pair(data.test,
                [&](Index first, Index second) { loss -= std::log(pairs[first * size + second] / totals[first]); });
  return loss / static_cast<double>(data.test.count() * kContext);
}

}  // namespace warpglass::workloads
