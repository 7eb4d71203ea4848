#include "tensor/storage/storage.h"

#include <algorithm>

namespace warpglass {
namespace {

class HostStorage final : public Storage {
 public:
  HostStorage(DType dtype, std::int64_t size)
      : Storage(dtype, size), bytes_(std::make_unique_for_overwrite<std::byte[]>(size * size_of(dtype))) {}

  [[nodiscard]] std::optional<std::uint64_t> device_address() const override { return std::nullopt; }
  [[nodiscard]] std::byte* bytes() const override { return bytes_.get(); }
  void read(std::span<std::byte> to, std::size_t first_byte) const override {
    std::copy_n(bytes() + first_byte, to.size(), to.begin());
  }
  void write(std::span<const std::byte> from) override { std::ranges::copy(from, bytes()); }

 private:
  std::unique_ptr<std::byte[]> bytes_;
};

}  // namespace

std::shared_ptr<Storage> host_storage(DType dtype, std::int64_t size) {
  return std::make_shared<HostStorage>(dtype, size);
}

std::string to_string(DType dtype) {
  return dtype == DType::Float32 ? "float32" : dtype == DType::Float64 ? "float64" : "int64";
}

}  // namespace warpglass
