#include "tools/course/execution.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <set>

#include "simt/base/error.h"
#include "simt/gpu/launch.h"
#include "simt/instruments/instrumented_gpu.h"
#include "simt/instruments/profile/format.h"
#include "simt/instruments/profile/metrics.h"
#include "warpglass/instrument.h"

namespace warpglass::course {
namespace {

simt::DeviceOptions quickest(simt::DeviceOptions device) {
  device.mode = simt::Mode::Functional;
  device.checks = simt::Checks::Memory;
  return device;
}

/// Nothing if the argument does not suit the parameter.
std::optional<std::uint64_t> bits_of(const TrialArgument& argument, const simt::KernelParameter& parameter,
                                     std::span<const simt::DeviceAddress> addresses) {
  using simt::Type;
  if (parameter.bytes > sizeof(std::uint64_t)) return std::nullopt;
  if (const auto* array = std::get_if<ArrayIndex>(&argument)) {
    const bool is_pointer = parameter.bytes == sizeof(simt::DeviceAddress) && !is_float(parameter.type);
    return is_pointer ? std::optional(addresses[array->index]) : std::nullopt;
  }
  const auto* whole = std::get_if<std::int64_t>(&argument);
  if (whole != nullptr && !is_float(parameter.type)) return *whole;
  // Newer compilers give floats an untyped parameter.
  if (!is_float(parameter.type) && parameter.type != Type::B32 && parameter.type != Type::B64) return std::nullopt;
  const double value = whole != nullptr ? static_cast<double>(*whole) : std::get<double>(argument);
  if (parameter.bytes == sizeof(double)) return std::bit_cast<std::uint64_t>(value);
  return std::bit_cast<std::uint32_t>(static_cast<float>(value));
}

std::vector<std::byte> pack_arguments(const TrialLaunch& launch, const simt::LoadedKernel& kernel,
                                      std::span<const simt::DeviceAddress> addresses) {
  if (launch.arguments.size() != kernel.parameters().size()) {
    fail(ErrorKind::Input, "{} is given {} arguments, but takes {}", launch.kernel, launch.arguments.size(),
         kernel.parameters().size());
  }
  std::vector<std::byte> packed(kernel.parameter_bytes());
  for (std::size_t i = 0; i < launch.arguments.size(); ++i) {
    const simt::KernelParameter& parameter = kernel.parameters()[i];
    const std::optional<std::uint64_t> bits = bits_of(launch.arguments[i], parameter, addresses);
    if (!bits) {
      constexpr std::array kKinds{"a pointer", "an int", "a float"};
      fail(ErrorKind::Input, "parameter {} of {} must be {}", i + 1, launch.kernel,
           kKinds[launch.arguments[i].index()]);
    }
    std::memcpy(&packed[parameter.offset], &*bits, parameter.bytes);
  }
  return packed;
}

simt::DeviceAddress upload_array(simt::InstrumentedGpu& gpu, const Array& array) {
  const std::vector<std::byte> bytes = array.initial_bytes();
  const simt::DeviceAddress address = gpu.memory().allocate(bytes.size(), simt::MemoryKind::Device, array.name);
  simt::ArrayDescription description{array.type, {array.shape.begin(), array.shape.end()}};
  if (array.initial.empty()) {
    std::ranges::copy(bytes, gpu.memory().bytes(address, bytes.size()).begin());  // Unseen by the checker.
    std::memcpy(&description.unwritten_word, bytes.data(), std::min(bytes.size(), sizeof description.unwritten_word));
  } else {
    gpu.copy_to_device(address, bytes);
  }
  gpu.describe_array(address, std::move(description));
  return address;
}

}  // namespace

/// Stops a submission at the same instruction on every run, which a limit on time could not.
class Build::Meter : public simt::Instrument {
 public:
  explicit Meter(const Limits& limits, OpListener listener = {}) : limits_(limits), listener_(std::move(listener)) {}

  void launch_starting(simt::Launch& launch) override {
    attach(launch, *this);
    printing_ = nullptr;
  }

  [[nodiscard]] bool follows_block(std::uint64_t /*block*/) const override { return true; }

  void executing(const simt::WarpOp& executed) override {
    const auto& [warp, pc, lanes] = executed;
    const simt::Op& op = warp.grid.program.ops[pc];
    if (printing_ != nullptr) count_output();
    if (++instructions_ > limits_.instructions) {
      stop(warp, op,
           fmt::format("it was still running after {} warp instructions, the lesson's limit",
                       simt::format_count(limits_.instructions)));
    }
    if (op.effect == simt::isa::Effect::Service) {
      printing_ = &warp;
      print_ = &op;
      length_before_ = warp.block.output.size();
    }
    if (listener_ && lanes != 0) listener_(executed, op);
  }

 private:
  [[noreturn]] static void stop(const simt::exec::Warp& warp, const simt::Op& op, std::string why) {
    warp.fault(ErrorKind::Limit, "limit", op, std::countr_zero(warp.live()) % simt::kWarpSize, std::move(why));
  }

  void count_output() {
    const simt::exec::Warp& warp = *std::exchange(printing_, nullptr);
    // A block hands its output on only once that is longer than any limit.
    const std::size_t length = warp.block.output.size();
    printed_ += length >= length_before_ ? length - length_before_ : limits_.output_bytes + 1;
    if (printed_ > limits_.output_bytes) {
      stop(warp, *print_,
           fmt::format("it printed more than {} bytes, the lesson's limit", simt::format_count(limits_.output_bytes)));
    }
  }

