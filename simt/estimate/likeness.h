#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "simt/estimate/l2_state.h"
#include "simt/estimate/survey.h"

namespace warpglass::simt::estimate {

/// Where among the parameters a constant's word lies, if it is one of them.
std::optional<std::size_t> parameter_offset(const Constant& constant);

/// The parameters, with 0 for each word that no address or branch depends on: a factor, a seed, or a struct's padding.
std::vector<std::byte> steering_parameters(const Launch& launch);

/// A hash of all that a launch's addresses and branches follow from, but for where its buffers lie: its parameters,
/// and the memory that steers it. There is none if the launch changes that memory.
std::optional<std::uint64_t> hash_of_inputs(const Launch& launch, const Footprint& footprint);

/// All that must agree before one launch takes the time of another, of the same kernel and shape.
class Likeness {
 public:
  Likeness(const Launch& launch, const exec::Measurement& executed, const Survey& survey, const L2Traffic& traffic);

  /// What the two find in L2 may differ by so many sectors, however few it is.
  [[nodiscard]] bool is_like(const Likeness& other, double negligible_sectors) const;

 private:
  struct Figure {
    float value;
    float slack;  ///< By how much another launch's may differ.
  };

  void add(std::uint64_t value, double negligible = 0);
  void add_blocks(const Launch& launch, const Survey& survey);
  void add_footprint(const Footprint& footprint, const L2Traffic& traffic);

  std::vector<Figure> figures_;
  std::size_t traffic_figures_ = 0;          // They come first.
  std::optional<std::uint64_t> inputs_ = 0;  // Their hash, where the figures cannot tell enough.
};

}  // namespace warpglass::simt::estimate
