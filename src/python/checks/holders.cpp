#include "python/checks/holders.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

#include "core/array.hpp"
#include "core/blocking.hpp"
#include "core/errors.hpp"
#include "python/import_array.hpp"

namespace viewbridge::python {
namespace {

bool is_within(nb::handle result, const vb_array& array, int depth) {
  constexpr int deepest = 8;  // a container may hold itself
  const bool is_dict = PyDict_Check(result.ptr());
  if (is_dict || PyTuple_Check(result.ptr()) || PyList_Check(result.ptr())) {
    const nb::tuple items(is_dict ? result.attr("values")() : nb::borrow(result));
    PyObject** first = PySequence_Fast_ITEMS(items.ptr());
    return depth < deepest &&
           std::any_of(
               first, first + items.size(),
               [&](nb::handle item) { return is_within(item, array, depth + 1); });
  }
  try {
    return is_array(result) && core::may_overlap(import_array(result).array, array);
  } catch (const core::Refusal&) {
    return false;
  }
}

}  // namespace

bool stays_held(nb::handle object) {
  // JAX and dpnp let go from threads of their own. All the pauses together take half a second.
  constexpr int attempts = 14;
  for (int attempt = 0; attempt < attempts && Py_REFCNT(object.ptr()) > 1; ++attempt) {
    core::run_unlocked(
        [&] { std::this_thread::sleep_for(std::chrono::microseconds(30L << attempt)); });
    // The oldest generation takes a tenth of a second, with PyTorch loaded.
    const int generation = attempt == attempts / 2 ? 2 : std::min(attempt, 1);
    if (Py_REFCNT(object.ptr()) > 1) nb::module_::import_("gc").attr("collect")(generation);
  }
  return Py_REFCNT(object.ptr()) > 1;
}

bool is_part_of(nb::handle result, const vb_array& array) {
  return result.is_valid() && is_within(result, array, 0);
}

}  // namespace viewbridge::python
