#include "workloads/data/split.h"

#include <zlib.h>

#include <algorithm>
#include <set>

#include "simt/base/error.h"
#include "simt/instruments/profile/format.h"
#include "warpglass/random.h"

namespace warpglass::workloads {
namespace {

void warn_of_test_on_repeats(const std::string& name, Dataset& data) {
  data.warnings.push_back(fmt::format(
      "{} has too few different examples to hold some out, so the test repeats examples that are trained on. Its "
      "accuracy shows how well those were learnt, and nothing about new ones",
      name));
}

void warn_of_untested(std::size_t count, const std::string& name, Dataset& data) {
  if (count == 0) return;
  data.warnings.push_back(fmt::format("{}: {} left out of the test", name,
                                      simt::format_counted(count, "example repeats what is trained on, and is",
                                                           "examples repeat what is trained on, and are")));
}

/// Rows that were saved again with other rounding cannot be told from new ones.
void warn_if_unrecognised(std::span<const Fingerprint> examples, const std::string& name, Dataset& data) {
  const Preparation& preparation = data.preparation;
  const std::size_t known =
      std::ranges::count_if(examples, [&](Fingerprint one) { return was_trained_on(one, preparation); });
  if (2 * known >= std::min(preparation.trained.size(), examples.size())) return;
  data.warnings.push_back(fmt::format(
      "only {} of the {} examples in {} are among those trained on before, so the rest count as new. If "
      "they are the old ones with other rounding, the test accuracy is too high: resume with the original file",
      known, examples.size(), name));
}

/// As in a truth table. Holding out all copies of one would leave a hole in what the model can learn.
bool has_few_different(std::vector<Fingerprint> sorted) {
  constexpr std::size_t kFewest = 10;
  const std::size_t different = sorted.size() - std::ranges::unique(sorted).size();
  return different < kFewest && sorted.size() >= 2 * different;
}

/// Takes examples in their order, each with all its copies, while they fit.
std::set<Fingerprint> choose_held_out(std::span<const std::int64_t> order, std::span<const Fingerprint> examples,
                                      std::span<const Fingerprint> sorted, std::size_t room,
                                      const Preparation& preparation) {
  std::set<Fingerprint> held;
  std::pair<std::size_t, Fingerprint> rarest{examples.size(), 0};
  for (auto row = order.begin(); row != order.end() && room > 0; ++row) {
    const Fingerprint example = examples[*row];
    if (was_trained_on(example, preparation)) continue;
    const std::size_t copies = std::ranges::equal_range(sorted, example).size();
    rarest = std::min(rarest, {copies, example});
    if (copies <= room && held.insert(example).second) room -= copies;
  }
  if (held.empty() && rarest.first < examples.size()) held.insert(rarest.second);
  return held;
}

std::vector<Fingerprint> fingerprints_at(std::span<const std::int64_t> rows, std::span<const Fingerprint> examples) {
  std::vector<Fingerprint> chosen(rows.size());
  std::ranges::transform(rows, chosen.begin(), [&](std::int64_t row) { return examples[row]; });
  return chosen;
}

}  // namespace

Fingerprint fingerprint(std::span<const std::byte> input) {
  const auto* bytes = reinterpret_cast<const Bytef*>(input.data());
  return Fingerprint{crc32_z(0, bytes, input.size())} << 32 | adler32_z(1, bytes, input.size());
}

Split split_by_position(std::int64_t count, const std::string& name) {
  constexpr std::int64_t kMostHeldOut = 10'000;
  if (count < 2) fail(ErrorKind::Input, "{} needs at least 2 examples: one to train on and one to test", name);
  const std::vector<std::int64_t> order = Random(0).permutation(count);
  const auto first_trained = order.begin() + std::clamp<std::int64_t>(count / 5, 1, kMostHeldOut);
  return {.train = {first_trained, order.end()}, .test = {order.begin(), first_trained}};
}

Split split_by_content(std::span<const Fingerprint> examples, const std::string& name, Dataset& data) {
  Preparation& preparation = data.preparation;
  Split split = split_by_position(std::ssize(examples), name);
  warn_if_unrecognised(examples, name, data);
  std::vector<Fingerprint> sorted(examples.begin(), examples.end());
  std::ranges::sort(sorted);
  preparation.tests_on_repeats =
      (preparation.trained.empty() || preparation.tests_on_repeats) && has_few_different(sorted);
  if (!preparation.tests_on_repeats && !preparation.has_format_1_rules) {
    std::vector<std::int64_t> order = split.test;
    order.insert(order.end(), split.train.begin(), split.train.end());
    const std::set<Fingerprint> held = choose_held_out(order, examples, sorted, split.test.size(), preparation);
    split = {};
    for (const std::int64_t row : order) (held.contains(examples[row]) ? split.test : split.train).push_back(row);
  }
  note_as_trained(fingerprints_at(split.train, examples), preparation);
  if (preparation.tests_on_repeats) {
    warn_of_test_on_repeats(name, data);
  } else {
    const auto is_repeat = [&](std::int64_t row) { return was_trained_on(examples[row], preparation); };
    warn_of_untested(std::erase_if(split.test, is_repeat), name, data);
  }
  data.held_out = fingerprints_at(split.test, examples);
  return split;
}

void note_as_trained(std::span<const Fingerprint> examples, Preparation& preparation) {
  std::vector<Fingerprint>& trained = preparation.trained;
  trained.insert(trained.end(), examples.begin(), examples.end());
  std::ranges::sort(trained);
  trained.resize(trained.size() - std::ranges::unique(trained).size());
}

bool was_trained_on(Fingerprint example, const Preparation& preparation) {
  return std::ranges::binary_search(preparation.trained, example);
}

void leave_repeats_untested(const std::vector<bool>& is_repeat, bool is_new_model, const std::string& name,
                            Dataset& data) {
  std::vector<std::int64_t> unseen;
  for (std::int64_t row = 0; row < data.test.count(); ++row) {
    if (!is_repeat[row]) unseen.push_back(row);
  }
  bool& tests_on_repeats = data.preparation.tests_on_repeats;
  tests_on_repeats = unseen.empty() && (is_new_model || tests_on_repeats);
  if (tests_on_repeats) return warn_of_test_on_repeats(name, data);
  warn_of_untested(is_repeat.size() - unseen.size(), name, data);
  data.test = data.test.select(unseen);
}

}  // namespace warpglass::workloads
