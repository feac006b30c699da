#include "python/function_call.hpp"

#include <algorithm>
#include <cstddef>
#include <string>

#include "core/array.hpp"
#include "core/device_scope.hpp"
#include "core/errors.hpp"
#include "python/checks/dropped_result.hpp"
#include "python/invocation.hpp"
#include "python/outputs.hpp"
#include "python/takes.hpp"
#include "python/tools/instrumentation.hpp"
#include "python/view.hpp"

namespace viewbridge::python {
namespace {

/// Turns the ABI's arguments into an invocation's.
class ArgumentReader {
 public:
  explicit ArgumentReader(Invocation& invocation) : invocation_(invocation) {}

  /// Gives the names of the last arguments, or nothing.
  nb::object read(const vb_call& call) {
    const auto name = [&] {
      return call.name + (", " + name_argument(invocation_.position, array_));
    };
    return core::in_operation(name, [&] {
      const std::size_t unnamed = read_unnamed(call);
      return unnamed < call.argument_count ? read_named(call, unnamed) : nb::object();
    });
  }

 private:
  [[gnu::flatten]] std::size_t read_unnamed(const vb_call& call) {
    std::size_t index = 0;
    for (; index < call.argument_count && call.arguments[index].kind != VB_NAMED_ARGUMENT;
         ++index) {
      invocation_.position.index = index;
      invocation_.push(convert(call.arguments[index]));
    }
    return index;
  }

  [[gnu::noinline]] nb::object read_named(const vb_call& call, std::size_t first) {
    const auto count = static_cast<Py_ssize_t>(call.argument_count - first);
    nb::object keywords = checked(PyTuple_New(count));
    PyObject** names = PySequence_Fast_ITEMS(keywords.ptr());
    Position& position = invocation_.position;
    for (Py_ssize_t place = 0; place < count; ++place) {
      position.index = first + place;
      position.keyword.reset();
      const vb_named& named = require_named(call.arguments[position.index]);
      position.keyword = name_of(named);
      if (std::count(names, names + place, position.keyword.ptr()) != 0) {
        throw core::Refusal("it is given twice.");
      }
      names[place] = position.keyword.inc_ref().ptr();
      invocation_.push(convert(named.value));
    }
    return keywords;
  }

  PyObject* convert(const vb_argument& argument) {
    if (argument.kind != VB_ARRAY_ARGUMENT && argument.kind != VB_OUT_ARGUMENT) {
      return convert_other(argument);
    }
    array_ = static_cast<vb_array*>(argument.value);
    admit(*array_);
    const bool is_out = argument.kind == VB_OUT_ARGUMENT;
    if (is_out && array_->readonly != 0) refuse_read_only();
    return invocation_.convert(*array_, is_out);
  }

  [[noreturn, gnu::noinline]] static void refuse_read_only() {
    throw core::Refusal("an out argument cannot be read-only. Pass one that is writable.");
  }

  [[gnu::noinline]] PyObject* convert_other(const vb_argument& argument) {
    array_ = nullptr;
    if (argument.value == nullptr) throw core::Refusal("expected a value, got a null pointer.");
    switch (argument.kind) {
      case VB_OBJECT_ARGUMENT:
        return invocation_.convert(static_cast<PyObject*>(argument.value));
      case VB_LIST_ARGUMENT:
      case VB_DICT_ARGUMENT:
        return convert_group(*static_cast<const vb_group*>(argument.value),
                             argument.kind == VB_DICT_ARGUMENT);
      default:
        throw core::Refusal("expected an object, an array, a list or a dict, got the kind " +
                            std::to_string(argument.kind) + ".");
    }
  }

  PyObject* convert_group(const vb_group& group, bool is_dict) {
    PyObject* container = invocation_.new_container(is_dict);
    invocation_.position.enter();
    for (std::size_t index = 0; index < group.count; ++index) {
      const vb_named* named = is_dict ? &require_named(group.items[index]) : nullptr;
      const vb_argument& item = is_dict ? named->value : group.items[index];
      const nb::object key = invocation_.position.entry =
          is_dict ? name_of(*named) : nb::int_(index);
      PyObject* entry = convert(item);
      if ((is_dict ? PyDict_SetItem(container, key.ptr(), entry)
                   : PyList_Append(container, entry)) != 0)
        throw nb::python_error();
    }
    if (is_dict && PyDict_GET_SIZE(container) != group.count) {
      throw core::Refusal("expected distinct keys, got one twice.");
    }
    invocation_.position.leave();
    return container;
  }

  const vb_named& require_named(const vb_argument& argument) {
    array_ = nullptr;
    if (argument.kind != VB_NAMED_ARGUMENT) {
      throw core::Refusal(
          "expected a name, as for each entry of a dict and each argument after a "
          "named one.");
    }
    return *static_cast<const vb_named*>(argument.value);
  }

  Invocation& invocation_;
  vb_array* array_ = nullptr;  // the one that is being converted
};

class Host final : public Caller {
 public:
  explicit Host(const vb_call& call) : call_(call) {
    runtime = call.runtime;
    instance = call.instance;
    keeps_result = call.size > offsetof(vb_call, keeps_result) && call.keeps_result != 0;
  }

  nb::object pass_arguments(Invocation& invocation) const override {
    return ArgumentReader(invocation).read(call_);
  }
  std::string function_name() const override { return call_.name; }

 private:
  const vb_call& call_;
};

/// Seeing through `takes` lets Views go straight to the framework, and orders the call once.
Callee callee_of(PyObject* callable) {
  const Takes* takes = takes_behind(callable);
  if (takes == nullptr) return {callable, nullptr, &history_of(callable), nullptr};
  return takes->callee(PyMethod_Check(callable) ? PyMethod_GET_SELF(callable) : nullptr);
}

[[noreturn, gnu::noinline]] void refuse_unallocated(const vb_array& array) {
  throw core::Refusal("the View has shape " + core::tuple_text(array.extents, array.rank) +
                      " but no memory. Allocate it first.");
}

}  // namespace

void admit(vb_array& array) {
  if (array.data == nullptr && core::element_count(array) != 0) refuse_unallocated(array);
  if (array.space == VB_HOST_SPACE) {
    array.device = 0;
  } else {
    core::resolve_device(array);
  }
}

bool needs_host_arrays(PyObject* callable) {
  const Takes* takes = takes_behind(callable);
  return takes != nullptr && takes->convention.library == Library::numpy;
}

nb::object call_function(const vb_call& call, ResultUse use) {
  const RegionEvent region(call.name);
  const core::DeviceScope device(call);
  const Host host(call);
  const Callee callee = callee_of(call.callable);
  Invocation invocation(host, callee);
  return invocation.run([&](nb::object& result) {
    if (!result.is_none()) {
      const bool is_for_later = host.keeps_result && !invocation.may_cast_results();
      if (!is_for_later) core::in_operation(call.name, [&] { require_body_ran(result); });
      if (use != ResultUse::returned) fill_outputs(call, invocation, result);
    }
    if (use == ResultUse::dropped) result.reset();  // or a returned argument would count as kept
  });
}

}  // namespace viewbridge::python
