// Tensors, their ops and the graph.
#include "tensor/autograd/aliases.h"
#include "tools/python/native/bindings.h"

namespace warpglass::python {
namespace {

using Side = TensorOrNumber;
using Gradients = std::vector<std::optional<Tensor>>;

/// Gives `result` a history whose gradients come from a Python function.
Tensor record_python(std::string_view op, const Tensor& result, const std::vector<Tensor>& parents,
                     const std::vector<Tensor>& saved, nb::callable rule) {
  const std::shared_ptr<PyObject> held(rule.release().ptr(), [](PyObject* function) {
    if (const nb::gil_scoped_acquire gil; gil) Py_DECREF(function);
  });
  const Work work;
  return record_function(op, result, parents, saved, [held, count = parents.size()](const Tensor& grad) {
    Gradients gradients;
    back_in_python(
        [&] { gradients = nb::cast<Gradients>(nb::handle(held.get())(nb::cast(grad, nb::rv_policy::copy))); });
    gradients.resize(count);
    return gradients;
  });
}

/// A view that gains or loses dimensions of length 1, which `view` allows only of a contiguous tensor.
Tensor restride(const Tensor& x, const Shape& shape, const Strides& strides) {
  return record_view("view", x, TensorData(x.data().storage(), shape, strides, x.data().offset()),
                     [before = x.shape()](const Tensor& dy) { return dy.reshape(before); });
}

void bind_graph(nb::class_<Tensor>& tensor) {
  tensor.def(
            "data", [](const Tensor& x) { return x.data(); }, kGlance)
      .def(
          "backend", [](const Tensor& x) { return x.backend(); }, kGlance)
      .def(
          "shape", [](const Tensor& x) { return x.shape(); }, kGlance)
      .def("dtype", &Tensor::dtype, kGlance)
      .def(
          "identities",
          [](const Tensor& x) {
            return std::pair(reinterpret_cast<std::uintptr_t>(&TensorState::of(x)),
                             reinterpret_cast<std::uintptr_t>(&engine_of(x)));
          },
          kGlance)
      .def(
          "name", [](const Tensor& x) { return x.name(); }, kGlance)
      .def("set_name", &Tensor::set_name, kGlance)
      .def("set_requires_grad", &Tensor::requires_grad_, kGlance)
      .def("requires_grad", &Tensor::requires_grad, kGlance)
      .def("is_leaf", &Tensor::is_leaf, kGlance)
      .def("grad", &Tensor::grad, kGlance)
      .def(
          "set_grad", [](const Tensor& x, const Tensor& grad) { TensorState::of(x).grad = grad; }, kGlance)
      .def("zero_grad", &Tensor::zero_grad_, kGlance)
      .def(
          "history",
          [](const Tensor& x) {
            const std::optional<History> history = x.history();
            return history ? std::optional(std::pair(history->op, history->module)) : std::nullopt;
          },
          kGlance)
      .def("parents", &Tensor::parents, kGlance)
      .def("detach", &Tensor::detach, kGlance)
      .def("backward", &Tensor::backward, nb::arg("grad").none(), kWork);
}

void bind_methods(nb::class_<Tensor>& tensor) {
  using Unary = Tensor (Tensor::*)() const;
  for (const auto& [name, op] :
       std::initializer_list<std::pair<const char*, Unary>>{{"exp", &Tensor::exp},
                                                            {"log", &Tensor::log},
                                                            {"sqrt", &Tensor::sqrt},
                                                            {"relu", &Tensor::relu},
                                                            {"sigmoid", &Tensor::sigmoid},
                                                            {"tanh", &Tensor::tanh},
                                                            {"gelu", &Tensor::gelu},
                                                            {"gelu_tanh", &Tensor::gelu_tanh},
                                                            {"transpose", &Tensor::transpose},
                                                            {"transpose_last2", &Tensor::transpose_last2},
                                                            {"clone", &Tensor::clone},
                                                            {"contiguous", &Tensor::contiguous}}) {
    tensor.def(name, op, kWork);
  }
  for (const auto& [name, op] : {std::pair{"sum", &Tensor::sum},
                                 {"mean", &Tensor::mean},
                                 {"max", &Tensor::max},
                                 {"argmax", &Tensor::argmax},
                                 {"any", &Tensor::any},
                                 {"all", &Tensor::all}}) {
    tensor.def(name, op, nb::arg("dim").none(), nb::arg("keepdim").none(), kWork);
  }
  tensor.def("to_dtype", nb::overload_cast<DType>(&Tensor::to, nb::const_), kWork)
      .def("to_backend", nb::overload_cast<const Backend&>(&Tensor::to, nb::const_), kWork)
      .def("item", &Tensor::item<double>, kWork)
      .def(
          "neg", [](const Tensor& x) { return -x; }, kWork)
      .def(
          "invert", [](const Tensor& x) { return ~x; }, kWork)
      .def("permute", &Tensor::permute, kWork)
      .def("view", &Tensor::view, kWork)
      .def("reshape", &Tensor::reshape, kWork)
      .def("broadcast_to", &Tensor::broadcast_to, kWork)
      .def("restride", restride, kWork)
      .def("slice", &Tensor::slice, kWork)
      .def("index", &Tensor::index, kWork)
      .def("index_put", &Tensor::index_put_, kWork)
      .def("copy", &Tensor::copy_, kWork)
      .def("embedding", &Tensor::embedding, kWork);
}

void bind_functions(nb::module_& module) {
  using Binary = Tensor (*)(const Side&, const Side&);
  using InPlace = Tensor (*)(const Tensor&, const Side&);
  nb::class_<Number>(module, "Number").def(nb::init<bool>()).def(nb::init<std::int64_t>()).def(nb::init<double>());
  nb::class_<Side>(module, "Side").def(nb::init<Tensor>()).def(nb::init<Number>());
  const auto binary = [&](const char* name, Binary op, InPlace in_place = nullptr) {
    module.def(name, op, kWork);
    if (in_place != nullptr) module.def((std::string(name) + "_").c_str(), in_place, kWork);
  };
  binary("add", warpglass::operator+, warpglass::operator+=);
  binary("sub", warpglass::operator-, warpglass::operator-=);
  binary("mul", warpglass::operator*, warpglass::operator*=);
  binary("div", warpglass::operator/, warpglass::operator/=);
  binary("pow", warpglass::pow, pow_);
  binary("bit_and", warpglass::operator&, warpglass::operator&=);
  binary("bit_or", warpglass::operator|, warpglass::operator|=);
  binary("bit_xor", warpglass::operator^, warpglass::operator^=);
  binary("lt", warpglass::operator<);
  binary("le", warpglass::operator<=);
  binary("eq", eq);
  binary("ne", ne);
  module.def(
            "tensor", [](const TensorData& data, const Backend& on) { return Tensor(data, on); }, kWork)
      .def("full", full, kWork)
      .def("arange", arange, kWork)
      .def("where", where, kWork)
      .def("matmul", matmul, kWork)
      .def("concat", concat, kWork)
      .def("softmax", softmax, kWork)
      .def("log_softmax", log_softmax, kWork)
      .def("cross_entropy", cross_entropy, nb::arg("logits"), nb::arg("labels"), nb::arg("dim").none(), kWork)
      .def("layer_norm", layer_norm, kWork)
      .def(
          "dropout", [](const Tensor& x, double p, std::uint64_t seed) { return dropout(x, p, Random(seed)); }, kWork)
      .def("causal_attention", causal_attention, kWork)
      .def("conv2d", conv2d, nb::arg("x"), nb::arg("weight"), nb::arg("bias").none(), nb::arg("stride"),
           nb::arg("padding"), kWork)
      .def("max_pool2d", max_pool2d, kWork)
      .def("avg_pool2d", avg_pool2d, kWork)
      .def("record", record_python);
}

}  // namespace

void bind_tensors(nb::module_& module) {
  nb::class_<Tensor> tensor(module, "Tensor");
  bind_graph(tensor);
  bind_methods(tensor);
  bind_functions(module);
}

}  // namespace warpglass::python
