#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace warpglass::course {

/// Owns a file descriptor.
class Descriptor {
 public:
  /// Throws ErrorKind::Input, with errno's reason, for a negative number.
  explicit Descriptor(int number);
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  /// A file in memory, positioned at its start.
  static Descriptor holding(std::string_view bytes);

  [[nodiscard]] int number() const { return number_; }
  /// Keeps it open in the next program that this process becomes, and returns its number as text.
  std::string pass_on() const;  // NOLINT(modernize-use-nodiscard)
  /// The file's first bytes, up to `most`.
  [[nodiscard]] std::string contents(std::size_t most) const;

 private:
  int number_;
};

}  // namespace warpglass::course
