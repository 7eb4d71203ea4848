#include "workloads/training/sample.h"

#include <array>

namespace warpglass::workloads {
namespace {

constexpr double kTemperature = 0.8;

Index draw_index(const std::vector<double>& probabilities, const Random& random) {
  double left = random.uniform();
  Index index = 0;
  while (index + 1U < probabilities.size() && (left -= probabilities[index]) >= 0) ++index;
  return index;
}

/// The training text may hold anything, and the sample must not drive the terminal.
bool is_control(std::string_view character) {
  const auto last = static_cast<unsigned char>(character.back());
  if (character.size() == 1) return (last < ' ' && last != '\n' && last != '\t') || last >= 0x7F;
  return character.starts_with('\xC2') && last < 0xA0;
}

}  // namespace

std::string write_sample(const Trainer& trainer, std::int64_t characters,
                         const std::function<bool(std::int64_t)>& keep_going) {
  const NoGrad no_grad;
  const PhaseScope phase("sampling");
  trainer.model().eval();
  const Random random(trainer.settings().seed);
  const Dataset& data = trainer.data();
  Rows context = (data.test.count() > 0 ? data.test : data.train).inputs.select(std::array<std::int64_t, 1>{0});
  auto& indices = std::get<std::vector<Index>>(context.values);
  std::string sample;
  for (std::int64_t done = 0; done < characters && keep_going(done); ++done) {
    const Tensor logits = trainer.model()(Tensor(context.to_tensor_data(), trainer.backend()));
    const Tensor last = logits.slice(1, logits.size(1) - 1, logits.size(1));
    const Index next = draw_index(softmax(last / kTemperature).to_vector<double>(), random);
    indices.erase(indices.begin());
    indices.push_back(next);
    const std::string& character = data.vocabulary[next];
    sample += is_control(character) ? "\uFFFD" : character;
  }
  return sample;
}

}  // namespace warpglass::workloads
