// Graphs that are built by hand, and executable ones.

#include <algorithm>

#include "simt/cuda/runtime/graph.h"
#include "simt/cuda/runtime/launches.h"
#include "simt/cuda/runtime/transfers.h"

namespace warpglass::simt::cuda {
namespace {

Work work_of(Runtime& runtime, const cudaKernelNodeParams& launch) {
  Work work =
      launch_work(runtime, launch.func, launch.gridDim, launch.blockDim, launch.kernelParams, launch.sharedMemBytes);
  runtime.sign(work);
  return work;
}

Work work_of(const cudaMemsetParams& fill) {
  if (fill.elementSize != 1 && fill.elementSize != 2 && fill.elementSize != 4)
    reject(cudaErrorInvalidValue, "the elements of a memset node have 1, 2 or 4 bytes, not {}", fill.elementSize);
  return fill_work(
      {rows_at(fill.dst, fill.pitch), fill.value, {fill.width * fill.elementSize, fill.height, 1}, fill.elementSize});
}

void require_node_of(cudaGraph_t graph, cudaGraphNode_t node) {
  if (!std::ranges::binary_search(graphs().drafts.at(graph), node))
    reject(cudaErrorInvalidValue, "a node is not of this graph");
}

/// `make` gives the node's work.
template <class Make>
auto adding_node(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, std::size_t count, Make make) {
  return [=](Runtime& runtime) {
    const std::span earlier(count == 0 ? after : &pointee(after), count);
    for (cudaGraphNode_t each : earlier) require_node_of(graph, each);
    Work work = make(runtime);
    runtime.sign(work);
    pointee(node) = graphs().add_node(graph, std::move(work), {earlier.begin(), earlier.end()});
  };
}

/// Without an array, only counts them.
void list_nodes(const NodeList& all, cudaGraphNode_t* nodes, std::size_t* count) {
  pointee(count) = nodes == nullptr ? all.size() : std::min(pointee(count), all.size());
  if (nodes != nullptr) std::copy_n(all.begin(), *count, nodes);
}

auto instantiating(cudaGraphExec_t* executable, cudaGraph_t graph) {
  return [=](Runtime&) { pointee(executable) = graphs().executables.add({graphs().steps_of(graph)}); };
}

cudaGraphExecUpdateResultInfo compare(const GraphSteps& old, const GraphSteps& fresh) {
  if (old.size() != fresh.size()) return {cudaGraphExecUpdateErrorTopologyChanged};
  for (std::size_t index = 0; index < old.size(); ++index) {
    if (old[index].after != fresh[index].after) return {cudaGraphExecUpdateErrorTopologyChanged, fresh[index].node};
    if (old[index].work.kind != fresh[index].work.kind)
      return {cudaGraphExecUpdateErrorNodeTypeChanged, fresh[index].node};
  }
  return {cudaGraphExecUpdateSuccess};
}

}  // namespace

extern "C" {

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned /*flags*/) {
  return api([&](Runtime&) { pointee(graph) = graphs().drafts.add({}); });
}

cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t graph) {
  return api([&](Runtime&) {
    const GraphSteps steps = graphs().steps_of(graph);
    pointee(clone) = graphs().drafts.add({});
    for (const GraphStep& step : steps) {
      NodeList after;
      for (const std::size_t earlier : step.after) after.push_back(graphs().drafts.at(*clone)[earlier]);
      graphs().add_node(*clone, step.work, after);
    }
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return api([&](Runtime&) { graphs().destroy(graph); });
}

cudaError_t cudaGraphAddKernelNode(__WG_NEW_NODE, const cudaKernelNodeParams* launch) {
  return api(
      adding_node(node, graph, after, count, [&](Runtime& runtime) { return work_of(runtime, pointee(launch)); }));
}

cudaError_t cudaGraphAddMemcpyNode(__WG_NEW_NODE, const cudaMemcpy3DParms* copy) {
  return api(adding_node(node, graph, after, count, [&](Runtime&) { return copy_work(copy_of(pointee(copy))); }));
}

cudaError_t cudaGraphAddMemcpyNode1D(__WG_NEW_NODE, void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return api(
      adding_node(node, graph, after, count, [&](Runtime&) { return copy_work(plain_copy(to, from, bytes, kind)); }));
}

cudaError_t cudaGraphAddMemsetNode(__WG_NEW_NODE, const cudaMemsetParams* fill) {
  return api(adding_node(node, graph, after, count, [&](Runtime&) { return work_of(pointee(fill)); }));
}

cudaError_t cudaGraphAddHostNode(__WG_NEW_NODE, const cudaHostNodeParams* call) {
  return api(
      adding_node(node, graph, after, count, [&](Runtime&) { return host_work(pointee(call).fn, call->userData); }));
}

cudaError_t cudaGraphAddChildGraphNode(__WG_NEW_NODE, cudaGraph_t child) {
  return api(adding_node(node, graph, after, count, [&](Runtime&) {
    return Work{.kind = Work::Kind::Graph, .steps = std::make_shared<GraphSteps>(graphs().steps_of(child))};
  }));
}

cudaError_t cudaGraphAddEmptyNode(__WG_NEW_NODE) {
  return api(adding_node(node, graph, after, count, [](Runtime&) { return Work{}; }));
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                     const cudaGraphEdgeData* /*edges*/, size_t count) {
  return api([&](Runtime&) {
    for (std::size_t i = 0; i < count; ++i) {
      require_node_of(graph, (&pointee(from))[i]);
      require_node_of(graph, (&pointee(to))[i]);
      NodeList& after = graphs().nodes.at(to[i]).after;
      if (std::ranges::count(after, from[i]) != 0) reject(cudaErrorInvalidValue, "the graph already has this edge");
      after.push_back(from[i]);
    }
  });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return api([&](Runtime&) { list_nodes(graphs().drafts.at(graph), nodes, count); });
}

cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* after, cudaGraphEdgeData* edges,
                                         size_t* count) {
  return api([&](Runtime&) {
    list_nodes(graphs().nodes.at(node).after, after, count);
    if (after != nullptr && edges != nullptr) std::fill_n(edges, *count, cudaGraphEdgeData{});
  });
}

cudaError_t cudaGraphKernelNodeSetParams(cudaGraphNode_t node, const cudaKernelNodeParams* launch) {
  return api([&](Runtime& runtime) { graphs().nodes.at(node).work = work_of(runtime, pointee(launch)); });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, unsigned long long /*flags*/) {
  return api(instantiating(executable, graph));
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long /*flags*/) {
  return api(instantiating(executable, graph));
}

cudaError_t cudaGraphExecKernelNodeSetParams(cudaGraphExec_t executable, cudaGraphNode_t node,
                                             const cudaKernelNodeParams* launch) {
  return api([&](Runtime& runtime) {
    GraphSteps& steps = graphs().executables.at(executable).steps;
    const auto step = std::ranges::find(steps, node, &GraphStep::node);
    if (step == steps.end()) reject(cudaErrorInvalidValue, "the node is not of this graph");
    step->work = work_of(runtime, pointee(launch));
  });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph, cudaGraphExecUpdateResultInfo* result) {
  return api([&](Runtime&) {
    GraphSteps& steps = graphs().executables.at(executable).steps;
    const GraphSteps fresh = graphs().steps_of(graph);
    pointee(result) = compare(steps, fresh);
    if (result->result != cudaGraphExecUpdateSuccess)
      reject(cudaErrorGraphExecUpdateFailure,
             "the graphs differ in their edges, or in the number or kinds of their nodes");
    for (std::size_t index = 0; index < steps.size(); ++index) steps[index].work = fresh[index].work;
  });
}

cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t /*stream*/) {
  return api([&](Runtime&) { graphs().executables.at(executable); });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return api([&](Runtime& runtime) { launch_graph(runtime, graphs().executables.at(executable), stream); });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return api([&](Runtime&) { graphs().executables.remove(executable); });
}

}  // extern "C"
}  // namespace warpglass::simt::cuda
