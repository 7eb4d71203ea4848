#include "simt/cuda/runtime/graph.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "simt/cuda/runtime/runtime.h"
#include "simt/instruments/step/step_recorder.h"

namespace warpglass::simt::cuda {
namespace {

/// Turns a graph's steps into tasks. A chain of them shares a channel, and each further branch gets another.
class GraphLaunch {
 public:
  GraphLaunch(Runtime& runtime, ExecutableGraph& graph, const std::shared_ptr<Task>& entry)
      : runtime_(runtime), graph_(graph), tails_{{entry->channel.id, entry}} {
    runtime.sign(launch_);
  }

  /// Gives a task for each step.
  Tasks add(const GraphSteps& steps, const Tasks& entries) {
    Tasks added;
    for (const GraphStep& step : steps) {
      Tasks after = step.after.empty() ? entries : Tasks{};
      for (const std::size_t earlier : step.after) after.push_back(added[earlier]);
      added.push_back(add(step.work, std::move(after)));
    }
    return added;
  }

  Tasks all;

 private:
  std::shared_ptr<Task> add(const Work& work, Tasks after) {
    if (work.kind == Work::Kind::Graph && !work.steps->empty()) after = add(*work.steps, after);
    Event* event = work.event != nullptr ? &runtime_.streams.events.at(work.event) : nullptr;
    const StreamId channel = channel_after(after);
    if (work.kind == Work::Kind::Wait && event != nullptr && event->task) after.push_back(event->task);
    const auto task = tails_[channel] = runtime_.queue.add(work, {channel, Channel::Kind::Graph}, std::move(after));
    task->work.correlation = launch_.correlation;
    if (!launch_.label.range.empty()) task->work.label.range = launch_.label.range;
    if (work.kind == Work::Kind::Record && event != nullptr)
      *event = {event->flags, task, runtime_.queue.works_enqueued()};
    return all.emplace_back(task);
  }

  StreamId channel_after(const Tasks& after) {
    for (const auto& earlier : after) {
      if (tails_[earlier->channel.id] == earlier) return earlier->channel.id;
    }
    runtime_.races.expect_concurrency();
    if (tails_.size() > graph_.branches.size()) graph_.branches.push_back(runtime_.streams.new_id());
    return graph_.branches[tails_.size() - 1];
  }

  Runtime& runtime_;
  ExecutableGraph& graph_;
  std::map<StreamId, std::shared_ptr<Task>> tails_;
  Work launch_;  // Only its signature.
};

}  // namespace

Graphs& graphs() {
  static auto* const all = new Graphs;
  return *all;
}

cudaGraphNode_t Graphs::add_node(cudaGraph_t graph, Work work, NodeList after) {
  NodeList& all = drafts.at(graph);
  return all.emplace_back(nodes.add({std::move(work), std::move(after)}));
}

void Graphs::destroy(cudaGraph_t graph) {
  for (cudaGraphNode_t node : drafts.at(graph)) nodes.remove(node);
  drafts.remove(graph);
}

GraphSteps Graphs::steps_of(cudaGraph_t graph) {
  std::multimap<cudaGraphNode_t, cudaGraphNode_t> followers;
  std::map<cudaGraphNode_t, std::vector<std::size_t>> placed_before;
  std::set<cudaGraphNode_t> ready;  // Handles grow, so the oldest comes first.
  for (cudaGraphNode_t node : drafts.at(graph)) {
    for (cudaGraphNode_t earlier : nodes.at(node).after) followers.emplace(earlier, node);
    if (nodes.at(node).after.empty()) ready.insert(node);
  }
  GraphSteps steps;
  while (!ready.empty()) {
    cudaGraphNode_t node = ready.extract(ready.begin()).value();
    for (auto [edge, end] = followers.equal_range(node); edge != end; ++edge) {
      placed_before[edge->second].push_back(steps.size());
      if (placed_before[edge->second].size() == nodes.at(edge->second).after.size()) ready.insert(edge->second);
    }
    steps.push_back({node, nodes.at(node).work, std::move(placed_before[node])});
  }
  if (steps.size() != drafts.at(graph).size())
    reject(cudaErrorInvalidValue, "the graph has a cycle, or an edge from another graph");
  return steps;
}

void launch_graph(Runtime& runtime, ExecutableGraph& graph, cudaStream_t handle) {
  Stream& stream = runtime.streams.at(handle);
  if (stream.capture) {
    add_to_capture(stream, {.kind = Work::Kind::Graph, .steps = std::make_shared<GraphSteps>(graph.steps)});
    return;
  }
  runtime.host.judge_wait(runtime.streams.before_next(stream));
  runtime.host.spend(runtime.gpu.spec().launch_call_ns, stream.channel.id);
  const auto entry = runtime.streams.append(stream, {}, graph.last ? Tasks{graph.last} : Tasks{});
  const auto is_backward = [](const GraphStep& step) { return step.work.label.phase == kBackwardPhase; };
  const auto is_forward = [](const GraphStep& step) { return step.work.label.phase == kForwardPhase; };
  if (std::ranges::any_of(graph.steps, is_forward) && std::ranges::any_of(graph.steps, is_backward))
    runtime.gpu.steps().replaying();
  GraphLaunch launch(runtime, graph, entry);
  launch.add(graph.steps, {entry});
  graph.last = runtime.streams.append(stream, {}, launch.all);
  runtime.queue.run(launch.all);
}

}  // namespace warpglass::simt::cuda