  Limits limits_;
  OpListener listener_;
  std::uint64_t instructions_ = 0;
  std::uint64_t printed_ = 0;
  const simt::exec::Warp* printing_ = nullptr;
  const simt::Op* print_ = nullptr;
  std::size_t length_before_ = 0;
};

std::string shape_appendix(const std::vector<Trial>& trials) {
  std::set<std::string> kernels;
  for (const Trial& trial : trials) {
    for (const TrialLaunch& launch : trial.launches) {
      for (const Extent* extent : {&launch.grid, &launch.block, &launch.shared}) {
        const auto* call = std::get_if<FunctionCall>(extent);
        if (call != nullptr) kernels.insert(ShapeFunctions::caller(call->function, call->arguments.size()));
      }
    }
  }
  std::string appendix;
  for (const std::string& kernel : kernels) appendix += kernel;
  return appendix;
}

std::span<const std::byte> Execution::bytes(const Trial& trial, std::size_t array) const {
  return gpu->memory().bytes(addresses[array], trial.arrays[array].size_in_bytes());
}

simt::KernelProfile Execution::profile(std::string_view kernel) const {
  using simt::Counter;
  simt::KernelProfile sum;
  for (const simt::KernelProfile& part : gpu->run().kernels()) {
    if (!kernel.empty() && part.name() != kernel) continue;
    sum.totals += part.totals;
    sum.timed = part.timed;
    if (part.largest.counters[Counter::Instructions] > sum.largest.counters[Counter::Instructions])
      sum.largest = part.largest;
    for (const auto& [line, counters] : part.lines) sum.lines[line] += counters;
  }
  return sum;
}

Build::Build(std::string ptx, Submission source, const Limits& limits)
    : ptx_(std::move(ptx)),
      source_(std::move(source)),
      limits_(limits),
      meter_(std::make_shared<Meter>(limits)),
      shapes_(ptx_, source_.name) {}

Execution Build::run(const Trial& trial, simt::SimulationOptions options) {
  if (options.device.checks != simt::Checks::All) return execute(trial, options, meter_);
  // The checkers replay a launch before it runs, unseen by the meter. So a runaway has to be stopped first.
  Execution unchecked = execute(trial, {.device = quickest(options.device)}, meter_);
  if (unchecked.met_limit) return unchecked;
  options.device.replay_instructions = limits_.instructions;
  return execute(trial, options, std::make_shared<Meter>(limits_));
}

Execution Build::run_once(const Trial& trial, const simt::DeviceOptions& device) {
  return execute(trial, {.device = device}, meter_);
}

Execution Build::replay(const Trial& trial, simt::DeviceOptions device, const OpListener& listener) {
  device.checks = simt::Checks::Memory;
  return execute(trial, {.device = std::move(device)}, std::make_shared<Meter>(limits_, listener));
}

const SpreadWatcher& Build::spread(const Trial& trial, const Execution& execution, const std::string& kernel) {
  std::shared_ptr<SpreadWatcher>& watcher = spreads_[kernel];
  if (watcher) return *watcher;
  watcher = std::make_shared<SpreadWatcher>(kernel);
  execute(trial, {.device = quickest(execution.gpu->options())}, watcher);
  return *watcher;
}

double Build::figure(const Budget& budget, const Trial& trial, const Execution& execution) {
  if (const SpreadMetric* metric = find_spread_metric(budget.metrics.front()))
    return spread(trial, execution, budget.kernel).spread.*metric->figure;
  const simt::Metrics metrics = metrics_of(execution.profile(budget.kernel), execution.gpu->spec());
  double sum = 0;
  for (const std::string& name : budget.metrics) {
    if (!metrics.contains(name))
      fail(ErrorKind::Input, "this lesson measures {}, which functional mode does not give", name);
    sum += metrics.at(name);
  }
  return sum;
}

simt::Dim3 Build::size_of(const Extent& extent) {
  const auto* call = std::get_if<FunctionCall>(&extent);
  return call == nullptr ? std::get<simt::Dim3>(extent) : shapes_.call(call->function, call->arguments);
}

Execution Build::execute(const Trial& trial, const simt::SimulationOptions& options,
                         std::shared_ptr<simt::Instrument> watcher) {
  Execution execution{.gpu = std::make_unique<simt::InstrumentedGpu>(options.device)};
  simt::InstrumentedGpu& gpu = *execution.gpu;
  const auto is_wanted = [&](const auto& option) {
    return option.output != nullptr && !(options.*option.output).empty();
  };
  if (std::ranges::any_of(simt::simulation_options(), is_wanted)) gpu.start_recording(options);
  gpu.add_instrument(std::move(watcher));
  gpu.print = [&](std::string_view text) { execution.printed += text.substr(0, limits_.output_bytes); };
  for (const Array& array : trial.arrays) execution.addresses.push_back(upload_array(gpu, array));
  gpu.flush_caches();
  simt::LoadedModule& module = gpu.load(ptx_, source_.name);
  // Or a report would read them from the disk, and `#line` can name any file.
  for (const auto& [number, file] : module.parsed().files) module.add_source(file, source_.source(file));
  try {
    for (const TrialLaunch& launch : trial.launches) {
      simt::LoadedKernel& kernel = module.kernel(launch.kernel);
      const simt::LaunchConfig config{size_of(launch.grid), size_of(launch.block), size_of(launch.shared).x};
      kernel.opted_in_shared_bytes = config.shared_bytes;
      gpu.launch(kernel, config, pack_arguments(launch, kernel, execution.addresses));
      ++execution.launches;
    }
  } catch (const simt::KernelError& error) {
    execution.fault = error.finding();
    execution.met_limit = error.kind() == ErrorKind::Limit;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::Input) throw;
    execution.refusal = error.what();
  }
  gpu.print = nullptr;
  return execution;
}

}  // namespace warpglass::course
