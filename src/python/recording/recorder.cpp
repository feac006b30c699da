#include "python/recording/recorder.hpp"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>
#include <viewbridge/process/switch.hpp>

#include "array/array.hpp"
#include "array/dtype.hpp"
#include "array/errors.hpp"
#include "call/arguments.hpp"
#include "device/buffer.hpp"
#include "python/capsule.hpp"
#include "python/function/abi_values.hpp"
#include "python/numpy_api.hpp"
#include "python/protocols/import_array.hpp"
#include "python/view/view.hpp"
#include "tools/environment.hpp"

namespace viewbridge::python {
namespace {

using Clock = std::chrono::steady_clock;

struct Recorder {
  struct Function {
    std::int64_t every;  // 0 for one that is left out
    std::int64_t calls = 0;
  };

  bool is_on = !detail::read_path_or_off("VIEWBRIDGE_RECORD", "file").empty();
  nb::object writer;
  std::map<std::string, Function, std::less<>> functions;
};

Recorder& recorder() {
  static auto& only = *new Recorder;  // never destroyed: Python may end first
  return only;
}

void stop(const std::string& reason) {
  if (!std::exchange(recorder().is_on, false) || reason.empty()) return;
  const char* const rank = detail::launcher_rank();
  const std::string where = rank != nullptr ? "rank " + std::string(rank) + ": " : "";
  std::fprintf(stderr, "%sviewbridge: recording stopped: %s\n", where.c_str(), reason.c_str());
}

std::string describe_error(const std::exception& error) {
  const auto* raised = dynamic_cast<const nb::python_error*>(&error);
  return raised != nullptr ? class_name(raised->value()) + ": " + text_of(raised->value())
                           : error.what();
}

template <class Action>
void or_stop(const Action& action) {
  try {
    action();
  } catch (const std::exception& error) {
    const auto* raised = dynamic_cast<const nb::python_error*>(&error);
    if (raised != nullptr && !raised->matches(PyExc_Exception)) throw;  // Ctrl-C or sys.exit
    stop(describe_error(error));
  }
}

nb::object decode(const char* text) {
  return checked(PyUnicode_DecodeUTF8(text, static_cast<Py_ssize_t>(std::strlen(text)), "replace"));
}

/// An array as the writer gets it.
struct Captured {
  nb::object description;
  nb::object strides;
  nb::object before;
  nb::object after = nb::none();
};

/// In the type that the file has for it.
nb::object values_of(const vb_array& array) {
  const nb::object snapshot = make_view(core::snapshot_on_host(array).array, Role::lent);
  vb_dtype& dtype = view_of(snapshot).array.dtype;
  if (dtype.kind == VB_BFLOAT) dtype.kind = VB_UINT;
  if (dtype.kind == VB_BOOL) dtype.kind = VB_INT;
  return snapshot.attr("to_numpy")();
}

/// One call. Its arguments become lists, tuples and dicts of plain values, `Captured` arrays, and
/// the classes of whatever cannot be saved.
class PendingCall {
 public:
  static constexpr const char* capsule_name = "viewbridge.pending_call";

  PendingCall(nb::handle callable, const vb_call& call, std::int64_t number)
      : name_(decode(call.name)), callable_(nb::borrow(callable)), number_(number) {
    for (std::size_t index = 0; index < call.argument_count; ++index) {
      add(call.arguments[index], unnamed_, named_);
    }
    start_ = Clock::now();
  }

  void follow(const vb_call& call) {
    const call::Arguments arguments(call);
    std::size_t next = 0;
    for (Source& source : sources_) {
      if (!source.is_hosts) continue;
      const vb_array& old = array_of(source.view);
      if (next == arguments.array_count() ||
          !shape_of(*arguments.array(next).array).equal(shape_of(old))) {
        throw core::Refusal(call.name + (" resized " + mention(old)) +
                            ". Resize it outside the recorded routine.");
      }
      source.view = make_view(*arguments.array(next++).array, Role::lent);
    }
  }

