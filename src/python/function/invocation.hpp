// One call of a Python function: its arguments, and the ordering around it.
#pragma once

#include <viewbridge/abi.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "array/copy_plan.hpp"
#include "array/small_vector.hpp"
#include "call/arguments.hpp"
#include "call/call_records.hpp"
#include "call/checks/history.hpp"
#include "call/checks/mistakes.hpp"
#include "call/graphs/graph_cache.hpp"
#include "device/order/ordering.hpp"
#include "python/frameworks/current_streams.hpp"
#include "python/function/callbacks.hpp"
#include "python/function/convention.hpp"
#include "python/function/loan.hpp"
#include "python/function/sketch.hpp"
#include "python/view/view.hpp"

namespace viewbridge::python {

struct Callee {
  PyObject* function;
  const Convention* convention;  // with none, arrays arrive as Views
  call::History* history;
  PyObject* self;                      // null, or goes before the caller's arguments
  call::GraphCache* graphs = nullptr;  // with graph=True
};

class Invocation {
 public:
  /// `keeps_result` is whether the caller gets it as a Python object.
  Invocation(const vb_call& call, const Callee& callee, bool keeps_result, Sketch* sketch = nullptr)
      : call_(call),
        callee_(callee),
        convention_(callee.convention),
        sketch_(sketch),
        order_(call.runtime, call.instance),
        keeps_result_(keeps_result) {
    stack_.push_back(nullptr);  // room for a bound method to put `self`
  }
  ~Invocation() { release(); }
  Invocation(const Invocation&) = delete;
  Invocation& operator=(const Invocation&) = delete;

  /// Makes the call. `use_result` may copy the result to the out arguments, and drop it.
  template <class UseResult>
  nb::object run(const UseResult& use_result) {
    try {
      nb::object result = invoke();
      use_result(result);
      if (care_ != nullptr || takes(Library::torch)) finish(result);
      return result;
    } catch (const call::Mistake& mistake) {
      refuse(mistake);
    }
  }

  /// How to copy `returned` to the argument `out`. Nothing if it is the very array that the
  /// function was given for that.
  std::optional<core::CastOptions> note_returned(const vb_array* out, const vb_array& returned);
  bool may_cast_results() const {
    return convention_ != nullptr && convention_->precision != nullptr;
  }
  /// Whether JAX may have made the result.
  bool suspects_jax() const { return is_audited_ || takes(Library::jax); }
  call::Arguments flat_arguments() const;

 private:
  static constexpr std::size_t usual_count = 16;

  /// Stands in for the owner of an unmanaged View, so that its holders can be counted.
  struct Token {
    std::size_t number;
    vb_array array;
    nb::object owner;
  };

  /// What a plain call does without.
  struct Care {
    std::shared_ptr<call::CallRecords> records;
    std::vector<Token> tokens;
    std::vector<const vb_array*> returned;  // the out arguments that have a result, for PyTorch
    call::Arguments arguments;              // for a dtype that goes by argument
  };

  bool takes(Library library) const {
    return convention_ != nullptr && convention_->library == library;
  }
  Care& care() { return *(care_ != nullptr ? care_ : care_ = std::make_unique<Care>()); }
  call::CallRecords* records() const { return care_ != nullptr ? care_->records.get() : nullptr; }
  call::PassedArray* record_of(std::size_t number) const {
    return records() != nullptr ? records()->find(number) : nullptr;
  }
  /// It lives until the call has been made.
  PyObject* hold(nb::object object) {
    held_.push_back(object.ptr());
    return object.release().ptr();
  }

  // invocation_arguments.cpp. The first gives the names of the last arguments, or nothing.
  nb::object pass_arguments();
  nb::object pass_named(std::size_t first);
  PyObject* convert(const vb_argument& argument);
  PyObject* convert_other(const vb_argument& argument);
  PyObject* convert_group(const vb_group& group, bool is_dict);
  PyObject* convert(const vb_array& given, bool is_out);
  PyObject* convert_with_care(const vb_array& given, bool is_out);
  const vb_array* record(const vb_array& given, bool is_out);
  PyObject* wrap(const vb_array& array, const vb_array* identity, bool is_out);
  PyObject* wrap_as_view(const vb_array& array);

  // invocation.cpp
  void draw(Sketch& sketch) const;
  void survey();
  void start_records();
  nb::object invoke();
  void enter_stream(core::Stream& stream, bool is_captured);
  void leave_stream(core::Stream& stream, bool is_captured);
  PyObject* call_as_is(PyObject* keywords);
  PyObject* call_in_grad_mode(PyObject* keywords);
  PyObject* call_jax(PyObject* keywords);
  void drop_held();
  void release();

  // invocation_end.cpp
  void finish(nb::object& result);
  void watch_tensor(Loan& loan, const vb_array* identity, bool is_out);
  void review_tensor(Loan& loan, std::size_t number);
  void end_graphs(Loan& loan, std::size_t number);
  void require_jax_let_go(nb::handle result) const;
  void require_unmanaged_let_go(nb::handle result) const;
  [[noreturn]] void refuse(const call::Mistake& mistake);

  const vb_call& call_;
  const Callee& callee_;
  const Convention* convention_;
  Sketch* sketch_;
  Framework* framework_ = nullptr;
  core::CallOrder order_;
  bool keeps_result_;
  bool is_plain_ = false;  // whether no array needs a record
  bool is_audited_ = false;
  bool is_first_ = false;
  std::size_t array_count_ = 0;
  std::uint64_t callbacks_before_ = callback_count;
  std::unique_ptr<Care> care_;
  std::optional<CurrentStreams> current_streams_;  // they last while the result is read
  core::SmallVector<PyObject*, usual_count> stack_;
  core::SmallVector<PyObject*, usual_count> held_;
  core::SmallVector<PyObject*, 4> containers_;
  core::SmallVector<Loan*, usual_count> loans_;
};

}  // namespace viewbridge::python
