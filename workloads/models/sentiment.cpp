#include "workloads/models/models.h"

namespace warpglass::workloads {
namespace {

/// The mean of the words' embeddings, through a small MLP.
class Sentiment : public Module {
 public:
  Sentiment(std::int64_t words, std::int64_t classes, const Random& random)
      : embedding_(add<Embedding>("embedding", words, kWidth, random)),
        dropout_(add<Dropout>("dropout", 0.2, random)),
        hidden_(add<Linear>("hidden", kWidth, kWidth, random)),
        output_(add<Linear>("output", kWidth, classes, random)) {
    // Small at first, so that a rare word adds little noise to the mean.
    embedding_.W.update(random.normal({words, kWidth}, 0, 0.1));
  }

  Tensor forward(const Tensor& words) override {
    return output_(hidden_(dropout_(mean_of_words(embedding_(words), words))).relu());
  }

 private:
  static constexpr std::int64_t kWidth = 32;

  /// From (batch, length, width) to (batch, width). Word 0 is padding, and a text may have no other.
  static Tensor mean_of_words(const Tensor& vectors, const Tensor& words) {
    const ModuleScope scope("pooling");
    const Tensor present = words.to(DType::Float32) > 0;
    const Tensor weights = present / (present.sum(1) + 1e-6);
    return (vectors * weights.view({words.size(0), -1, 1})).sum(1, false);
  }

  Embedding& embedding_;
  Dropout& dropout_;
  Linear& hidden_;
  Linear& output_;
};

}  // namespace

std::unique_ptr<Module> make_sentiment(const Dataset& data, const Random& random) {
  return std::make_unique<Sentiment>(std::ssize(data.vocabulary), std::ssize(data.classes), random);
}

}  // namespace warpglass::workloads
