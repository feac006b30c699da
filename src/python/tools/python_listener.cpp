#include "python/tools/python_listener.hpp"

#include <optional>
#include <utility>
#include <viewbridge/detail/python_error.hpp>

#include "python/tools/callback_arguments.hpp"

namespace viewbridge::python {
namespace {

using tools::Slot;

/// The listeners whose callbacks this thread is inside.
class Inside {
 public:
  explicit Inside(const PythonListener* listener)
      : listener_(listener), outer_(std::exchange(innermost, this)) {}
  ~Inside() { innermost = outer_; }
  Inside(const Inside&) = delete;
  Inside& operator=(const Inside&) = delete;

  bool is_again() const {
    for (const Inside* scope = outer_; scope != nullptr; scope = scope->outer_) {
      if (scope->listener_ == listener_) return true;
    }
    return false;
  }

 private:
  static inline thread_local const Inside* innermost = nullptr;
  const PythonListener* listener_;
  const Inside* outer_;
};

}  // namespace

void PythonListener::set(Slot slot, nb::handle function) {
  const tools::SlotSet bit = tools::set_of(slot);
  PyObject* callback = function.is_none() ? nullptr : function.inc_ref().ptr();
  const nb::object previous = nb::steal(std::exchange(callbacks_[position_of(slot)], callback));
  slots = callback != nullptr ? slots | bit : slots & ~bit;
  fired &= ~bit;
  reported_ &= ~bit;
}

void PythonListener::clear() {
  for (std::size_t position = 0; position < tools::slot_count; ++position) {
    set(static_cast<Slot>(position), nb::none());
  }
}

bool PythonListener::on(const tools::Event& event, tools::Token& token) {
  const Slot slot = event.slot();
  const Inside inside(this);
  // A tool never hears what its own callbacks do, which would have no end.
  if (inside.is_again() || !hears(slot) || Py_IsInitialized() == 0) return false;

  const PyGILState_STATE gil = PyGILState_Ensure();
  bool succeeded = false;
  if (const nb::object function = nb::borrow(callbacks_[position_of(slot)]); function.is_valid()) {
    std::optional<nb::error_scope> pending;  // a View may die while an exception is on its way
    if (PyErr_Occurred() != nullptr) pending.emplace();
    succeeded =
        status_of([&] { call_with_event(function, event, token); }, PyExc_TypeError) == VB_OK;
    if (!succeeded) report(slot, function);
    if (slot == Slot::finalize) detail::flush_python_output();
  }
  PyGILState_Release(gil);
  return succeeded;
}

void PythonListener::report(Slot slot, nb::handle function) {
  if (PyErr_ExceptionMatches(PyExc_KeyboardInterrupt) != 0) {
    PyErr_Clear();
    PyErr_SetInterrupt();  // Ctrl-C was meant for the program
  } else if (tools::has(reported_, slot)) {
    PyErr_Clear();
  } else {
    reported_ |= tools::set_of(slot);
    PyErr_WriteUnraisable(function.ptr());
  }
}

}  // namespace viewbridge::python
