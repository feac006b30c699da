// One call of a Python function: its arguments, and the ordering around it.
#pragma once

#include <viewbridge/abi.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/copy_plan.hpp"
#include "core/ordering.hpp"
#include "core/small_vector.hpp"
#include "python/call_records.hpp"
#include "python/callbacks.hpp"
#include "python/checks/history.hpp"
#include "python/checks/mistakes.hpp"
#include "python/checks/sketch.hpp"
#include "python/convention.hpp"
#include "python/loan.hpp"
#include "python/position.hpp"
#include "python/view.hpp"

namespace viewbridge::python {

class Invocation;

/// A host, or Python.
class Caller {
 public:
  /// Converts and pushes each argument. Gives the names of the last ones, or nothing.
  virtual nb::object pass_arguments(Invocation& invocation) const = 0;
  virtual std::string function_name() const = 0;

  const vb_runtime* runtime = nullptr;
  const vb_instance* instance = nullptr;
  bool keeps_result = true;  // as a Python object

 protected:
  ~Caller() = default;
};

struct Callee {
  PyObject* function;
  const Convention* convention;  // with none, arrays arrive as Views
  History* history;
  PyObject* self;  // null, or goes before the caller's arguments
};

/// The lists and dicts of Views that hosts have passed to the calls now running. A `takes` further
/// in, such as that of `__init__` or `forward`, converts these and leaves Python's own alone.
PyObject* hosts_containers();
bool is_hosts_container(PyObject* object);

/// The objects that its functions return live until the call has been made.
class Invocation {
 public:
  Invocation(const Caller& caller, const Callee& callee, Sketch* sketch = nullptr)
      : caller_(caller),
        callee_(callee),
        convention_(callee.convention),
        sketch_(sketch),
        order_(caller.runtime, caller.instance) {
    stack_.push_back(nullptr);  // room for a bound method to put `self`
  }
  ~Invocation() { release(); }
  Invocation(const Invocation&) = delete;
  Invocation& operator=(const Invocation&) = delete;

  /// Makes the call. `use_result` may copy the result to the out arguments, and drop it.
  template <class UseResult>
  nb::object run(const UseResult& use_result) {
    try {
      nb::object result = call();
      use_result(result);
      finish(result);
      return result;
    } catch (const Mistake& mistake) {
      refuse(mistake);
    }
  }

  /// What the function gets for an array.
  PyObject* convert(const vb_array& given, bool is_out) {
    if (is_plain_ && !is_borrowed(given)) return wrap(given, &given, is_out);
    return convert_with_care(given, is_out);
  }
  /// The same for any object.
  PyObject* convert(PyObject* object);
  /// An empty list or dict, for a host's container.
  PyObject* new_container(bool is_dict);
  void push(PyObject* argument) { stack_.push_back(argument); }

  /// How to copy `returned` to the argument `out`. Nothing if it is the very array that the
  /// function was given for that.
  std::optional<core::CastOptions> note_returned(const vb_array* out, const vb_array& returned);
  bool may_cast_results() const {
    return convention_ != nullptr && convention_->precision != nullptr;
  }
  /// Whether JAX may have made the result.
  bool suspects_jax() const { return is_audited_ || takes(Library::jax); }

  /// Of the argument that is being converted.
  Position position;

 private:
  static constexpr std::size_t usual_count = 16;

  /// Stands in for the owner of an unmanaged View, so that its holders can be counted.
  struct Token {
    std::size_t number;
    vb_array array;
    nb::object owner;
  };

  bool takes(Library library) const {
    return convention_ != nullptr && convention_->library == library;
  }

  PassedArray* record_of(std::size_t number) const {
    return records_ != nullptr ? records_->find(number) : nullptr;
  }

  PyObject* wrap(const vb_array& array, const vb_array* identity, bool is_out) {
    const std::size_t number = array_count_++;
    if (convention_ == nullptr) return wrap_as_view(array);
    if (framework_ == nullptr || convention_->library == Library::xp) {
      framework_ = &framework_for(convention_->library, array);
    }
    Loan* loan = lend(*framework_, array, number);
    loans_.push_back(loan);
    order_.add(array, loan->side);
    if (convention_->library == Library::torch) watch_tensor(*loan, identity, is_out);
    return loan->wrapper.ptr();
  }

  nb::object pass_arguments();
  void draw(Sketch& sketch) const;
  void survey();
  void start_records();
  PyObject* convert_with_care(const vb_array& given, bool is_out);
  PyObject* wrap_as_view(const vb_array& array);
  PyObject* convert_entries(nb::handle container);
  PyObject* hold(nb::object object);

  nb::object call();
  PyObject* call_as_is(PyObject* keywords);
  PyObject* call_in_grad_mode(PyObject* keywords);
  PyObject* call_jax(PyObject* keywords);
  void drop_held();
  void release();

  // These are in invocation_end.cpp.
  void finish(nb::object& result);
  void watch_tensor(Loan& loan, const vb_array* identity, bool is_out);
  void review_tensor(Loan& loan, std::size_t number);
  void end_graphs(Loan& loan, std::size_t number);
  void require_jax_let_go(nb::handle result) const;
  void require_unmanaged_let_go(nb::handle result) const;
  [[noreturn]] void refuse(const Mistake& mistake);

  const Caller& caller_;
  const Callee& callee_;
  const Convention* convention_;
  Sketch* sketch_;
  Framework* framework_ = nullptr;
  core::CallOrder order_;
  bool is_plain_ = false;  // whether no array needs a record
  bool is_audited_ = false;
  bool is_first_ = false;
  std::size_t array_count_ = 0;
  std::uint64_t callbacks_before_ = callback_count;
  std::shared_ptr<CallRecords> records_;
  std::vector<Token> tokens_;
  std::vector<const vb_array*> returned_;  // the out arguments that have a result, for PyTorch
  core::SmallVector<PyObject*, usual_count> stack_;
  core::SmallVector<PyObject*, usual_count> held_;
  core::SmallVector<PyObject*, 4> containers_;
  core::SmallVector<Loan*, usual_count> loans_;
};

}  // namespace viewbridge::python
