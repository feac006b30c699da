// One call of a Python function: its arguments, and the ordering around it.
#pragma once

#include <viewbridge/abi.h>

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "core/cast.hpp"
#include "core/ordering.hpp"
#include "core/small_vector.hpp"
#include "python/call_check.hpp"
#include "python/convention.hpp"
#include "python/loan.hpp"
#include "python/passed_array.hpp"
#include "python/position.hpp"

namespace viewbridge::python {

/// The objects that its functions return live until the call has been made.
class Invocation {
 public:
  /// With no `convention`, arrays arrive as Views.
  Invocation(const Convention* convention, const vb_runtime* runtime, const vb_instance* instance);
  ~Invocation() { release(); }
  Invocation(const Invocation&) = delete;
  Invocation& operator=(const Invocation&) = delete;

  /// What the function gets for an array.
  PyObject* convert(const vb_array& given, bool is_out) {
    const vb_array& array = records_ == nullptr ? given : record(given, is_out);
    if (convention_ == nullptr) return wrap_as_view(array);
    if (framework_ == nullptr || convention_->library == Library::xp) {
      framework_ = &framework_for(convention_->library, array);
    }
    Loan* loan = lend(*framework_, array, loans_.size());
    loans_.push_back(loan);
    order_.add(array, loan->side);
    return loan->wrapper.ptr();
  }
  /// The same for any object.
  PyObject* convert(PyObject* object);
  PyObject* hold(nb::object object);
  /// An empty list or dict, for a host's container.
  PyObject* new_container(bool is_dict);
  void push(PyObject* argument) { stack_.push_back(argument); }

  /// The last arguments go by the names in `keywords`, if there are any.
  nb::object call(PyObject* function, PyObject* keywords = nullptr);

  /// Whether the call stages or checks. If so, these three have to be told.
  bool keeps_records() const { return records_ != nullptr; }
  /// That the last array is an entry of a list or dict.
  void note_entry(PyObject* container, PyObject* entry);
  /// Whether the result for `out` is the very array that the function was given for it.
  bool note_returned(const vb_array* out, const vb_array& returned);
  /// Once the results are written and dropped, but for a `result` that the caller gets.
  /// `function` got `shift` arguments before the caller's own.
  void finish(const std::string& name, PyObject* function, std::size_t shift, nb::handle result);

  /// Of the argument that is being converted.
  Position position;

 private:
  static constexpr std::size_t usual_count = 16;

  struct Records {
    std::vector<PassedArray> arrays;
    std::unique_ptr<CallCheck> check;
    core::CastBatch casts;
  };

  void start_records();
  const vb_array& record(const vb_array& array, bool is_out);
  PyObject* wrap_as_view(const vb_array& array);
  PyObject* convert_entries(nb::handle container);
  PyObject* call_as_is(PyObject* function, PyObject* keywords);
  PyObject* call_in_grad_mode(PyObject* function, PyObject* keywords);
  PyObject* call_jax(PyObject* function, PyObject* keywords);
  void drop_held();
  void release();

  const Convention* convention_;
  Framework* framework_ = nullptr;
  core::CallOrder order_;
  std::unique_ptr<Records> records_;
  core::SmallVector<PyObject*, usual_count> stack_;
  core::SmallVector<PyObject*, usual_count> held_;
  core::SmallVector<PyObject*, 4> containers_;
  core::SmallVector<Loan*, usual_count> loans_;
};

}  // namespace viewbridge::python
