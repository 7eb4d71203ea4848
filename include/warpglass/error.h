#pragma once

#include <stdexcept>
#include <string>

namespace warpglass {

enum class ErrorKind {
  Input,        ///< A bad argument, file or launch. Exit status 2.
  Compile,      ///< CUDA that does not compile, or malformed PTX. Exit status 100.
  Fault,        ///< A kernel did something illegal. Exit status 101.
  Limit,        ///< A limit was reached, or a kernel hangs. Exit status 102.
  Unsupported,  ///< Valid, but not something Warpglass implements. Exit status 103.
  Interrupted,  ///< Ctrl-C. Exit status 130.
};

/// Everything Warpglass throws on purpose. The message names the cause and its place.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message) : std::runtime_error(message), kind_(kind) {}
  [[nodiscard]] ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

}  // namespace warpglass
