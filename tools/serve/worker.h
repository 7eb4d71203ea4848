// A process that examines one attempt after another, so that the server never waits for a compiler or a kernel.
#pragma once

#include <boost/asio/local/stream_protocol.hpp>
#include <functional>
#include <optional>

#include "simt/cuda/process.h"
#include "tools/serve/attempt.h"
#include "tools/serve/syllabus.h"

namespace warpglass::serve {

class Worker {
 public:
  Worker(boost::asio::io_context& loop, const std::vector<Offering>& syllabus);

  /// `done` gets nothing if the process has died, and may destroy this.
  void start(const Attempt& attempt, std::function<void(std::optional<Outcome>)> done);

 private:
  simt::cuda::TemporaryFolder folder_;
  boost::asio::local::stream_protocol::socket socket_;
  std::optional<simt::cuda::Process> process_;
  char bell_ = 0;
};

}  // namespace warpglass::serve
