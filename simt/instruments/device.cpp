// The public interface, as thin handles on a InstrumentedGpu.
#include <algorithm>

#include "simt/base/error.h"
#include "simt/instruments/instrumented_gpu.h"
#include "warpglass/simt.h"

namespace warpglass::simt {

class Buffer::Owner {
 public:
  Owner(std::shared_ptr<InstrumentedGpu> device, std::size_t size)
      : gpu(std::move(device)), address(gpu->memory().allocate(size)), bytes(size) {}
  Owner(const Owner&) = delete;
  Owner& operator=(const Owner&) = delete;
  ~Owner() { gpu->memory().free(address); }  // NOLINT(bugprone-exception-escape): the address is live.

  [[nodiscard]] DeviceAddress at(std::size_t offset, std::size_t length) const {
    if (offset > bytes || length > bytes - offset) {
      fail(ErrorKind::Input, "{} bytes at offset {} do not fit in a buffer of {}", length, offset, bytes);
    }
    return address + offset;
  }

  std::shared_ptr<InstrumentedGpu> gpu;
  DeviceAddress address;
  std::size_t bytes;
};

std::uint64_t Buffer::address() const { return owner_->address; }
std::size_t Buffer::size() const { return owner_->bytes; }

void Buffer::write(std::span<const std::byte> bytes, std::size_t offset) const {
  owner_->gpu->copy_to_device(owner_->at(offset, bytes.size()), bytes);
}

void Buffer::read(std::span<std::byte> bytes, std::size_t offset) const {
  owner_->gpu->copy_to_host(bytes, owner_->at(offset, bytes.size()));
}

Kernel Module::kernel(std::string_view name) const { return {gpu_, module_->kernel(name)}; }

Device::Device(const DeviceOptions& options) : gpu_(std::make_shared<InstrumentedGpu>(options)) {}

Buffer Device::allocate(std::size_t bytes) const { return Buffer(std::make_shared<const Buffer::Owner>(gpu_, bytes)); }

Module Device::load_ptx(std::string_view ptx, std::string_view name) const { return {gpu_, gpu_->load(ptx, name)}; }

LaunchResult Device::launch(const Kernel& kernel, const LaunchConfig& config,
                            const std::vector<Argument>& arguments) const {
  LoadedKernel& loaded = *kernel.kernel_;
  if (kernel.gpu_ != gpu_) fail(ErrorKind::Input, "kernel {} was loaded on another device", loaded.name());
  const std::span<const KernelParameter> parameters = loaded.parameters();
  if (arguments.size() != parameters.size()) {
    fail(ErrorKind::Input, "kernel {} takes {} arguments, not {}", loaded.name(), parameters.size(), arguments.size());
  }
  std::vector<std::byte> packed(loaded.parameter_bytes());
  for (std::size_t index = 0; index < arguments.size(); ++index) {
    const std::span<const std::byte> bytes = arguments[index].bytes();
    if (bytes.size() != parameters[index].bytes) {
      fail(ErrorKind::Input, "argument {} of kernel {} must have {} bytes, not {}", index + 1, loaded.name(),
           parameters[index].bytes, bytes.size());
    }
    std::ranges::copy(bytes, packed.begin() + parameters[index].offset);
  }
  const LaunchRecord record = gpu_->launch(loaded, config, packed);
  return {.timing = record.timing, .metrics = metrics_of(record, gpu_->spec()), .findings = gpu_->last_findings()};
}

void Device::observe(WarpObserver observer) const { gpu_->observe(std::move(observer)); }
void Device::add_instrument(std::shared_ptr<Instrument> instrument) const {
  gpu_->add_instrument(std::move(instrument));
}

std::string Device::run_json() const { return to_json_text(gpu_->run()); }

}  // namespace warpglass::simt