  void finish(nb::handle result, const char* error) {
    for (const Source& source : sources_) {
      core::order_after_queued(core::place_of(array_of(source.view)), core::Side::host);
    }
    const double seconds = std::chrono::duration<double>(Clock::now() - start_).count();
    for (const Source& source : sources_) {
      const vb_array& array = array_of(source.view);
      if (error != nullptr || array.readonly != 0) continue;
      nb::cast<Captured&>(source.captured).after = values_of(array);
      bytes_ += core::bytes_in(array);
    }
    sources_.clear();
    const nb::object returned = result ? capture(result, 0) : nb::none();
    recorder().writer.attr("put")(callable_, name_, number_, unnamed_, named_, returned,
                                  error != nullptr ? decode(error) : nb::none(), seconds, bytes_);
  }

 private:
  struct Source {
    nb::object view;
    nb::object captured;
    bool is_hosts;  // and not inside a Python object
  };

  void add(const vb_argument& argument, nb::list& unnamed, nb::dict& named) {
    if (argument.kind != VB_NAMED_ARGUMENT) return unnamed.append(capture(argument));
    const auto& entry = *static_cast<const vb_named*>(argument.value);
    named[name_of(entry)] = capture(entry.value);
  }

  nb::object capture(const vb_argument& argument) {
    switch (argument.kind) {
      case VB_OBJECT_ARGUMENT:
        return capture(static_cast<PyObject*>(argument.value), 0);
      case VB_ARRAY_ARGUMENT:
      case VB_OUT_ARGUMENT:
        return capture(make_view(*static_cast<const vb_array*>(argument.value), Role::lent),
                       argument.kind == VB_OUT_ARGUMENT, {});
      case VB_LIST_ARGUMENT:
      case VB_DICT_ARGUMENT: {
        const auto& group = *static_cast<const vb_group*>(argument.value);
        nb::list list;
        nb::dict dict;
        for (std::size_t item = 0; item < group.count; ++item) add(group.items[item], list, dict);
        return argument.kind == VB_LIST_ARGUMENT ? nb::object(list) : nb::object(dict);
      }
      case VB_COMMUNICATOR_ARGUMENT:  // saving a call must not need mpi4py
        return nb::borrow(reinterpret_cast<PyObject*>(&PyBaseObject_Type));
      case VB_CALLBACK_ARGUMENT:
        return nb::borrow(reinterpret_cast<PyObject*>(&PyCFunction_Type));
      default:
        return to_object(argument);
    }
  }

  nb::object capture(nb::handle object, int depth) {
    constexpr int deepest = 4;  // a container may hold itself
    PyObject* const pointer = object.ptr();
    if (object.is_none() || PyBool_Check(pointer) || PyLong_CheckExact(pointer) ||
        PyFloat_CheckExact(pointer) || PyComplex_CheckExact(pointer) ||
        PyUnicode_CheckExact(pointer)) {
      return nb::borrow(object);
    }
    if (depth < deepest) {
      if (PyArray_IsScalar(pointer, Generic)) return capture(object.attr("item")(), deepest);
      if (PyList_Check(pointer) || PyTuple_Check(pointer)) {
        nb::list items;
        for (const nb::handle item : nb::tuple(object)) items.append(capture(item, depth + 1));
        return PyList_Check(pointer) ? nb::object(items) : nb::object(nb::tuple(items));
      }
      if (PyDict_Check(pointer)) {
        nb::dict entries;
        for (const auto [key, value] : nb::borrow<nb::dict>(checked(PyDict_Copy(pointer)))) {
          if (!PyUnicode_CheckExact(key.ptr())) return nb::borrow(object.type());
          entries[key] = capture(value, depth + 1);
        }
        return entries;
      }
    }
    const nb::object view = view_if_shared(object);
    return view ? capture(view, false, object) : nb::borrow(object.type());
  }

  static nb::object view_if_shared(nb::handle object) {
    if (PyBytes_Check(object.ptr()) || !is_array(object)) return {};
    const nb::object view = nb::steal(result_of([&] {
      const Imported imported = import_to_copy(object);
      return make_view(imported.array, Role::lent);
    }));
    if (!view && PyErr_ExceptionMatches(PyExc_Exception) == 0) throw nb::python_error();
    PyErr_Clear();
    return view;
  }

