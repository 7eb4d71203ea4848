// Where tensors live and how their primitives are computed.
#pragma once

#include <functional>
#include <optional>

#include "warpglass/simt.h"
#include "warpglass/tensor_data.h"

namespace warpglass {

class Engine;

/// Device memory, in bytes. The allocator keeps freed blocks for reuse, so it reserves more than tensors hold.
struct MemoryUse {
  std::uint64_t allocated = 0;
  std::uint64_t peak_allocated = 0;
  std::uint64_t reserved = 0;
  std::uint64_t peak_reserved = 0;
};

struct NanSource {
  std::string kernel;  ///< On `reference` and `cpu`, the name of the primitive.
  std::string op;
  std::string module;
  std::string phase;
};

/// A handle; copies share it. Primitives take any strides, record no gradients and return new, contiguous data.
class Backend {
 public:
  using Map = std::function<TensorData(const TensorData&)>;
  using Zip = std::function<TensorData(const TensorData&, const TensorData&)>;
  using Reduce = std::function<TensorData(const TensorData&, int dim)>;

  explicit Backend(std::shared_ptr<Engine> engine) : engine_(std::move(engine)) {}

  /// "reference", "cpu" or "simt".
  [[nodiscard]] std::string_view name() const;

  [[nodiscard]] Map map(std::string_view op) const;        ///< "neg", "exp", "relu", ...
  [[nodiscard]] Zip zip(std::string_view op) const;        ///< "add", "mul", "relu_back", ...; broadcasts as NumPy.
  [[nodiscard]] Reduce reduce(std::string_view op) const;  ///< "sum" or "max"; `dim` stays, with length 1.
  /// Of the last two dimensions; the others broadcast.
  [[nodiscard]] TensorData matmul(const TensorData& a, const TensorData& b) const;
  /// table[indices]
  [[nodiscard]] TensorData gather(const TensorData& table, const TensorData& indices) const;
  /// A table of `rows` rows of zeros, with values[i] added to row indices[i], in order.
  [[nodiscard]] TensorData scatter_add(const TensorData& values, const TensorData& indices, std::int64_t rows) const;

  /// Room for a kernel's result. Its values are whatever was there before.
  [[nodiscard]] TensorData empty(const Shape& shape, DType dtype) const;
  /// The data itself if it is already here, otherwise a copy.
  [[nodiscard]] TensorData adopt(const TensorData& data) const;

  /// The simulated device, on `simt` only.
  [[nodiscard]] std::optional<simt::Device> device() const;
  /// Launches a kernel of your own on that device, labelled with the current op, module and phase.
  simt::LaunchResult launch(const simt::Kernel& kernel, const simt::LaunchConfig& config,
                            const std::vector<simt::Argument>& arguments) const;
  /// All zero unless on `simt`.
  [[nodiscard]] MemoryUse memory() const;

  /// Forgets the last NaN and, while on, looks through each kernel's result for one. The run does not see this: it
  /// adds no launch, copy or simulated time, and little enough host time to stay on for a whole training run.
  void watch_for_nan(bool on) const;
  [[nodiscard]] std::optional<NanSource> first_nan() const;

  /// For Warpglass's own libraries; `Engine` is not part of the public interface.
  [[nodiscard]] Engine& engine() const { return *engine_; }

  bool operator==(const Backend&) const = default;

 private:
  std::shared_ptr<Engine> engine_;
};

/// Plain loops: the one to read. Every call gives the same backend.
Backend reference_backend();
/// Vectorised and threaded. Every call gives the same backend.
Backend cpu_backend();
/// Kernels on `device`. `kernels` picks variants, such as {"matmul", "naive"}; the rest are chosen by shape.
Backend simt_backend(const simt::Device& device, const std::map<std::string, std::string>& kernels = {});

/// The variants that `simt_backend` accepts, by op, slowest first.
const std::map<std::string, std::vector<std::string>>& kernel_variants();

/// That of this thread's innermost BackendScope; outside any, `simt` on an A100 that is made at first use.
Backend default_backend();

/// Sets something for the current thread until it goes out of scope.
class Scope {
 public:
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope() { restore_(); }

 protected:
  explicit Scope(std::function<void()> restore) : restore_(std::move(restore)) {}

 private:
  std::function<void()> restore_;
};

/// New tensors and parameters go to this backend.
struct BackendScope : Scope {
  explicit BackendScope(const Backend& backend);
};

/// Labels launches and copies with a phase. It is "forward" outside any; `backward` and `step` set their own.
struct PhaseScope : Scope {
  explicit PhaseScope(std::string phase);
};

/// Labels launches and copies with a module, as calling one does. Nested names join: "block0.attention".
struct ModuleScope : Scope {
  explicit ModuleScope(std::string_view name);
};

}  // namespace warpglass
