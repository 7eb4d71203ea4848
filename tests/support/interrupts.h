#pragma once

#include <boost/test/unit_test.hpp>
#include <functional>

#include "simt/instruments/instrumented_gpu.h"
#include "warpglass/simt.h"

namespace warpglass::testing {

/// Presses Ctrl-C in the first launch of `work`, then in its second, and so on, until it gets through. `after_each`
/// runs after every try that was stopped. Returns how many were.
inline int interrupt_each_launch(const simt::Device& device, const std::function<void()>& work,
                                 const std::function<void()>& after_each) {
  simt::InstrumentedGpu& gpu = device.gpu();
  for (int stopped = 0;; ++stopped) {
    const std::uint64_t fatal = gpu.run().totals().launches + stopped;
    device.observe([&](const auto&) {
      if (gpu.run().totals().launches == fatal) gpu.interrupt();
    });
    bool finished = false;
    try {
      work();
      finished = true;
    } catch (const Error& error) {
      BOOST_TEST_REQUIRE((error.kind() == ErrorKind::Interrupted), error.what());
    }
    device.observe({});
    if (finished) return stopped;
    after_each();
  }
}

}  // namespace warpglass::testing
