// The graphs of one convolution. A program describes the graph, asks the heuristic for engines, makes a plan of one,
// and executes that on a pack of pointers. There are two engines: on tensor cores, and in registers.
#include <algorithm>

#include "kernels/libraries/cudnn/convolutions.cuh"
#include "kernels/libraries/cudnn/descriptors.cuh"

namespace cudnn {
namespace {

// clang-format off
enum AttributeName {
  kConvolutionMode = 101, kDilations, kFilterStrides, kPaddingsAfter, kPaddingsBefore,
  kHeuristicGraph = 201, kHeuristicResults,
  kConfigEngine = 300, kConfigWorkspace = 303,
  kPlanConfig = 401, kPlanWorkspace,
  kGraphOperations = 801, kGraphEngineCount,
  kTensorType = 901, kTensorSizes, kTensorStrides, kTensorId = 906,
  kPackIds = 1000, kPackPointers,
  kEngineGraph = 1300, kEngineIndex, kEngineNumericalNotes = 1303,
};
// clang-format on

/// The attributes of one kind of operation.
struct Operation {
  Kind kind;
  Pass pass;
  int alpha, beta, convolution, w, x, y;
};

constexpr Operation kOperations[] = {{Kind::Forward, Pass::Forward, 700, 701, 702, 703, 704, 705},
                                     {Kind::BackwardData, Pass::BackwardData, 706, 707, 708, 709, 710, 711},
                                     {Kind::BackwardFilter, Pass::BackwardFilter, 712, 713, 714, 715, 716, 717}};

constexpr int64_t kOnTensorCores = 0, kInRegisters = 1;

Tensor tensor_of(const Descriptor& tensor) {
  static const std::map<int, cudaDataType> kTypes{{0, CUDA_R_32F}, {1, CUDA_R_64F}, {2, CUDA_R_16F}, {9, CUDA_R_16BF}};
  const int type = tensor.number<int>(kTensorType);
  refuse_unless(kTypes.count(type) != 0, "a convolution of cudnnDataType_t " + std::to_string(type));
  return {tensor.number<int64_t>(kTensorId), kTypes.at(type), tensor.numbers<int64_t>(kTensorSizes),
          tensor.numbers<int64_t>(kTensorStrides)};
}

Request request_of(const Descriptor& graph) {
  refuse_unless(graph.at(kGraphOperations).count() == 1, "a graph of cuDNN with several operations");
  const Descriptor& given = graph.part(kGraphOperations);
  const Operation* const operation = std::find_if(std::begin(kOperations), std::end(kOperations),
                                                  [&](const Operation& known) { return known.kind == given.kind; });
  require(operation != std::end(kOperations), kBadParameter, "the graph holds something that is no operation");
  const auto real = [&](int name) {
    return given.at(name).each == sizeof(float) ? given.number<float>(name) : given.number<double>(name);
  };
  refuse_unless(real(operation->alpha) == 1 && real(operation->beta) == 0, "a convolution of cuDNN with alpha or beta");
  const Descriptor& how = given.part(operation->convolution);
  constexpr int kCrossCorrelation = 1;
  refuse_unless(how.number<int>(kConvolutionMode) == kCrossCorrelation, "the mode CUDNN_CONVOLUTION");
  Request request{operation->pass,
                  tensor_of(given.part(operation->x)),
                  tensor_of(given.part(operation->w)),
                  tensor_of(given.part(operation->y)),
                  how.numbers<int64_t>(kFilterStrides),
                  how.numbers<int64_t>(kPaddingsBefore),
                  how.numbers<int64_t>(kPaddingsAfter),
                  how.numbers<int64_t>(kDilations)};
  check_request(request);
  return request;
}

/// The faster first. A program that allows no TF32 passes over that one, by its note.
Numbers engines_for(const Descriptor& graph) {
  const int bytes = size_of(request_of(graph).x.type);
  if (bytes == 2) return {kOnTensorCores};
  if (bytes == 4 && device_attribute(cudaDevAttrComputeCapabilityMajor) >= 8) return {kOnTensorCores, kInRegisters};
  return {kInRegisters};
}

Attribute holding(const Descriptor& part) { return {0, "", {std::make_shared<Descriptor>(part)}}; }

/// Checks a descriptor, and gives it the attributes that follow from those that were set.
void finalize(Descriptor& made) {
  if (made.kind == Kind::Graph) {
    made.attributes[kGraphEngineCount] = Attribute::of<int64_t>({engines_for(made).back() + 1});
  } else if (made.kind == Kind::Engine) {
    const int64_t index = made.number<int64_t>(kEngineIndex);
    const Numbers engines = engines_for(made.part(kEngineGraph));
    require(std::count(engines.begin(), engines.end(), index) != 0, kBadParameter, "the graph has no engine ", index);
    constexpr int kTensorCoreNote = 0;
    if (index == kOnTensorCores) made.attributes[kEngineNumericalNotes] = Attribute::of<int>({kTensorCoreNote});
  } else if (made.kind == Kind::EngineConfig || made.kind == Kind::Plan) {
    made.attributes[made.kind == Kind::Plan ? kPlanWorkspace : kConfigWorkspace] = Attribute::of<int64_t>({0});
  } else if (made.kind == Kind::Heuristic) {
    Attribute results;
    for (const int64_t index : engines_for(made.part(kHeuristicGraph))) {
      Descriptor engine{Kind::Engine,
                        {{kEngineGraph, made.at(kHeuristicGraph)}, {kEngineIndex, Attribute::of<int64_t>({index})}}};
      finalize(engine);
      Descriptor config{Kind::EngineConfig, {{kConfigEngine, holding(engine)}}};
      finalize(config);
      results.parts.push_back(std::make_shared<Descriptor>(config));
    }
    made.attributes[kHeuristicResults] = results;
  }
}

void take_pointers(Request& request, const Descriptor& pack) {
  const Numbers ids = pack.numbers<int64_t>(kPackIds);
  const std::vector<void*> pointers = pack.numbers<void*>(kPackPointers);
  for (Tensor* tensor : {&request.x, &request.w, &request.y}) {
    const size_t place = std::find(ids.begin(), ids.end(), tensor->id) - ids.begin();
    require(place < std::min(ids.size(), pointers.size()), kBadParameter, "tensor ", tensor->id, " has no pointer");
    tensor->data = pointers[place];
  }
}

}  // namespace

extern "C" {

Status cudnnBackendFinalize(Descriptor* handle) {
  return api([&] { finalize(descriptor_of(handle)); });
}

Status cudnnBackendExecute(Context* handle, Descriptor* plan, Descriptor* pack) {
  return api([&] {
    const Descriptor& engine = descriptor_of(plan).part(kPlanConfig).part(kConfigEngine);
    Request request = request_of(engine.part(kEngineGraph));
    take_pointers(request, descriptor_of(pack));
    convolve(request, engine.number<int64_t>(kEngineIndex) == kOnTensorCores, context_of(handle).stream);
  });
}

}  // extern "C"
}  // namespace cudnn
