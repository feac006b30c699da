#include "python/function/histories.hpp"

#include <unordered_map>
#include <utility>

namespace viewbridge::python {
namespace {

using call::History;

struct Remembered {
  History history;
  nb::object watcher;  // a weak reference, whose callback forgets this
};

/// Never destroyed, since Python may end first.
std::unordered_map<PyObject*, Remembered>& remembered() {
  static auto& all = *new std::unordered_map<PyObject*, Remembered>;
  return all;
}

PyObject* latest_key = nullptr;
History* latest_history = nullptr;

[[gnu::noinline]] History& look_up_history(PyObject* key) {
  if (remembered().count(key) == 0) {
    const nb::object forget = nb::cpp_function([key](nb::handle /*reference*/) {
      latest_key = nullptr;
      remembered().erase(key);
    });
    nb::object watcher = checked(PyWeakref_NewRef(key, forget.ptr()));
    remembered()[key].watcher = std::move(watcher);
  }
  latest_key = key;
  return *(latest_history = &remembered()[key].history);
}

}  // namespace

History& history_of(PyObject* callable) {
  PyObject* key = PyMethod_Check(callable) ? PyMethod_GET_FUNCTION(callable) : callable;
  if (key == latest_key) return *latest_history;
  // Those that allow no weak reference share their class's.
  const bool is_watchable = Py_TYPE(key)->tp_weaklistoffset != 0;
  return look_up_history(is_watchable ? key : reinterpret_cast<PyObject*>(Py_TYPE(key)));
}

}  // namespace viewbridge::python