  nb::object capture(const nb::object& view, bool is_out, nb::handle object) {
    const vb_array& array = array_of(view);
    const auto twin = std::find_if(sources_.begin(), sources_.end(), [&](const Source& other) {
      return core::element_count(array) != 0 && core::same_elements(array_of(other.view), array) &&
             core::same_dtype(array_of(other.view).dtype, array.dtype);
    });
    const char* intent = array.readonly != 0 ? "in" : "inout";
    const nb::object description = nb::make_tuple(
        core::info(array.dtype).name, array.rank, is_out ? "out" : intent, label_of(array),
        core::space_info(array.space).name, core::layout_names.at(array.layout),
        object && !is_view(object) ? object.type().attr("__module__") : nb::object(nb::str("")),
        twin != sources_.end() ? twin - sources_.begin() : -1);
    nb::object captured =
        nb::cast(Captured{description, tuple_of(array.strides, array.rank), values_of(array)});
    bytes_ += core::bytes_in(array);
    sources_.push_back({view, captured, !object});
    return captured;
  }

  nb::object name_;
  nb::object callable_;
  std::int64_t number_;
  nb::list unnamed_;
  nb::dict named_;
  std::vector<Source> sources_;
  std::size_t bytes_ = 0;
  Clock::time_point start_;
};

/// No new exit handler would run any more, and HDF5 crashes at exit without h5py's.
void refuse_start_during_exit() {
  const nb::module_ threading = nb::module_::import_("threading");
  if (!nb::bool_(nb::getattr(threading, "_SHUTTING_DOWN", nb::none()))) return;
  const nb::object current = threading.attr("current_thread")();
  if (current.is(threading.attr("main_thread")()) || nb::bool_(current.attr("daemon"))) {
    throw core::Refusal("the first call came while Python was exiting. Make one earlier.");
  }
}

Recorder::Function& function_named(const char* name) {
  Recorder& state = recorder();
  const auto known = state.functions.find(name);
  if (known != state.functions.end()) return known->second;
  if (!state.writer) {
    refuse_start_during_exit();
    const nb::object rank = detail::launcher_rank() != nullptr && tools::mpi_size() != 1
                                ? nb::object(nb::int_(tools::mpi_rank()))
                                : nb::none();
    nb::object writer = nb::module_::import_("viewbridge._recording.writer")
                            .attr("Writer")(rank, tools::mpi_size());
    if (!state.writer) state.writer = std::move(writer);  // another thread may have been quicker
  }
  const auto every = nb::cast<std::int64_t>(state.writer.attr("interval_for")(decode(name)));
  return state.functions.try_emplace(name, Recorder::Function{every}).first->second;
}

}  // namespace

bool is_recording() { return recorder().is_on; }

nb::object record_before(nb::handle callable, const vb_call& call) {
  nb::object pending;
  if (!is_recording()) return pending;
  try {
    call::Arguments().read(call);
  } catch (const core::Refusal&) {
    return pending;  // the call's own mistake, and not the recording's
  }
  or_stop([&] {
    Recorder::Function& function = function_named(call.name);
    const std::int64_t number = function.calls++;
    if (function.every != 0 && number % function.every == 0) {
      pending = capsule_of(PendingCall(callable, call, number));
    }
  });
  return pending;
}

void record_after(nb::handle pending, const vb_call* call, nb::handle result, const char* error) {
  if (!is_recording()) return;
  or_stop([&] {
    PendingCall& captured = *contents_of<PendingCall>(pending.ptr());
    if (call != nullptr) captured.follow(*call);
    captured.finish(result, error);
  });
}

nb::object call_and_record(PyObject* callable, const vb_call& call, ResultUse use) {
  const nb::object pending = is_recording() ? record_before(callable, call) : nb::object();
  if (!pending) return call_function(callable, call, use);
  const call::Arguments arguments(call);
  const bool fills = std::any_of(arguments.nodes().begin(), arguments.nodes().end(),
                                 [](const call::Node& node) { return node.is_out(); });
  nb::object result;
  try {
    result = call_function(callable, call,
                           use == ResultUse::dropped && !fills ? ResultUse::observed : use);
  } catch (const std::exception& error) {
    record_after(pending, nullptr, {}, describe_error(error).c_str());
    throw;
  }
  record_after(pending, nullptr, result, nullptr);
  return result;
}

void add_recorder(nb::module_& module) {
  nb::class_<Captured>(module, "Captured")
      .def_ro("description", &Captured::description)
      .def_ro("strides", &Captured::strides)
      .def_ro("before", &Captured::before)
      .def_ro("after", &Captured::after);
  module.def("stop_recording", [](nb::handle reason) { stop(text_of(reason)); });
  // It notes the start of Python's exit only if it is loaded by then.
  if (is_recording()) nb::module_::import_("threading");
}

}  // namespace viewbridge::python
