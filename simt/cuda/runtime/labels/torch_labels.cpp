#include "simt/cuda/runtime/labels/torch_labels.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cctype>
#include <map>
#include <optional>
#include <ranges>
#include <unordered_map>

#include "simt/cuda/runtime/labels/python_stack.h"
#include "simt/cuda/runtime/labels/ranges.h"
#include "simt/cuda/runtime/labels/torch_abi.h"
#include "simt/instruments/step/step_profile.h"

namespace warpglass::simt::cuda {
namespace {

using torch_abi::Record;

/// The scope in which autograd runs a node, and then sums its results. The node's name follows.
constexpr std::string_view kEvaluation = "autograd::engine::evaluate_function: ";

/// The forward work that has made a backward node.
struct NodeOrigin {
  std::string module;
  SourceLine line;
  const OpenRanges* ranges = nullptr;  ///< Of its thread, which is taken to be the one that waits for backward.
};

struct OpenOperator {
  const Record* record = nullptr;
  std::string name;
  std::uint64_t sequence_number = 0;  ///< When it began.
};

struct TorchThread {
  std::vector<OpenOperator> operators;  ///< The outermost first.
  int optimizer_steps = 0;              ///< That it is within.
  std::uint64_t nodes_with_origin = 0;
  NodeOrigin origin;  ///< Of the latest node that it has run and that had one.
};

struct TorchWatch {
  torch_abi::Functions torch;
  const void* module_call = nullptr;  ///< The code through which Python calls every module.
  void (*name_modules)(const void* module, const void* parent) = nullptr;

  std::mutex mutex;  // For the maps.
  std::unordered_map<const void*, std::string> module_names;
  std::unordered_map<const void*, std::string_view> phases_of_code;
  /// By thread, and by the last sequence number of some nodes that share it.
  std::map<std::uint64_t, std::map<std::uint64_t, NodeOrigin>> origins;

