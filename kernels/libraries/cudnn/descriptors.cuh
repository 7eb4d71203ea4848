// A descriptor of cuDNN's graph API is a kind and some attributes, each an array of numbers or of other descriptors.
#pragma once

#include <cstring>
#include <map>
#include <memory>
#include <vector>

#include "kernels/libraries/cudnn/cudnn.cuh"

namespace cudnn {

enum class Kind {
  Convolution = 1,
  Engine = 2,
  EngineConfig = 3,
  Heuristic = 4,
  Plan = 5,
  KnobChoice = 7,
  KnobInfo = 8,
  Forward = 10,
  BackwardFilter = 11,
  BackwardData = 12,
  Graph = 15,
  VariantPack = 16,
  Tensor = 17,
};

struct Descriptor;

struct Attribute {
  template <class T>
  static Attribute of(const std::vector<T>& numbers) {
    return {sizeof(T), {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(T)}, {}};
  }

  size_t count() const { return each == 0 ? parts.size() : bytes.size() / each; }

  size_t each = 0;  ///< The bytes of a number, or 0 for descriptors.
  std::string bytes;
  std::vector<std::shared_ptr<const Descriptor>> parts;  ///< Copies, since the program may destroy its own.
};

struct Descriptor {
  const Attribute& at(int name) const {
    const auto found = attributes.find(name);
    require(found != attributes.end() && found->second.count() > 0, kBadParameter, "attribute ", name, " is not set");
    return found->second;
  }

  template <class T>
  std::vector<T> numbers(int name) const {
    const Attribute& attribute = at(name);
    require(attribute.each == sizeof(T), kBadParameter, "attribute ", name, " has the wrong type");
    std::vector<T> values(attribute.count());
    std::memcpy(values.data(), attribute.bytes.data(), attribute.bytes.size());
    return values;
  }

  template <class T>
  T number(int name) const {
    return numbers<T>(name)[0];
  }

  const Descriptor& part(int name) const {
    require(at(name).each == 0, kBadParameter, "attribute ", name, " is no descriptor");
    return *at(name).parts[0];
  }

  Kind kind;
  std::map<int, Attribute> attributes{};
};

inline Descriptor& descriptor_of(Descriptor* handle) { return Handles<Descriptor>::at(handle, kBadParameter); }

}  // namespace cudnn
