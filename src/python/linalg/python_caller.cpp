#include "python/linalg/python_caller.hpp"

#include "array/array.hpp"
#include "array/errors.hpp"
#include "device/drivers/cuda_driver.hpp"
#include "device/order/ordering.hpp"
#include "python/numpy_api.hpp"
#include "python/protocols/import_array.hpp"
#include "python/view/values.hpp"
#include "python/view/view.hpp"

namespace viewbridge::python {
namespace {

bool has_whole_elements(PyArrayObject* array) {
  const auto is_whole = [size = std::max<npy_intp>(PyArray_ITEMSIZE(array), 1)](npy_intp stride) {
    return stride % size == 0;
  };
  return PyArray_ISBEHAVED_RO(array) &&
         std::all_of(PyArray_STRIDES(array), PyArray_STRIDES(array) + PyArray_NDIM(array),
                     is_whole);
}

/// A tenth of the cost of DLPack, which would also order a stream that needs none.
std::optional<Imported> read_cupy_array(nb::handle array) {
  const nb::object shape = array.attr("shape");
  const nb::object strides = array.attr("strides");
  auto* data = reinterpret_cast<void*>(nb::cast<std::uintptr_t>(array.attr("data").attr("ptr")));
  const auto rank = static_cast<std::int64_t>(nb::len(shape));
  const auto location = core::cuda::locate(data);
  if (!location || rank > VB_MAX_RANK) return std::nullopt;
  core::Axes extents{};
  core::Axes steps{};
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    extents[axis] = nb::cast<std::int64_t>(shape[axis]);
    steps[axis] = nb::cast<std::int64_t>(strides[axis]);
  }
  const nb::object dtype = array.attr("dtype");
  vb_array described =
      core::describe_foreign(data, dtype_from_numpy(reinterpret_cast<PyArray_Descr*>(dtype.ptr())),
                             rank, extents.data(), steps.data());
  described.space = location->space;
  described.device = location->device;
  return Imported(described, nb::borrow(array));
}

std::string place_text(const linalg::Input& input) {
  const vb_array& array = input.array;
  return std::string(input.name) + " in " + core::space_info(array.space).name +
         (core::belongs_to_device(array.space) ? " on device " + std::to_string(array.device) : "");
}

void require_same_device(const linalg::Input& first, const linalg::Input& other) {
  const bool on_gpu = core::belongs_to_device(other.array.space);
  if (on_gpu && core::space_info(other.array.space).vendor != core::Vendor::cuda) {
    throw core::Refusal("expected host or CUDA memory, got " + place_text(other) +
                        ". Copy it with create_mirror(copy=True).");
  }
  if (on_gpu != core::belongs_to_device(first.array.space) ||
      (on_gpu && first.array.device != other.array.device)) {
    throw core::Refusal("expected arrays on one device, got " + place_text(first) + " and " +
                        place_text(other) + ". Move one of them.");
  }
}

}  // namespace

Imported import_unordered(nb::handle object, Maker maker) {
  std::optional<Imported> quick = maker == Maker::cupy ? read_cupy_array(object) : std::nullopt;
  return quick && core::belongs_to_device(quick->array.space) ? std::move(*quick)
                                                              : import_array(object);
}

nb::object as_array(nb::handle object) {
  const bool is_ready =
      PyArray_Check(object.ptr()) ? has_whole_elements(as_ndarray(object)) : is_array(object);
  if (is_ready) return nb::borrow(object);
  return checked(PyArray_CheckFromAny(object.ptr(), nullptr, 0, 0,
                                      NPY_ARRAY_NOTSWAPPED | NPY_ARRAY_ENSURECOPY, nullptr));
}

PythonCaller::PythonCaller(std::initializer_list<Argument> arguments, int result_count,
                           nb::handle out)
    : result_count_(result_count) {
  Held* next = arguments_.data();
  for (const Argument& argument : arguments) {
    if (argument.object.is_valid()) hold(*next++, argument);
  }
  if (!out.is_none()) read_outs(out);
  protect_shared_memory();
  if (!core::belongs_to_device(place_.space)) return;

  context_.emplace(core::cuda::context_of(place_.device));
  stream_ = current_stream(maker_, place_.device);
  if (core::Stream* const calls_stream = core::stream_at(place_)) calls_stream->admit(stream_);
  if (core::cuda::is_capturing(stream_) && core::cuda_stream_on(place_.device) != stream_) {
    capture_.emplace(place_.device, stream_);
  }
  if (orders_device_) core::order_after_queued(place_, core::Side::device);
  gpu_.emplace(place_.device, stream_);
}

