// The models that `warpglass train` knows. Each is sized to a data set, and gives logits for its classes.
#pragma once

#include <memory>

#include "warpglass/nn.h"
#include "workloads/data/dataset.h"

namespace warpglass::workloads {

std::unique_ptr<Module> make_mlp(const Dataset& data, const Random& random);
std::unique_ptr<Module> make_cnn(const Dataset& data, const Random& random);
std::unique_ptr<Module> make_sentiment(const Dataset& data, const Random& random);
std::unique_ptr<Module> make_gpt(const Dataset& data, const Random& random);

}  // namespace warpglass::workloads
