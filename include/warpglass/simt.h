// warpglass::simt: a simulated GPU that runs PTX kernels.
#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <type_traits>
#include <vector>

#include "warpglass/instrument.h"

namespace warpglass::simt {

class InstrumentedGpu;
class LoadedModule;
class LoadedKernel;

/// Compiles the kernels in CUDA source text to PTX, with clang and through the cache. `name` stands for the text in
/// errors and findings. `flags` are nvcc's, such as "-DTILE=16", "-Iinclude" or "-G". Throws ErrorKind::Compile.
[[nodiscard]] std::string compile_cuda(std::string_view source, std::string_view name = "kernel.cu",
                                       const std::vector<std::string>& flags = {});

/// Device memory, zeroed at first. Copies share it, the last one frees it, and it keeps its device alive.
class Buffer {
 public:
  [[nodiscard]] std::uint64_t address() const;
  [[nodiscard]] std::size_t size() const;

  void write(std::span<const std::byte> bytes, std::size_t offset = 0) const;
  void read(std::span<std::byte> bytes, std::size_t offset = 0) const;

  template <class T>
  [[nodiscard]] std::vector<T> to_vector() const {
    std::vector<T> values(size() / sizeof(T));
    read(std::as_writable_bytes(std::span(values)));
    return values;
  }

 private:
  friend class Device;
  class Owner;
  explicit Buffer(std::shared_ptr<const Owner> owner) : owner_(std::move(owner)) {}
  std::shared_ptr<const Owner> owner_;
};

/// One kernel argument: a buffer, which passes its address, or any value that can be copied as bytes.
class Argument {
 public:
  Argument(const Buffer& buffer) : Argument(buffer.address()) {}

  template <class T>
    requires std::is_trivially_copyable_v<T>
  Argument(const T& value) : bytes_(sizeof(T)) {
    std::memcpy(bytes_.data(), &value, sizeof(T));
  }

  [[nodiscard]] std::span<const std::byte> bytes() const { return bytes_; }

 private:
  std::vector<std::byte> bytes_;
};

class Kernel {
 private:
  friend class Device;
  friend class Module;
  Kernel(std::shared_ptr<InstrumentedGpu> gpu, LoadedKernel& kernel) : gpu_(std::move(gpu)), kernel_(&kernel) {}
  std::shared_ptr<InstrumentedGpu> gpu_;
  LoadedKernel* kernel_;
};

/// PTX that has been loaded on a device.
class Module {
 public:
  /// By its name in the PTX, or by its name in the source if only one kernel has that.
  [[nodiscard]] Kernel kernel(std::string_view name) const;

 private:
  friend class Device;
  Module(std::shared_ptr<InstrumentedGpu> gpu, LoadedModule& module) : gpu_(std::move(gpu)), module_(&module) {}
  std::shared_ptr<InstrumentedGpu> gpu_;
  LoadedModule* module_;
};

struct LaunchResult {
  Timing timing = Timing::None;
  Metrics metrics;
  std::vector<Finding> findings;
};

/// A handle to a simulated GPU; copies share it. Devices are independent, and each is used by one thread at a time.
class Device {
 public:
  explicit Device(const DeviceOptions& options = {});

  [[nodiscard]] Buffer allocate(std::size_t bytes) const;

  template <class T>
  [[nodiscard]] Buffer upload(const std::vector<T>& values) const {
    Buffer buffer = allocate(values.size() * sizeof(T));
    buffer.write(std::as_bytes(std::span(values)));
    return buffer;
  }

  /// `name` stands for the text in error messages.
  [[nodiscard]] Module load_ptx(std::string_view ptx, std::string_view name = "module.ptx") const;

  /// Runs the kernel to its end. A fault or a hang throws KernelError.
  LaunchResult launch(const Kernel& kernel, const LaunchConfig& config, const std::vector<Argument>& arguments) const;

  /// Calls `observer` for every warp instruction of later launches, from one thread. An empty one turns that off.
  void observe(WarpObserver observer) const;

  /// The instrument sees every later launch and copy.
  void add_instrument(std::shared_ptr<Instrument> instrument) const;

  /// Everything that has run so far, in the format of `--json`.
  [[nodiscard]] std::string run_json() const;

  /// For Warpglass's own libraries; `InstrumentedGpu` is not part of the public interface.
  [[nodiscard]] InstrumentedGpu& gpu() const { return *gpu_; }

 private:
  std::shared_ptr<InstrumentedGpu> gpu_;
};

}  // namespace warpglass::simt
