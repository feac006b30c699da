#include "python/network/bindings.hpp"

#include "array/dtype.hpp"
#include "array/errors.hpp"
#include "device/hip/copy_kernels.hpp"
#include "device/hip/driver.hpp"
#include "emulator/scan/gpu_passes.hpp"
#include "network/gpu/tile_choice.hpp"
#include "network/launch/device_code.hpp"
#include "python/network/network_call.hpp"

namespace viewbridge::python {
namespace {

struct BoundNetwork {
  std::shared_ptr<const network::Network> network;
  int threads;
};

/// A file's text may be any bytes.
nb::object file_text(const std::string& text) {
  return checked(
      PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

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
           [](BoundNetwork* self, const nb::bytes& path, int threads, int most_vector_bytes) {
             const std::string text(path.c_str(), path.size());
             const nb::gil_scoped_release released;
             new (self)
                 BoundNetwork{std::make_shared<network::Network>(text, most_vector_bytes), threads};
           })
      .def("__init__",
           [](BoundNetwork* self, const BoundNetwork& primal, bool is_adjoint) {
             const nb::gil_scoped_release released;
             new (self) BoundNetwork{
                 primal.network->derivative(is_adjoint ? VB_ADJOINT : VB_TANGENT), primal.threads};
           })
      .def("_describe",
           [](const BoundNetwork& self) {
             return describe_network(self.network->signature(), self.network->metadata());
           })
      .def("_write_kernel",
           [](const BoundNetwork& self, const nb::args& arguments, const nb::kwargs& keywords) {
             return write_network_kernel(*self.network, arguments, keywords);
           })
      .def("_vector_bytes", [](const BoundNetwork& self) { return self.network->vector_bytes(); });
  module.def("inspect_network", [](const nb::bytes& path) {
    const network::Summary summary = network::inspect({path.c_str(), path.size()});
    return nb::make_tuple(describe_network(summary.signature, summary.metadata), summary.opset,
                          summary.weight_bytes, number_or_none(summary.operations),
                          file_texts(summary.unsupported));
  });
  module.def("force_network_tile",
             [](std::int64_t rows, std::int64_t threads, std::int64_t chunk_bytes, bool is_split,
                std::int64_t shared_bytes) {
               network::gpu::forced_tile = {rows, threads, chunk_bytes, is_split, shared_bytes};
             });
  module.def("compile_network_kernel", [](const nb::str& source, const nb::str& architecture) {
    const std::string code =
        cuda::machine_code(network::launch::source_of(source.c_str()), architecture.c_str());
    return nb::bytes(code.data(), code.size());
  });
  module.def("compile_for_hip", [](const nb::str& text, const char* architecture) {
    nb::list objects;
    for (const core::KernelSource& source :
         {network::launch::portable_source_of(text.c_str(), 0), hip::copy_source(),
          hip::cast_source(), emulator::portable_guard_source("viewbridge_scan")}) {
      const std::string code = hip::machine_code(source, architecture);
      objects.append(nb::bytes(code.data(), code.size()));
    }
    return objects;
  });
  module.def("network_operators", [] { return file_texts(network::supported_operators()); });
}

}  // namespace viewbridge::python