  std::atomic<bool> has_optimizer = false;
  std::atomic<bool> is_after_backward = false;
};

/// Null unless PyTorch is watched. It is never destroyed, since operators may run until the process ends.
std::atomic<TorchWatch*> torch_watch = nullptr;

/// Null once the thread's destructors have run; its tensors may be freed later still.
TorchThread* torch_thread() {
  thread_local bool is_gone = false;
  thread_local struct Holder : TorchThread {
    ~Holder() { is_gone = true; }
  } thread;
  return is_gone ? nullptr : &thread;
}

/// The innermost module that is being called and has a name.
std::optional<std::string> module_among(const std::vector<PythonCall>& calls, TorchWatch& watch) {
  const std::scoped_lock lock(watch.mutex);
  for (const PythonCall& call : calls) {
    if (call.code != watch.module_call) continue;
    if (const auto found = watch.module_names.find(call.first_local); found != watch.module_names.end())
      return found->second;
  }
  return std::nullopt;
}

/// This takes the GIL, which is safe where Python has just called an operator, and not within a CUDA call.
void name_new_modules(TorchWatch& watch) {
  const std::vector<PythonCall> calls = python_calls();
  const void* parent = nullptr;
  for (const PythonCall& call : std::views::reverse(calls)) {
    if (call.code != watch.module_call) continue;
    std::unique_lock lock(watch.mutex);
    const bool is_new = watch.module_names.try_emplace(call.first_local).second;
    lock.unlock();
    if (is_new) watch.name_modules(call.first_local, parent);
    parent = call.first_local;
  }
}

/// "AddmmBackward0", or nothing outside backward.
std::string_view running_node(const TorchThread& thread) {
  for (const OpenOperator& open : std::views::reverse(thread.operators)) {
    if (!open.name.starts_with(kEvaluation)) continue;
    const std::string_view node = std::string_view(open.name).substr(kEvaluation.size());
    return node.substr(node.starts_with("torch::autograd::") ? node.rfind(':') + 1 : 0);
  }
  return "";
}

/// Nodes that this thread has made since the last call come from here.
void note_new_nodes(TorchThread& thread, TorchWatch& watch) {
  constexpr std::size_t kMostOrigins = 100'000;
  const std::uint64_t made = watch.torch.next_sequence_number();
  if (std::exchange(thread.nodes_with_origin, made) == made) return;
  NodeOrigin origin{module_among(python_calls(), watch).value_or(""), present_python_line(),
                    running_node(thread).empty() ? &thread_ranges() : thread.origin.ranges};
  const std::scoped_lock lock(watch.mutex);
  auto& origins = watch.origins[watch.torch.thread_id()];
  origins[made - 1] = std::move(origin);
  if (origins.size() > kMostOrigins) origins.erase(origins.begin());
}

/// A node with no origin accumulates a gradient, and runs right after the one that has computed it.
void note_node_starting(const Record& record, TorchThread& thread, TorchWatch& watch) {
  const std::scoped_lock lock(watch.mutex);
  const auto& origins = watch.origins[record.forward_thread];
  const auto found = origins.lower_bound(static_cast<std::uint64_t>(record.sequence_number));
  if (found != origins.end()) thread.origin = found->second;
}

bool is_of_optimizer(std::string_view range) { return range.starts_with("Optimizer."); }
bool is_optimizer_step(std::string_view range) { return range.starts_with("Optimizer.step#"); }

/// The compiler times its own stages, many deep. They become one range.
std::string range_name(std::string_view name) {
  constexpr std::string_view kCompiling = "compiling and tuning";
  if (!name.ends_with("(dynamo_timed)")) return std::string(name);
  return std::string(range_path().ends_with(kCompiling) ? "" : kCompiling);
}

/// A range may end on another thread.
struct UserRange : torch_abi::Context {
  OpenRanges& ranges = thread_ranges();
};

template <torch_abi::Scope kScope>
std::unique_ptr<torch_abi::Context> on_scope_start(const Record& record) {
  TorchWatch* watch = torch_watch;
  TorchThread* thread = torch_thread();
  if (watch == nullptr || thread == nullptr) return nullptr;
  const std::string_view name = watch->torch.name_of(record);
  if (kScope == torch_abi::Scope::Operator) {
    if (name.starts_with("Torch-Compiled Region")) return nullptr;  // It is no operator, and may span a whole step.
    name_new_modules(*watch);
    thread->operators.push_back({&record, std::string(name), watch->torch.next_sequence_number()});
  } else if (kScope == torch_abi::Scope::BackwardNode) {
    note_node_starting(record, *thread, *watch);
  } else if (is_optimizer_step(name)) {
    ++thread->optimizer_steps;
    watch->has_optimizer = true;
  } else if (!is_of_optimizer(name)) {
    thread_ranges().begin(reinterpret_cast<std::uintptr_t>(&record), range_name(name));
    return std::make_unique<UserRange>();
  }
  return nullptr;
}

template <torch_abi::Scope kScope>
void on_scope_end(const Record& record, torch_abi::Context* context) {
  TorchWatch* watch = torch_watch;
  TorchThread* thread = torch_thread();
  if (watch == nullptr || thread == nullptr) return;
  if (kScope == torch_abi::Scope::Operator) {
    note_new_nodes(*thread, *watch);
    std::erase_if(thread->operators, [&](const OpenOperator& open) { return open.record == &record; });
  } else if (context != nullptr) {
    static_cast<UserRange*>(context)->ranges.end(reinterpret_cast<std::uintptr_t>(&record));
  } else if (kScope == torch_abi::Scope::User && is_optimizer_step(watch->torch.name_of(record))) {
    --thread->optimizer_steps;
  }
}

template <torch_abi::Scope kScope>
void observe(const TorchWatch& watch) {
  torch_abi::Observer observer{on_scope_start<kScope>, on_scope_end<kScope>};
  observer.scopes[static_cast<std::size_t>(kScope)] = true;
  watch.torch.add_observer(observer);
}

/// The nodes of PyTorch's own operators are numbered. Others, such as torch.compile's, may run a whole model.
bool is_built_in(std::string_view node) {
  return !node.empty() && (std::isdigit(node.back()) != 0 || node == "AccumulateGrad");
}

bool makes_empty(const OpenOperator& open) {
  return open.name.starts_with("aten::empty") || open.name.starts_with("aten::new_empty");
}

/// An operator gets the memory for its result from another, which is passed over.
std::string innermost_operator(const TorchThread& thread) {
  for (const OpenOperator& open : std::views::reverse(thread.operators)) {
    if (&open == &thread.operators.front() || !(makes_empty(open) || open.name == "aten::resize_")) return open.name;
  }
  return "";
}

std::string_view phase_outside_backward(const std::vector<PythonCall>& calls, bool is_in_module,
                                        const TorchThread& thread, TorchWatch& watch) {
  const bool has_made_node =
      !thread.operators.empty() && thread.operators.front().sequence_number != watch.torch.next_sequence_number();
  if (is_in_module || has_made_node) return kForwardPhase;
  if (thread.optimizer_steps > 0) return kOptimizerPhase;
  const std::scoped_lock lock(watch.mutex);
  for (const PythonCall& call : calls) {
    if (const auto found = watch.phases_of_code.find(call.code); found != watch.phases_of_code.end())
      return found->second;
  }
  const bool updates_by_hand = watch.is_after_backward && !watch.has_optimizer && !watch.torch.is_grad_enabled();
  return updates_by_hand ? kOptimizerPhase : "";
}

}  // namespace

Label present_label() {
  TorchWatch* watch = torch_watch;
  const TorchThread* thread = watch != nullptr ? torch_thread() : nullptr;
  if (thread == nullptr) return {.range = range_path()};
  const std::vector<PythonCall> calls = python_calls();
  const std::optional<std::string> module = module_among(calls, *watch);
  Label label{.op = innermost_operator(*thread), .module = module.value_or("")};
  const std::string_view node = running_node(*thread);
  if (node.empty()) {
    label.phase = phase_outside_backward(calls, module.has_value(), *thread, *watch);
    if (label.phase == kForwardPhase) watch->is_after_backward = false;
    label.range = range_path();
    return label;
  }
  watch->is_after_backward = true;
  // Within a module, a checkpoint is computing its forward work again.
  if ((is_built_in(node) && !module) || label.op.starts_with(kEvaluation)) label.op = node;
  label.module = module.value_or(thread->origin.module);
  label.phase = kBackwardPhase;
  label.range = range_path(thread->origin.ranges);
  return label;
}

SourceLine present_python_line() {
  SourceLine line = python_line();
  const TorchThread* thread = torch_watch != nullptr ? torch_thread() : nullptr;
  return line.line == 0 && thread != nullptr && !running_node(*thread).empty() ? thread->origin.line : line;
}

bool is_making_empty_tensor() {
  const TorchThread* thread = torch_watch != nullptr ? torch_thread() : nullptr;
  if (thread == nullptr || thread->operators.empty()) return false;
  const auto fills_it = [](const OpenOperator& open) { return open.name.starts_with("aten::") && !makes_empty(open); };
  return makes_empty(thread->operators.back()) && std::ranges::none_of(thread->operators, fills_it) &&
         !is_built_in(running_node(*thread)) && is_called_from_python_line();
}

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

/// `name_modules` is to call __cudaNameModule for a module that is new, and for those within it.
void __cudaWatchOperators(const void* module_call, void (*name_modules)(const void* module, const void* parent)) {
  auto* watch = new TorchWatch{.module_call = module_call, .name_modules = name_modules};
  torch_watch = watch;
  // Another thread may hold the mutex when a data loader forks its workers.
  ::pthread_atfork(nullptr, nullptr, [] {
    if (TorchWatch* inherited = torch_watch) new (&inherited->mutex) std::mutex;
  });
  observe<torch_abi::Scope::Operator>(*watch);
  observe<torch_abi::Scope::BackwardNode>(*watch);
  observe<torch_abi::Scope::User>(*watch);
}

/// The name is null for a module that is gone.
void __cudaNameModule(const void* module, const char* name) {
  TorchWatch& watch = *torch_watch;
  const std::scoped_lock lock(watch.mutex);
  watch.module_names.erase(module);
  if (name != nullptr) watch.module_names.emplace(module, name);
}

/// What is done within calls of this Python code is a part of backward, or else of the optimizer's step.
void __cudaPhaseOfCode(const void* code, bool is_backward) {
  TorchWatch& watch = *torch_watch;
  const std::scoped_lock lock(watch.mutex);
  watch.phases_of_code[code] = is_backward ? kBackwardPhase : kOptimizerPhase;
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming)
}  // namespace warpglass::simt::cuda
