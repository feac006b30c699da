#include "python/function/callbacks.hpp"

#include <algorithm>
#include <deque>
#include <optional>
#include <string>
#include <thread>
#include <vector>
#include <viewbridge/process/host_state.hpp>

#include "array/errors.hpp"
#include "call/failure.hpp"
#include "device/order/ordering.hpp"
#include "device/order/stream_scope.hpp"
#include "python/capsule.hpp"
#include "python/function/abi_values.hpp"

namespace viewbridge::python {
namespace {

using call::CallRecords;

struct RunningCall {
  std::shared_ptr<CallRecords> records;
  std::thread::id thread;
};

std::vector<RunningCall>& running_calls() {
  static auto& calls = *new std::vector<RunningCall>;
  return calls;
}

/// Those that a callback on this thread may be working for, the outermost first.
std::vector<std::shared_ptr<CallRecords>> calls_to_pause() {
  std::vector<std::shared_ptr<CallRecords>> calls;
  // A thread with no call of its own, such as autograd's, may be working for any.
  for (const RunningCall& call : running_calls()) {
    if (call.thread == std::this_thread::get_id() || !UnderWay::on_this_thread()) {
      calls.push_back(call.records);
    }
  }
  return calls;
}

struct Callback {
  static constexpr const char* capsule_name = "viewbridge.callback";

  core::Kept model;
};

struct Returned : vb_result {
  Returned() : vb_result{{VB_NONE_ARGUMENT, {}, nullptr}, &receive} {}

  static std::int32_t receive(vb_result* self, const vb_argument* value) {
    const nb::gil_scoped_acquire gil;
    return call::status_of([&] { static_cast<Returned*>(self)->object = to_object(*value); });
  }

  nb::object object = nb::none();
};

/// It may launch kernels on any array of the call, whether or not it was given that one. In a call
/// with an instance, it does so on that or on the default one.
void order_around(const vb_model& model) {
  const vb_runtime* const kokkos = model.runtime;
  core::Stream* const stream = core::StreamScope::current();
  if (kokkos == nullptr || kokkos->asynchronous == 0 || kokkos->is_finalized() != 0) {
    if (stream != nullptr) stream->join();
    return;
  }
  const core::Place place = core::place_in(*kokkos, kokkos->default_space);
  if (stream == nullptr || !stream->serves(place)) return core::publish(*kokkos, place.space);
  stream->exchange_with(kokkos->default_stream());
}

nb::object run_callback(vb_model& model, const nb::tuple& given) {
  if (core::cuda::OwnCapture::is_on_this_thread()) {
    throw core::Refusal("callback: a graph's replay would not run it.");
  }
  std::deque<Converted> values;
  std::vector<vb_argument> arguments;
  for (std::size_t index = 0; index < given.size(); ++index) {
    core::in_operation(
        [&] { return "callback, argument " + std::to_string(index + 1); },
        [&] {
          arguments.push_back(
              values.emplace_back(given[index], model.wanted[index], nullptr).argument);
        });
  }
  Returned returned;
  const vb_call call{model.parameter_count, arguments.data(), "callback",
                     model.runtime,         nullptr,          &returned};

  ++callback_count;
  const std::vector<std::shared_ptr<CallRecords>> paused = calls_to_pause();
  // The innermost first, since its originals may be an outer call's copies.
  for (auto one = paused.rbegin(); one != paused.rend(); ++one) (*one)->pause();
  order_around(model);
  std::optional<call::Failure> failure;
  {
    // With the GIL free, it may wait for MPI, or for a thread that calls Python.
    const nb::gil_scoped_release released;
    const detail::HostCode host;
    if (model.run(&model, &call) != VB_OK) failure.emplace(*call::latest_error());
  }
  order_around(model);
  for (const auto& one : paused) one->resume();
  if (failure) throw call::Failure(*failure);
  return returned.object;
}

PyObject* enter_callback(PyObject* capsule, PyObject* arguments) {
  auto& model = *reinterpret_cast<vb_model*>(contents_of<Callback>(capsule)->model.get());
  if (PyTuple_GET_SIZE(arguments) != model.parameter_count) {
    return PyErr_Format(PyExc_TypeError, "callback: expected %u arguments, got %zd.",
                        model.parameter_count, PyTuple_GET_SIZE(arguments));
  }
  return result_of([&] { return run_callback(model, nb::borrow<nb::tuple>(arguments)); });
}

}  // namespace

void UnderWay::enter(const std::shared_ptr<CallRecords>& records) {
  running_calls().push_back({records, std::this_thread::get_id()});
}

void UnderWay::leave() const {
  std::vector<RunningCall>& calls = running_calls();
  calls.erase(std::find_if(calls.begin(), calls.end(), [this](const RunningCall& call) {
    return call.records.get() == records_;
  }));
}

nb::object wrap_callback(vb_model& model) {
  if (model.wanted == nullptr) throw core::Refusal("only a host's routine can be a callback.");
  static PyMethodDef definition{"callback", &enter_callback, METH_VARARGS, nullptr};
  return checked(
      PyCFunction_New(&definition, capsule_of(Callback{core::Kept::share(&model.keeper)}).ptr()));
}

}  // namespace viewbridge::python
