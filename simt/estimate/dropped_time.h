#pragma once

#include <algorithm>

namespace warpglass::simt::estimate {

/// The cycles that one SM would have spent on the instructions which thinning dropped. They are charged at the rate of
/// those that were timed meanwhile, not counting the windows in which a block's final stores slow the SM down.
class DroppedTime {
 public:
  /// Totals since the launch began.
  struct Progress {
    double cycles = 0;
    double issued = 0;
    double dropped = 0;
  };

  /// Closes a window of some thousand cycles, at whose end the SM had so many blocks.
  void note(const Progress& total, unsigned blocks, bool block_ends) {
    const Progress window{total.cycles - last_.cycles, total.issued - last_.issued, total.dropped - last_.dropped};
    const double so_far = cycles(last_.dropped);
    last_ = total;
    if (block_ends) disturbed_until_ = total.cycles + kLongestWriteBack;
    const double usual = blocks_ == 0 ? 0 : rate() * std::min(1.0, static_cast<double>(blocks) / blocks_);
    if (window.issued == 0 ||
        (total.cycles <= disturbed_until_ && window.issued < kSlowerThanUsual * usual * window.cycles)) {
      phase_.dropped += window.dropped;
      return;
    }
    if (blocks != blocks_ || phase_.dropped == 0) {
      settled_ = so_far;
      phase_ = {};
      blocks_ = blocks;
    }
    phase_ = {phase_.cycles + window.cycles, phase_.issued + window.issued, phase_.dropped + window.dropped};
  }

  /// With what has been dropped since the last window.
  [[nodiscard]] double cycles(double dropped) const {
    return settled_ + (phase_.issued == 0 ? 0 : (phase_.dropped + dropped - last_.dropped) / rate());
  }

 private:
  static constexpr double kSlowerThanUsual = 0.9;  // Of the usual rate.
  static constexpr double kLongestWriteBack = 24'000;

  [[nodiscard]] double rate() const { return phase_.issued / phase_.cycles; }

  Progress last_;
  Progress phase_;  // The latest windows with the same number of blocks.
  unsigned blocks_ = 0;
  double settled_ = 0;
  double disturbed_until_ = 0;
};

}  // namespace warpglass::simt::estimate
