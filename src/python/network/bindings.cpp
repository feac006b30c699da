// Exported models, for `viewbridge.Model` and `python -m viewbridge inspect`.
#include "array/dtype.hpp"
#include "array/errors.hpp"
#include "python/network/network_call.hpp"
#include "python/parts.hpp"

namespace viewbridge::python {
namespace {

struct BoundNetwork {
  std::shared_ptr<const network::Network> network;
  int threads;
};

nb::object file_text(const std::string& text) { return decoded(text, "replace"); }

nb::tuple file_texts(const std::vector<std::string>& texts) {
  nb::list list;
  for (const std::string& text : texts) list.append(file_text(text));
  return nb::tuple(list);
}

nb::object number_or_none(std::int64_t number) {
  return number < 0 ? nb::none() : nb::object(nb::int_(number));
}

nb::list describe_parameters(const std::vector<network::Parameter>& parameters) {
  nb::list described;
  for (const auto& [name, dtype, extents, row_axis] : parameters) {
    nb::list shape;
    for (const std::int64_t extent : extents) shape.append(number_or_none(extent));
    const nb::object type =
        core::is_supported(dtype) ? file_text(core::info(dtype).name) : nb::none();
    described.append(
        nb::make_tuple(file_text(name), type, nb::tuple(shape), number_or_none(row_axis)));
  }
  return described;
}

nb::tuple describe_network(const network::Signature& signature,
                           const std::map<std::string, std::string>& metadata) {
  const nb::dict entries;
  for (const auto& [key, value] : metadata) entries[file_text(key)] = file_text(value);
  return nb::make_tuple(describe_parameters(signature.inputs),
                        describe_parameters(signature.outputs), entries);
}

/// A slot, since nanobind's own dispatch of keywords would be a large part of a small call.
PyObject* call_bound_network(PyObject* self, PyObject* arguments, PyObject* keywords) {
  return result_of([&] {
    if (!nb::inst_ready(self))
      throw core::Refusal("Model: expected a loaded model, got an empty one.");
    const BoundNetwork& bound = *nb::inst_ptr<BoundNetwork>(self);
    return call_network(*bound.network, bound.threads, arguments, keywords);
  });
}

}  // namespace

void add_network(nb::module_& module) {
  static PyType_Slot slots[] = {{Py_tp_call, reinterpret_cast<void*>(&call_bound_network)},
                                {0, nullptr}};
  nb::class_<BoundNetwork>(module, "Network", nb::type_slots(slots))
      .def("__init__",
           [](BoundNetwork* self, const nb::bytes& path, int threads) {
             const std::string text(path.c_str(), path.size());
             const nb::gil_scoped_release released;
             new (self) BoundNetwork{std::make_shared<network::Network>(text), threads};
           })
      .def("__init__",
           [](BoundNetwork* self, const BoundNetwork& primal, bool is_adjoint) {
             const nb::gil_scoped_release released;
             new (self) BoundNetwork{
                 primal.network->derivative(is_adjoint ? VB_ADJOINT : VB_TANGENT), primal.threads};
           })
      .def("_describe", [](const BoundNetwork& self) {
        return describe_network(self.network->signature(), self.network->metadata());
      });
  module.def("inspect_network", [](const nb::bytes& path) {
    const network::Summary summary = network::inspect({path.c_str(), path.size()});
    return nb::make_tuple(describe_network(summary.signature, summary.metadata), summary.opset,
                          summary.weight_bytes, number_or_none(summary.operations),
                          file_texts(summary.unsupported));
  });
}

}  // namespace viewbridge::python
