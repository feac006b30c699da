// Makes a recorded call again, by the rules of `viewbridge::Function`.
#include <cstdint>

#include "array/array.hpp"
#include "array/errors.hpp"
#include "call/failure.hpp"
#include "device/copies/copy.hpp"
#include "emulator/copies.hpp"
#include "library/open.hpp"
#include "python/capsule.hpp"
#include "python/function/python_arguments.hpp"
#include "python/parts.hpp"
#include "python/protocols/import_array.hpp"
#include "python/recording/recorder.hpp"
#include "python/view/arguments.hpp"
#include "python/view/new_view.hpp"
#include "python/view/view.hpp"
#include "record/recorded_run.hpp"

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

struct OpenedModel {
  static constexpr const char* capsule_name = "viewbridge.model";

  core::Kept model;
};

/// Gives its result as an array.
nb::object run_model(vb_model& model, vb_call call, bool wants_result) {
  struct Taker : vb_result {
    vb_array array{};
    core::Kept keeper{};
  } taker{{{VB_ARRAY_ARGUMENT, {}, nullptr}, nullptr}};
  taker.take = [](vb_result* self, const vb_argument* value) -> std::int32_t {
    auto& into = *static_cast<Taker*>(self);
    into.array = *static_cast<const vb_array*>(value->value);
    into.keeper = core::Kept::share(into.array.keeper);
    return VB_OK;
  };
  if (wants_result) call.result = &taker;
  {
    const nb::gil_scoped_release released;
    call::check(record::run(&model, &call));
  }
  return taker.keeper ? make_view(taker.array, Role::shared) : nb::none();
}

nb::object call_as_host(const char* name, nb::handle function, const nb::list& unnamed,
                        const nb::dict& named, const nb::dict& intents, bool wants_result) {
  PythonArguments arguments(intents);
  for (const nb::handle value : unnamed) arguments.add({}, value);
  for (const auto [key, value] : named) arguments.add(key, value);
  const vb_call call = arguments.call(name);
  if (const auto* opened = contents_of<OpenedModel>(function)) {
    return run_model(*reinterpret_cast<vb_model*>(opened->model.get()), call, wants_result);
  }
  const nb::object result =
      call_and_record(function.ptr(), call, wants_result ? ResultUse::kept : ResultUse::dropped);
  return result ? result : nb::none();
}

}  // namespace

void add_replay(nb::module_& module) {
  module.def("rebuild", &rebuild);
  module.def("open_model", [](const nb::bytes& path) {
    return capsule_of(OpenedModel{core::Kept(&library::open(path.c_str(), nullptr)->keeper)});
  });
  module.def("call_as_host", &call_as_host);
  module.def("mark_unwritten",
             [](nb::handle view) { emulator::mark_unwritten(import_array(view).array); });
}

}  // namespace viewbridge::python
