#include "python/invocation.hpp"

#include <utility>

#include "core/space.hpp"
#include "python/frameworks/torch.hpp"
#include "python/view.hpp"

namespace viewbridge::python {

Invocation::Invocation(const Convention* convention, const vb_runtime* runtime,
                       const vb_instance* instance)
    : convention_(convention), order_(runtime, instance) {
  stack_.push_back(nullptr);  // room for a bound method to put `self`
}

Invocation::~Invocation() {
  for (Loan* loan : loans_) take_back(loan);
  for (PyObject* view : views_) Py_DECREF(view);
}

void Invocation::add_object(PyObject* object) {
  if (convention_ != nullptr && is_view(object)) {
    add_array(array_of(object));
  } else {
    stack_.push_back(object);
  }
}

void Invocation::add_array(const vb_array& array) {
  if (convention_ != nullptr) {
    if (framework_ == nullptr || convention_->library == Library::xp) {
      framework_ = &framework_for(convention_->library, array);
    }
    Loan* loan = lend(*framework_, array, stack_.size());
    loans_.push_back(loan);
    stack_.push_back(loan->wrapper.ptr());
    order_.add(array, loan->side);
    return;
  }
  PyObject* view = make_view(array, Role::shared).release().ptr();
  views_.push_back(view);
  stack_.push_back(view);
  // The host waits only if the function goes on to ask for a host array.
  if (core::device_can_read(array.space)) order_.add(array, core::Side::device);
}

PyObject* Invocation::call_in_grad_mode(PyObject* function, PyObject* keywords) {
  const bool uses_torch = convention_ != nullptr && convention_->library == Library::torch;
  const bool previous = uses_torch && exchange_grad_mode(convention_->grad);
  const std::size_t named = keywords != nullptr ? PyTuple_GET_SIZE(keywords) : 0;
  nb::object result = nb::steal(
      PyObject_Vectorcall(function, stack_.begin() + 1,
                          (stack_.size() - 1 - named) | PY_VECTORCALL_ARGUMENTS_OFFSET, keywords));
  if (uses_torch) {
    const nb::error_scope pending;
    exchange_grad_mode(previous);
  }
  return result.release().ptr();
}

nb::object Invocation::call(PyObject* function, PyObject* keywords) {
  order_.before_call();
  nb::object result = nb::steal(call_in_grad_mode(function, keywords));
  if (!result.is_valid()) {
    nb::python_error error;
    order_.after_call();  // the function may have queued work before it raised
    throw std::move(error);
  }
  order_.after_call();
  return result;
}

std::string name_argument(const std::string& function, std::size_t index, const vb_array* array) {
  const std::string label = array != nullptr ? text_of(label_of(*array)) : "";
  return function + ", argument " + std::to_string(index + 1) +
         (label.empty() ? "" : " (\"" + label + "\")");
}

}  // namespace viewbridge::python
