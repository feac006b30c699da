// How an invocation turns the ABI's arguments into Python's.
#include <algorithm>
#include <cstddef>

#include "array/array.hpp"
#include "array/errors.hpp"
#include "python/frameworks/jax.hpp"
#include "python/function/abi_values.hpp"
#include "python/function/invocation.hpp"
#include "python/function/python_arguments.hpp"
#include "python/sycl/sycl_queues.hpp"

namespace viewbridge::python {
namespace {

/// The flat list has the words for it, and is made only then.
[[noreturn, gnu::noinline]] void refuse_malformed() { throw core::Refusal("it is malformed."); }

const vb_named& named_in(const vb_argument& argument) {
  if (argument.kind != VB_NAMED_ARGUMENT || argument.value == nullptr) refuse_malformed();
  return *static_cast<const vb_named*>(argument.value);
}

}  // namespace

call::Arguments Invocation::flat_arguments() const {
  const auto view_in = [](PyObject* object) {
    return is_view(object) ? &array_of(object) : nullptr;
  };
  return call::Arguments(call_, convention_ != nullptr ? +view_in : nullptr);
}

nb::object Invocation::pass_arguments() {
  if (callee_.self != nullptr) stack_.push_back(callee_.self);
  try {
    std::size_t index = 0;
    for (; index < call_.argument_count && call_.arguments[index].kind != VB_NAMED_ARGUMENT;
         ++index) {
      stack_.push_back(convert(call_.arguments[index]));
    }
    return index < call_.argument_count ? pass_named(index) : nb::object();
  } catch (const call::Mistake&) {
    throw;
  } catch (const std::runtime_error&) {
    const call::Arguments arguments = flat_arguments();
    const auto name = [&] {
      const bool is_array = array_count_ < arguments.array_count();
      return call_.name + (is_array ? ", " + arguments.mention(arguments.array(array_count_)) : "");
    };
    core::in_operation(name, [] { throw; });
    throw;
  }
}

[[gnu::noinline]] nb::object Invocation::pass_named(std::size_t first) {
  const auto count = static_cast<Py_ssize_t>(call_.argument_count - first);
  nb::object keywords = checked(PyTuple_New(count));
  PyObject** names = PySequence_Fast_ITEMS(keywords.ptr());
  for (Py_ssize_t place = 0; place < count; ++place) {
    const vb_named& named = named_in(call_.arguments[first + place]);
    names[place] = name_of(named).release().ptr();
    if (std::count(names, names + place, names[place]) != 0) refuse_malformed();
    stack_.push_back(convert(named.value));
  }
  return keywords;
}

[[gnu::always_inline]] inline PyObject* Invocation::convert(const vb_argument& argument) {
  const bool is_out = argument.kind == VB_OUT_ARGUMENT;
  if ((argument.kind != VB_ARRAY_ARGUMENT && !is_out) || argument.value == nullptr)
    return convert_other(argument);
  auto& array = *static_cast<vb_array*>(argument.value);
  call::admit(array);
  if (is_out && array.readonly != 0) refuse_malformed();
  return convert(array, is_out);
}

[[gnu::noinline]] PyObject* Invocation::convert_other(const vb_argument& argument) {
  if (argument.value == nullptr && argument.kind != VB_NONE_ARGUMENT) refuse_malformed();
  switch (argument.kind) {
    case VB_OBJECT_ARGUMENT: {
      auto* const object = static_cast<PyObject*>(argument.value);
      return convention_ != nullptr && is_view(object) ? convert(array_of(object), false) : object;
    }
    case VB_LIST_ARGUMENT:
    case VB_DICT_ARGUMENT:
      return convert_group(*static_cast<const vb_group*>(argument.value),
                           argument.kind == VB_DICT_ARGUMENT);
    case VB_CALLBACK_ARGUMENT:
      return hold(wrap_callback(*static_cast<vb_model*>(argument.value)));
    default:
      return hold(to_object(argument));
  }
}

PyObject* Invocation::convert_group(const vb_group& group, bool is_dict) {
  PyObject* const container = hold(checked(is_dict ? PyDict_New() : PyList_New(0)));
  if (sketch_ != nullptr) {
    sketch_->containers.append(nb::handle(container));
  } else if (convention_ == nullptr) {
    if (PyList_Append(hosts_containers(), container) != 0) throw nb::python_error();
    containers_.push_back(container);
  }
  for (const vb_argument* item = group.items; item != group.items + group.count; ++item) {
    const int status = is_dict ? PyDict_SetItem(container, name_of(named_in(*item)).ptr(),
                                                convert(named_in(*item).value))
                               : PyList_Append(container, convert(*item));
    if (status != 0) throw nb::python_error();
  }
  if (is_dict && PyDict_GET_SIZE(container) != group.count) refuse_malformed();
  return container;
}

[[gnu::always_inline]] inline PyObject* Invocation::convert(const vb_array& given, bool is_out) {
  return is_plain_ && !core::is_borrowed(given) ? wrap(given, &given, is_out)
                                                : convert_with_care(given, is_out);
}

[[gnu::always_inline]] inline PyObject* Invocation::wrap(const vb_array& array,
                                                         const vb_array* identity, bool is_out) {
  if (convention_ == nullptr) return wrap_as_view(array);
  if (framework_ == nullptr || convention_->library == Library::xp) {
    framework_ = &framework_for(convention_->library, array);
  }
  Loan* loan = lend(*framework_, array, array_count_);
  ++array_count_;
  loans_.push_back(loan);
  order_.add(array, loan->side);
  if (convention_->library == Library::torch) watch_tensor(*loan, identity, is_out);
  return loan->wrapper.ptr();
}

[[gnu::noinline]] PyObject* Invocation::wrap_as_view(const vb_array& array) {
  ++array_count_;
  // The host waits only if the function goes on to ask for a host array.
  if (core::device_can_read(array.space)) order_.add(array, core::Side::device);
  return hold(make_view(array, Role::shared));
}

[[gnu::noinline]] PyObject* Invocation::convert_with_care(const vb_array& given, bool is_out) {
  if (sketch_ != nullptr) return hold(sketch_->add(given, is_out));
  const vb_array* array = is_plain_ ? &given : record(given, is_out);
  const bool is_staged = array->data != given.data;
  if (is_staged && given.owner != nullptr && core::vendor_of(given.space) == core::Vendor::sycl) {
    array = &array_of(hold(sycl::with_queue_of(given, make_view(*array, Role::lent))));
  }
  if (core::is_borrowed(*array) && core::element_count(*array) != 0) {
    Token& token = care().tokens.emplace_back(Token{array_count_, *array, nb::list()});
    token.array.owner = token.owner.ptr();
    array = &token.array;
  }
  return wrap(*array, &given, is_out);
}

const vb_array* Invocation::record(const vb_array& given, bool is_out) {
  const call::Usage usage = callee_.history->usage_of(array_count_, is_out);
  const bool is_immutable = takes(Library::jax);
  bool needs_copy = false;
  vb_dtype dtype = given.dtype;
  if (convention_ != nullptr) {
    needs_copy = needs_own_copy(*convention_, usage, given, keeps_result_) ||
                 (is_immutable && !jax_can_share(given));
    if (array_count_ == 0 && convention_->is_by_argument()) care().arguments = flat_arguments();
    const std::size_t shift = callee_.self != nullptr ? 1 : 0;
    dtype =
        with_precision(dtype, precision_for(*convention_, care().arguments, array_count_, shift));
  }
  if (needs_copy && records() == nullptr) start_records();
  if (records() == nullptr) return &given;
  const bool is_writable = given.readonly == 0 && !is_immutable;
  return &records()
              ->add({&given, array_count_, given, given, usage, is_writable, core::Holder(given)},
                    dtype, needs_copy)
              .seen;
}

}  // namespace viewbridge::python