PythonCaller::~PythonCaller() { end_work(); }

void PythonCaller::hold(Held& held, const Argument& argument) {
  held.object = as_array(argument.object);
  const Maker maker = maker_of(held.object);
  if (maker == Maker::torch && held.object.attr("requires_grad").is(Py_True)) {
    throw core::Refusal(
        std::string(argument.name) +
        " requires a gradient, which this does not give. Use torch.linalg, or detach it.");
  }
  Imported imported =
      core::in_operation(argument.name, [&] { return import_unordered(held.object, maker); });
  held.owner = std::move(imported.owner);
  held.input = {argument.name, imported.array, argument.may_overwrite, false};
  require_same_device(arguments_[0].input, held.input);

  if (&held == arguments_.data()) {
    maker_ = maker;
    place_ = core::place_of(imported.array);
  }
  if (core::belongs_to_device(imported.array.space)) {
    orders_device_ =
        orders_device_ || maker != maker_ || (maker != Maker::cupy && maker != Maker::torch);
  } else if (core::needs_order(core::place_of(imported.array))) {
    core::order_after_queued(core::place_of(imported.array), core::Side::host);
  }
}

void PythonCaller::read_outs(nb::handle out) {
  const nb::tuple given =
      PyTuple_Check(out.ptr()) ? nb::borrow<nb::tuple>(out) : nb::make_tuple(out);
  if (given.size() != static_cast<std::size_t>(result_count_)) {
    throw core::Refusal("out: expected " + std::to_string(result_count_) +
                        " for the results, got " + std::to_string(given.size()) +
                        ". Pass a tuple, with None for a new array.");
  }
  for (int position = 0; position < result_count_; ++position) {
    const nb::object object = given[position];
    if (object.is_none()) continue;
    if (!as_array(object).is(object)) {
      throw core::Refusal("out: expected an array that is aligned and in native byte order, got " +
                          class_name(object) + ".");
    }
    hold(outs_[position], {"out", object});
    core::in_operation("out", [&] { require_assignable(outs_[position].input.array); });
    results_[position] = object;
  }
}

/// Permission to overwrite one argument is none to change another.
void PythonCaller::protect_shared_memory() {
  for (Held& held : arguments_) {
    if (!held.object.is_valid() || !held.input.may_overwrite) continue;
    const auto shares = [&](const Held& other) {
      return &other != &held && other.object.is_valid() &&
             core::may_overlap(held.input.array, other.input.array);
    };
    held.input.may_overwrite = std::none_of(arguments_.begin(), arguments_.end(), shares) &&
                               std::none_of(outs_.begin(), outs_.end(), shares);
  }
}

linalg::Engine& PythonCaller::engine() {
  if (gpu_) return *gpu_;
  return host_;
}

const vb_array* PythonCaller::out(int position) {
  return outs_[position].object.is_valid() ? &outs_[position].input.array : nullptr;
}

void* PythonCaller::make_result(int position, const vb_array& pattern) {
  NewArray made = allocate_result(maker_, pattern, place_, stream_);
  results_[position] = std::move(made.object);
  is_new_[position] = true;
  return made.data;
}

bool PythonCaller::try_return(int position, const char* name) {
  for (const Held& held : arguments_) {
    if (held.object.is_valid() && held.input.name == name &&
        held.object.type().is(arguments_[0].object.type()) &&
        (maker_ != Maker::viewbridge || is_view(held.object))) {
      results_[position] = held.object;
      return true;
    }
  }
  return false;
}

void PythonCaller::end_work() noexcept {
  if (!gpu_) return;
  gpu_.reset();
  if (orders_device_) core::order_before_release(place_, core::Side::device);
}

nb::object PythonCaller::results(std::size_t model) {
  end_work();
  for (int position = 0; position < result_count_; ++position) {
    if (!is_new_[position]) continue;
    results_[position] =
        present_result(maker_, std::move(results_[position]), arguments_[model].object);
  }
  if (result_count_ == 1) return std::move(results_[0]);
  nb::object tuple = checked(PyTuple_New(result_count_));
  for (int position = 0; position < result_count_; ++position) {
    PyTuple_SET_ITEM(tuple.ptr(), position, results_[position].release().ptr());
  }
  return tuple;
}

}  // namespace viewbridge::python
