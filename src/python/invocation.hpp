// One call of a Python function: its arguments, and the ordering around it.
#pragma once

#include <viewbridge/abi.h>

#include <cstddef>
#include <string>

#include "core/ordering.hpp"
#include "core/small_vector.hpp"
#include "python/frameworks/framework.hpp"
#include "python/loan.hpp"

namespace viewbridge::python {

/// What `viewbridge.takes` asked for.
struct Convention {
  Library library;
  bool grad;
};

class Invocation {
 public:
  /// With no `convention`, arrays arrive as Views.
  Invocation(const Convention* convention, const vb_runtime* runtime, const vb_instance* instance);
  ~Invocation();
  Invocation(const Invocation&) = delete;
  Invocation& operator=(const Invocation&) = delete;

  void add_object(PyObject* object);
  void add_array(const vb_array& array);

  /// The last arguments go by the names in `keywords`, if there are any.
  nb::object call(PyObject* function, PyObject* keywords = nullptr);

 private:
  static constexpr std::size_t usual_count = 16;

  PyObject* call_in_grad_mode(PyObject* function, PyObject* keywords);

  const Convention* convention_;
  Framework* framework_ = nullptr;
  core::CallOrder order_;
  core::SmallVector<PyObject*, usual_count> stack_;
  core::SmallVector<PyObject*, usual_count> views_;
  core::SmallVector<Loan*, usual_count> loans_;
};

/// `function, argument 2 ("humidity")`, for messages. `index` counts from 0.
std::string name_argument(const std::string& function, std::size_t index, const vb_array* array);

}  // namespace viewbridge::python
