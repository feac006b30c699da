#include "python/invocation.hpp"

#include <algorithm>
#include <utility>

#include "core/array.hpp"
#include "core/space.hpp"
#include "python/frameworks/jax.hpp"
#include "python/frameworks/torch.hpp"
#include "python/staging.hpp"
#include "python/view.hpp"

namespace viewbridge::python {
namespace {

/// The lists and dicts of Views that hosts have passed to the calls now running. A `takes` further
/// in, such as that of `__init__` or `forward`, converts these and leaves Python's own alone.
std::vector<PyObject*>& hosts_containers() {
  static auto& containers = *new std::vector<PyObject*>;
  return containers;
}

}  // namespace

Invocation::Invocation(const Convention* convention, const vb_runtime* runtime,
                       const vb_instance* instance)
    : convention_(convention), order_(runtime, instance) {
  stack_.push_back(nullptr);  // room for a bound method to put `self`
  if (checks_calls || (convention != nullptr && convention->buffers != nullptr)) start_records();
}

[[gnu::noinline]] void Invocation::start_records() {
  records_ = std::make_unique<Records>();
  if (checks_calls) records_->check = std::make_unique<CallCheck>(records_->arrays);
}

void Invocation::drop_held() {
  for (PyObject* container : containers_) {
    hosts_containers().erase(
        std::find(hosts_containers().begin(), hosts_containers().end(), container));
  }
  containers_.clear();
  for (PyObject* object : held_) Py_DECREF(object);
  held_.clear();
}

void Invocation::release() {
  drop_held();  // first, or an array in a list would count as kept
  for (Loan* loan : loans_) take_back(loan);
  loans_.clear();
}

PyObject* Invocation::hold(nb::object object) {
  held_.push_back(object.ptr());
  return object.release().ptr();
}

PyObject* Invocation::convert(PyObject* object) {
  if (convention_ == nullptr) return object;
  if (is_view(object)) return convert(array_of(object), false);
  const std::vector<PyObject*>& known = hosts_containers();
  return std::count(known.begin(), known.end(), object) != 0 ? convert_entries(object) : object;
}

PyObject* Invocation::new_container(bool is_dict) {
  PyObject* container = hold(checked(is_dict ? PyDict_New() : PyList_New(0)));
  if (convention_ == nullptr) {
    hosts_containers().push_back(container);
    containers_.push_back(container);
  }
  return container;
}

[[gnu::noinline]] PyObject* Invocation::convert_entries(nb::handle container) {
  if (Py_EnterRecursiveCall(" in a list or dict that holds itself") != 0) throw nb::python_error();
  const std::unique_ptr<void, void (*)(void*)> leave(this, [](void*) { Py_LeaveRecursiveCall(); });
  // One copy keeps the Views alive, since a conversion lets other threads run.
  const nb::handle given = hold(container.attr("copy")());
  const nb::handle converted = hold(given.attr("copy")());
  const nb::object entries = PyDict_CheckExact(given.ptr())
                                 ? given.attr("items")()
                                 : nb::handle(reinterpret_cast<PyObject*>(&PyEnum_Type))(given);
  for (const nb::handle entry : entries) {
    const nb::object key = position.entry = entry[0];
    converted[key] = nb::handle(convert(nb::object(entry[1]).ptr()));
  }
  position.entry.reset();
  return converted.ptr();
}

void Invocation::note_entry(PyObject* container, PyObject* entry) {
  if (records_->check != nullptr && records_->arrays.back().is_writable)
    records_->check->watch_entry(container, entry);
}

[[gnu::noinline]] const vb_array& Invocation::record(const vb_array& array, bool is_out) {
  const bool is_immutable = convention_ != nullptr && convention_->library == Library::jax;
  records_->arrays.push_back({&array, array, array, position, is_out,
                              array.readonly == 0 && !is_immutable, make_view(array, Role::lent)});
  if (convention_ != nullptr && convention_->buffers != nullptr) {
    stage_last(records_->arrays, *convention_, records_->casts);
  }
  // JAX and the checks read an array as soon as they have it.
  if (is_immutable || records_->check != nullptr) records_->casts.flush();
  if (records_->check != nullptr) records_->check->watch_last();
  return records_->arrays.back().seen;
}

[[gnu::noinline]] PyObject* Invocation::wrap_as_view(const vb_array& array) {
  // The host waits only if the function goes on to ask for a host array.
  if (core::device_can_read(array.space)) order_.add(array, core::Side::device);
  return hold(make_view(array, Role::shared));
}

PyObject* Invocation::call_as_is(PyObject* function, PyObject* keywords) {
  const std::size_t named = keywords != nullptr ? PyTuple_GET_SIZE(keywords) : 0;
  return PyObject_Vectorcall(function, stack_.begin() + 1,
                             (stack_.size() - 1 - named) | PY_VECTORCALL_ARGUMENTS_OFFSET,
                             keywords);
}

PyObject* Invocation::call_in_grad_mode(PyObject* function, PyObject* keywords) {
  const bool previous = exchange_grad_mode(convention_->grad);
  nb::object result = nb::steal(call_as_is(function, keywords));
  const nb::error_scope pending;
  exchange_grad_mode(previous);
  return result.release().ptr();
}

/// JAX computes after a call returns, on threads of its own that no event covers.
[[gnu::noinline]] PyObject* Invocation::call_jax(PyObject* function, PyObject* keywords) {
  if (loans_.size() == 0) return call_as_is(function, keywords);
  const auto on_gpu = [](const Loan* loan) { return loan->side == core::Side::device; };
  Loan* const* leader = std::find_if(loans_.begin(), loans_.end(), on_gpu);
  const nb::object scope =
      leader != loans_.end() ? enter_jax_device((*leader)->wrapper) : nb::object();
  nb::object result = nb::steal(call_as_is(function, keywords));

  const nb::error_scope pending;
  if (scope) scope.attr("__exit__")(nb::none(), nb::none(), nb::none());
  if (result) wait_for_jax(result);
  drop_held();
  for (Loan* loan : loans_) loan->wrapper.reset();
  // A computation that is not part of the result may still be reading an argument.
  for (const core::Side side : {core::Side::host, core::Side::device}) {
    const auto is_in_use = [side](const Loan* loan) {
      return loan->side == side && Py_REFCNT(loan->view.ptr()) > 1;
    };
    if (std::any_of(loans_.begin(), loans_.end(), is_in_use)) wait_for_all_of_jax(side);
  }
  return result.release().ptr();
}

nb::object Invocation::call(PyObject* function, PyObject* keywords) {
  if (records_ != nullptr) records_->casts.flush();
  order_.before_call();
  const Library library = convention_ != nullptr ? convention_->library : Library::xp;
  nb::object result = nb::steal(library == Library::torch ? call_in_grad_mode(function, keywords)
                                : library == Library::jax ? call_jax(function, keywords)
                                                          : call_as_is(function, keywords));
  const auto conclude = [this] {
    order_.after_call();
    if (records_ != nullptr && records_->check != nullptr) records_->check->compare();
  };
  if (!result.is_valid()) {
    nb::python_error error;
    conclude();  // the function may have queued work before it raised
    throw std::move(error);
  }
  conclude();
  return result;
}

bool Invocation::note_returned(const vb_array* out, const vb_array& returned) {
  for (PassedArray& argument : records_->arrays) {
    if (argument.identity != out) continue;
    const bool is_itself = core::same_elements(argument.seen, returned);
    argument.is_returned = !is_itself;
    argument.has_result = true;
    return is_itself;
  }
  return false;
}

void Invocation::finish(const std::string& name, PyObject* function, std::size_t shift,
                        nb::handle result) {
  write_back(records_->arrays);
  order_.after_call();
  if (records_->check == nullptr) return;
  release();
  records_->check->report(name, function, shift, result);
}

}  // namespace viewbridge::python
