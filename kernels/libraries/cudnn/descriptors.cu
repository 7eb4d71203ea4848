// Making descriptors, and setting and getting their attributes. graphs.cu gives them their meaning.
#include "kernels/libraries/cudnn/descriptors.cuh"

namespace cudnn {
namespace {

/// Of a cudnnBackendAttributeType_t.
size_t bytes_of(int type) {
  enum { kHandle = 0, kBoolean = 2, kInt64 = 3, kDouble = 5, kPointer = 6, kDescriptor = 15, kChar = 24 };
  if (type == kDescriptor) return 0;
  if (type == kBoolean || type == kChar) return 1;
  return type == kHandle || type == kInt64 || type == kDouble || type == kPointer ? 8 : 4;
}

void check_kind(Kind kind) {
  switch (kind) {
    case Kind::Convolution:
    case Kind::Engine:
    case Kind::EngineConfig:
    case Kind::Heuristic:
    case Kind::Plan:
    case Kind::KnobChoice:
    case Kind::KnobInfo:
    case Kind::Forward:
    case Kind::BackwardFilter:
    case Kind::BackwardData:
    case Kind::Graph:
    case Kind::VariantPack:
    case Kind::Tensor: return;
  }
  refuse_unless(false, "cudnnBackendCreateDescriptor of type " + std::to_string(static_cast<int>(kind)) +
                           ", for cuDNN's attention or another graph that is not one convolution,");
}

}  // namespace

extern "C" {

Status cudnnBackendCreateDescriptor(Kind kind, Descriptor** made) {
  return api([&] {
    check_kind(kind);
    pointee("the descriptor", made) = Handles<Descriptor>::add({kind});
  });
}

Status cudnnBackendDestroyDescriptor(Descriptor* handle) {
  return api([&] { Handles<Descriptor>::remove(handle, kBadParameter); });
}

Status cudnnBackendSetAttribute(Descriptor* handle, int name, int type, int64_t count, const void* values) {
  return api([&] {
    require(count == 0 || (count > 0 && values != nullptr), kBadParameter, "the values are missing");
    Attribute attribute{bytes_of(type), {static_cast<const char*>(values), count * bytes_of(type)}, {}};
    for (int64_t i = 0; attribute.each == 0 && i < count; ++i)
      attribute.parts.push_back(
          std::make_shared<Descriptor>(descriptor_of(static_cast<Descriptor* const*>(values)[i])));
    descriptor_of(handle).attributes[name] = attribute;
  });
}

/// An attribute that is not set has no values: an engine has no knobs, for instance. With no room, it gives the count.
Status cudnnBackendGetAttribute(Descriptor* handle, int name, int type, int64_t room, int64_t* count, void* values) {
  return api([&] {
    const auto& attributes = descriptor_of(handle).attributes;
    const auto found = attributes.find(name);
    const int64_t all = found == attributes.end() ? 0 : found->second.count();
    const int64_t given = values == nullptr ? 0 : std::min(all, room);
    if (count != nullptr) *count = given > 0 ? given : all;
    if (given <= 0) return;
    const Attribute& attribute = found->second;
    require(attribute.each == bytes_of(type), kBadParameter, "attribute ", name, " has another type");
    std::memcpy(values, attribute.bytes.data(), given * attribute.each);
    for (int64_t i = 0; attribute.each == 0 && i < given; ++i)
      descriptor_of(static_cast<Descriptor**>(values)[i]) = *attribute.parts[i];
  });
}

}  // extern "C"
}  // namespace cudnn
