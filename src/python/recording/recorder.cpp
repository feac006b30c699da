#include "python/recording/recorder.hpp"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <string>
#include <vector>
#include <viewbridge/process/switch.hpp>
#include <viewbridge/python/gil.hpp>
#include <viewbridge/python/python_error.hpp>

#include "call/arguments.hpp"
#include "python/recording/objects.hpp"
#include "python/view/view.hpp"
#include "record/capture.hpp"
#include "record/queue.hpp"
#include "record/step.hpp"
#include "tools/environment.hpp"

namespace viewbridge::python {
namespace {

PyObject* (*callable_of_model)(const vb_model& model) = nullptr;

std::string describe_error(const std::exception& error) {
  const auto* raised = dynamic_cast<const nb::python_error*>(&error);
  return raised != nullptr ? class_name(raised->value()) + ": " + text_of(raised->value())
                           : error.what();
}

/// The library's caller gets a plain error, which it cannot take for one of the model.
template <class Action>
std::int32_t for_recording(const Action& action) {
  if (Py_IsInitialized() == 0) return VB_OK;
  return detail::status_from([&] {
    const Gil gil;
    try {
      action();
    } catch (nb::python_error& error) {
      if (error.matches(PyExc_Exception)) throw std::runtime_error(text_of(error.value()));
      error.restore();
      detail::check(VB_PYTHON_ERROR, "VIEWBRIDGE_RECORD");
    }
  });
}

nb::object session() { return nb::module_::import_("viewbridge._recording.writing.session"); }

nb::object decode_name(const char* text) { return decoded(text, "surrogateescape"); }

record::Subject subject_of(nb::handle callable, const char* name) {
  static nb::handle identify;  // never released: Python may end first
  if (!identify) {
    identify =
        nb::object(nb::module_::import_("viewbridge._recording.writing.identity").attr("identify"))
            .release();
  }
  const nb::object identity = identify(callable, decode_name(name));
  record::Subject subject{nb::cast<std::int64_t>(identity[0])};
  for (const nb::handle parameter : identity[1]) subject.parameters.push_back(text_of(parameter));
  return subject;
}

std::int32_t interval_for(const char* function, std::int64_t* interval) {
  return for_recording([&] {
    const nb::object rank = detail::launcher_rank() != nullptr && tools::mpi_size() != 1
                                ? nb::object(nb::int_(tools::mpi_rank()))
                                : nb::none();
    *interval = nb::cast<std::int64_t>(
        session().attr("interval_for")(decode_name(function), rank, tools::mpi_size()));
  });
}

constexpr record::Writer python_writer{
    [] { return for_recording([] { session().attr("check")(); }); }, &interval_for,
    [](const vb_model& model, record::Subject* subject) {
      return for_recording([&] { *subject = subject_of(callable_of_model(model), model.name); });
    },
    [](record::Entry& entry, PyObject* object) {
      return for_recording([&] { add_object(entry, object); });
    },
    [](record::Entry& entry, const vb_array& array) {
      return for_recording([&] { add_object(entry, nb::str(label_of(array))); });
    }};

[[gnu::noinline]] nb::object record_call(PyObject* callable, const vb_call& call, ResultUse use) {
  core::Kept pending;
  if (record::prepare(nullptr)) pending = record::start(call, subject_of(callable, call.name));
  if (!pending) return call_function(callable, call, use);
  const call::Arguments arguments(call);
  const bool fills = std::any_of(arguments.nodes().begin(), arguments.nodes().end(),
                                 [](const call::Node& node) { return node.is_out(); });
  constexpr vb_argument nothing{VB_NONE_ARGUMENT, nullptr};
  nb::object result;
  try {
    result = call_function(callable, call,
                           use == ResultUse::dropped && !fills ? ResultUse::observed : use);
  } catch (const std::exception& error) {
    record::after(pending.get(), call, nothing, describe_error(error).c_str());
    throw;
  }
  const bool has_result = result && !result.is_none();
  record::after(pending.get(), call,
                has_result ? vb_argument{VB_OBJECT_ARGUMENT, result.ptr()} : nothing, nullptr);
  return result;
}

nb::object memory_of(record::Slot* slot) {
  if (slot == nullptr) return nb::none();
  return checked(
      PyMemoryView_FromMemory(slot->bytes(), static_cast<Py_ssize_t>(slot->size), PyBUF_READ));
}

/// Its memory lasts until the next batch is asked for.
nb::list next_batch(double allowance) {
  std::vector<record::Queue::Call> calls;
  {
    const nb::gil_scoped_release released;
    calls = record::Queue::find()->next_batch(allowance);
  }
  nb::list batch;
  for (const auto& [start, end] : calls) {
    batch.append(nb::make_tuple(memory_of(start.slot), memory_of(end.slot)));
  }
  return batch;
}

}  // namespace

void connect_recording(PyObject* (*callable_of)(const vb_model& model)) {
  callable_of_model = callable_of;
  record::connected_writer = &python_writer;
}

void announce(PyObject* callable, const char* name) {
  if (record::prepare(nullptr)) subject_of(callable, name);
}

nb::object call_and_record(PyObject* callable, const vb_call& call, ResultUse use) {
  return is_recording() ? record_call(callable, call, use) : call_function(callable, call, use);
}

void add_recorder(nb::module_& module) {
  module.def("set_step", &record::set_step, nb::arg("step"),
             nb::arg("time").sig("float('nan')") = std::numeric_limits<double>::quiet_NaN(),
             "Attach a step number and a model time to the calls that are recorded from now on.\n\n"
             "A thread that has never set a step uses the latest that any thread has set.");
  module.def("open_queue", [](const nb::bytes& path, std::int64_t owner, bool takes_turns) {
    record::Queue::open(path.c_str(), owner, takes_turns);
  });
  module.def("next_batch", &next_batch);
  module.def("close_queue", [] { record::Queue::find()->close(); });
  module.def("finish_queue", [] { record::Queue::find()->finish(); });
  module.def("stop_recording", [](nb::handle reason) { record::stop(text_of(reason)); });
  // It notes the start of Python's exit only if it is loaded by then.
  if (!detail::read_path_or_off("VIEWBRIDGE_RECORD", "file").empty()) {
    nb::module_::import_("threading");
  }
}

}  // namespace viewbridge::python
