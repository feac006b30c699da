#include "python/recording/replay.hpp"

#include <cstdint>
#include <deque>
#include <string>
#include <utility>
#include <vector>

#include "core/array.hpp"
#include "core/copy.hpp"
#include "core/errors.hpp"
#include "python/arguments.hpp"
#include "python/import_array.hpp"
#include "python/new_view.hpp"
#include "python/recording/comparison.hpp"
#include "python/recording/recorder.hpp"
#include "python/view.hpp"

namespace viewbridge::python {
namespace {

/// A View of `values` with the given strides, which count elements. Its gaps hold zeros.
nb::object rebuild(nb::handle values, const nb::tuple& strides, nb::handle space, nb::handle layout,
                   const nb::str& label) {
  const Imported source = import_array(values);
  const vb_array& dense = source.array;
  core::Axes steps{};
  for (int axis = 0; axis < dense.rank; ++axis) {
    const std::int64_t stride = read_integer(strides[axis], "a stride");
    if (__builtin_mul_overflow(stride, dense.dtype.itemsize, &steps[axis])) {
      throw core::Refusal("expected strides that fit in memory, got " + text_of(strides) + ".");
    }
  }
  vb_array pattern =
      core::describe_foreign(dense.data, dense.dtype, dense.rank, dense.extents, steps.data());
  for (const std::int32_t code : {VB_LAYOUT_RIGHT, VB_LAYOUT_LEFT, VB_LAYOUT_STRIDE}) {
    if (text_of(layout) == core::layout_names.at(code)) pattern.layout = code;
  }
  nb::object view =
      new_view(pattern, core::choose_place(read_space(space)), label, core::Contents::zeros);
  core::copy(array_of(view), dense);
  return view;
}

/// The ABI's form of Python values. They have to outlive it.
class Arguments {
 public:
  /// `intents` has "in" or "out" under the `id` of such a View.
  explicit Arguments(nb::dict intents) : intents_(std::move(intents)) {}

  const vb_group& group(nb::handle unnamed, nb::handle named) {
    std::vector<vb_argument>& items = items_.emplace_back();
    for (const nb::handle value : unnamed) items.push_back(describe(value));
    for (const auto [key, value] : nb::borrow<nb::dict>(named)) {
      const nb::bytes& name = texts_.emplace_back(key.attr("encode")("utf-8", "surrogateescape"));
      const vb_named entry{sizeof(vb_named), static_cast<std::uint32_t>(name.size()), name.c_str(),
                           describe(value)};
      items.push_back({VB_NAMED_ARGUMENT, &names_.emplace_back(entry)});
    }
    return groups_.emplace_back(
        vb_group{sizeof(vb_group), static_cast<std::uint32_t>(items.size()), items.data()});
  }

 private:
  vb_argument describe(nb::handle value) {
    if (PyList_CheckExact(value.ptr())) {
      return {VB_LIST_ARGUMENT, const_cast<vb_group*>(&group(value, nb::dict()))};
    }
    if (PyDict_CheckExact(value.ptr())) {
      return {VB_DICT_ARGUMENT, const_cast<vb_group*>(&group(nb::list(), value))};
    }
    if (!is_view(value)) return {VB_OBJECT_ARGUMENT, value.ptr()};
    const std::string intent =
        text_of(intents_.attr("get")(reinterpret_cast<std::uintptr_t>(value.ptr())));
    vb_array& array = arrays_.emplace_back(array_of(value));
    if (intent == "in") array.readonly = 1;
    return {intent == "out" ? VB_OUT_ARGUMENT : VB_ARRAY_ARGUMENT, &array};
  }

  nb::dict intents_;
  // A deque never moves its entries.
  std::deque<vb_array> arrays_;
  std::deque<nb::bytes> texts_;
  std::deque<vb_named> names_;
  std::deque<std::vector<vb_argument>> items_;
  std::deque<vb_group> groups_;
};

nb::object call_as_host(const char* name, nb::handle function, const nb::list& unnamed,
                        const nb::dict& named, const nb::dict& intents, bool wants_result) {
  Arguments arguments(intents);
  const vb_group& all = arguments.group(unnamed, named);
  const nb::object result =
      call_and_record({sizeof(vb_call), all.count, all.items, name, function.ptr(), nullptr,
                       nullptr, wants_result ? 1 : 0},
                      wants_result);
  return result ? result : nb::none();
}

}  // namespace

void add_replay(nb::module_& module) {
  module.def("rebuild", &rebuild);
  module.def("call_as_host", &call_as_host);
  module.def(
      "compare",
      [](nb::handle actual, nb::handle expected, double rtol, double atol) {
        const vb_difference found = compare(actual, expected, {rtol, atol});
        return nb::make_tuple(found.count, found.outside, found.max_error, found.squared_error,
                              found.squared_value);
      },
      nb::arg().none(), nb::arg(), nb::arg(), nb::arg());
}

}  // namespace viewbridge::python
