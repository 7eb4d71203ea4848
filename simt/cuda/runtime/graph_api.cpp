// Graphs. Their nodes run one after another, in an order that respects the edges, on the stream of the launch.

#include <algorithm>
#include <set>

#include "simt/cuda/runtime/launches.h"
#include "simt/cuda/runtime/transfers.h"

namespace warpglass::simt::cuda {
namespace {

using NodeList = std::vector<cudaGraphNode_t>;

struct Node {
  Work work;
  NodeList after;
};

using Steps = std::vector<std::pair<cudaGraphNode_t, Work>>;

struct Graphs {
  Handles<cudaGraphNode_t, Node> nodes{"graph node"};
  Handles<cudaGraph_t, NodeList> drafts{"graph"};
  Handles<cudaGraphExec_t, Steps> executables{"executable graph"};
};

Graphs& graphs() {
  static auto* const all = new Graphs;
  return *all;
}

Steps steps_of(cudaGraph_t graph) {
  Steps steps;
  std::set<cudaGraphNode_t> placed;
  for (NodeList waiting = graphs().drafts.at(graph); !waiting.empty();) {
    NodeList still_waiting;
    for (cudaGraphNode_t handle : waiting) {
      const Node& node = graphs().nodes.at(handle);
      if (std::ranges::all_of(node.after, [&](cudaGraphNode_t earlier) { return placed.contains(earlier); })) {
        steps.emplace_back(handle, node.work);
        placed.insert(handle);
      } else {
        still_waiting.push_back(handle);
      }
    }
    if (still_waiting == waiting) reject(cudaErrorInvalidValue, "the graph has a cycle, or an edge from another graph");
    waiting = still_waiting;
  }
  return steps;
}

void run_steps(const Steps& steps, Runtime& runtime, StreamId stream) {
  for (const auto& [node, work] : steps) {
    if (runtime.fault == cudaSuccess) work(runtime, stream);
  }
}

Work work_of(const Steps& steps) {
  return [steps](Runtime& runtime, StreamId stream) { run_steps(steps, runtime, stream); };
}

Work work_of(Runtime& runtime, const cudaKernelNodeParams& launch) {
  return launch_work(runtime, launch.func, launch.gridDim, launch.blockDim, launch.kernelParams, launch.sharedMemBytes);
}

Work work_of(const cudaMemsetParams& fill) {
  const unsigned byte = fill.value & 0xFF;
  const std::size_t width = fill.width * fill.elementSize;
  if (fill.elementSize > 1 && fill.value != byte * (fill.elementSize == 2 ? 0x0101 : 0x01010101)) {
    fail(ErrorKind::Unsupported, "a memset node whose value has different bytes is not supported");
  }
  return fill_work(rows_at(fill.dst, fill.pitch), static_cast<int>(byte), {width, fill.height, 1});
}

cudaGraph_t chain_of(const std::vector<Work>& works) {
  NodeList chain;
  for (const Work& work : works)
    chain.push_back(graphs().nodes.add({work, chain.empty() ? NodeList{} : NodeList{chain.back()}}));
  return graphs().drafts.add(chain);
}

/// `make` gives the node's work.
template <class Make>
auto adding_node(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after, std::size_t count, Make make) {
  return [=](Runtime& runtime) {
    NodeList& nodes = graphs().drafts.at(graph);
    pointee(node) = nodes.emplace_back(graphs().nodes.add({make(runtime), {after, after + count}}));
  };
}

auto instantiating(cudaGraphExec_t* executable, cudaGraph_t graph) {
  return [=](Runtime&) { pointee(executable) = graphs().executables.add(steps_of(graph)); };
}

}  // namespace

extern "C" {

cudaError_t cudaStreamBeginCapture(cudaStream_t handle, cudaStreamCaptureMode /*mode*/) {
  return api([&](Runtime& runtime) {
    Stream& stream = runtime.stream(handle);
    if (stream.id == kDefaultStream) reject(cudaErrorStreamCaptureUnsupported, "the default stream cannot be captured");
    if (stream.capture) reject(cudaErrorIllegalState, "the stream is already being captured");
    stream.capture = std::make_shared<std::vector<Work>>();
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return api([&](Runtime& runtime) {
    const Capture capture = std::move(runtime.stream(stream).capture);
    if (!capture) reject(cudaErrorIllegalState, "the stream is not being captured");
    for (auto& [handle, other] : runtime.streams.all()) {
      if (other.capture == capture) other.capture.reset();
    }
    pointee(graph) = chain_of(*capture);
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return api([&](Runtime& runtime) {
    pointee(status) = runtime.stream(stream).capture ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
  });
}

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned /*flags*/) {
  return api([&](Runtime&) { pointee(graph) = graphs().drafts.add({}); });
}

cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t graph) {
  return api([&](Runtime&) {
    std::vector<Work> works;
    for (const auto& [node, work] : steps_of(graph)) works.push_back(work);
    pointee(clone) = chain_of(works);
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return api([&](Runtime&) {
    for (cudaGraphNode_t node : graphs().drafts.at(graph)) graphs().nodes.remove(node);
    graphs().drafts.remove(graph);
  });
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
  return api(adding_node(node, graph, after, count, [&](Runtime&) { return work_of(steps_of(child)); }));
}

cudaError_t cudaGraphAddEmptyNode(__WG_NEW_NODE) {
  return api(adding_node(node, graph, after, count, [](Runtime&) { return work_of(Steps{}); }));
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t /*graph*/, const cudaGraphNode_t* from, const cudaGraphNode_t* to,
                                     const cudaGraphEdgeData* /*edges*/, size_t count) {
  return api([&](Runtime&) {
    for (std::size_t i = 0; i < count; ++i) graphs().nodes.at(to[i]).after.push_back(from[i]);
  });
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return api([&](Runtime&) {
    const NodeList& all = graphs().drafts.at(graph);
    pointee(count) = nodes == nullptr ? all.size() : std::min(pointee(count), all.size());
    if (nodes != nullptr) std::copy_n(all.begin(), *count, nodes);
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
    Steps& steps = graphs().executables.at(executable);
    const auto step = std::ranges::find(steps, node, &Steps::value_type::first);
    if (step == steps.end()) reject(cudaErrorInvalidValue, "the node is not of this graph");
    step->second = work_of(runtime, pointee(launch));
  });
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph, cudaGraphExecUpdateResultInfo* result) {
  return api([&](Runtime&) {
    Steps& steps = graphs().executables.at(executable);
    const bool fits = steps.size() == graphs().drafts.at(graph).size();
    pointee(result) = {.result = fits ? cudaGraphExecUpdateSuccess : cudaGraphExecUpdateErrorTopologyChanged};
    if (!fits) reject(cudaErrorGraphExecUpdateFailure, "the graphs have different numbers of nodes");
    steps = steps_of(graph);
  });
}

cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t /*stream*/) {
  return api([&](Runtime&) { graphs().executables.at(executable); });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return api([&](Runtime& runtime) { runtime.submit(stream, work_of(graphs().executables.at(executable))); });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return api([&](Runtime&) { graphs().executables.remove(executable); });
}

}  // extern "C"
}  // namespace warpglass::simt::cuda
