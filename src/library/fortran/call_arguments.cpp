#include "library/fortran/call_arguments.hpp"

#include <cstddef>
#include <cstring>
#include <set>
#include <string>
#include <viewbridge/core/plain_arrays.hpp>

#include "array/array.hpp"
#include "array/blocking.hpp"
#include "array/errors.hpp"
#include "array/space.hpp"
#include "array/text.hpp"
#include "device/drivers/cuda_driver.hpp"
#include "device/drivers/gpu_driver.hpp"
#include "device/order/ordering.hpp"

namespace viewbridge::library::fortran {
namespace {

struct Position {
  const char* call;
  std::uint32_t index;

  std::string text() const { return call + (", argument " + std::to_string(index + 1)); }
};

[[noreturn, gnu::noinline]] void refuse(const char* text) { throw core::Refusal(text); }

[[noreturn, gnu::noinline]] void refuse_component(std::int32_t rank) {
  if (rank == -1) {
    refuse(
        "gfortran loses the address of a component of an array, such as cells%t or z%im, and of a "
        "pointer to one. Name its ends, as in vb_in(cells(2:4)%t, first=cells(2)%t, "
        "last=cells(4)%t), or pass a copy.");
  }
  refuse(
      "expected `first` and `last` to be the array's ends, but their distance does not fit its "
      "shape. Check their subscripts. If those are right, gfortran has lost the strides too, as it "
      "does for a `class` dummy argument, so pass a copy.");
}

/// The last extent of an assumed-size array is -1. Where gfortran cannot tell such an array from a
/// valid one of extent n, the module gives -2 - n, and the call has to go on.
[[gnu::noinline]] std::int64_t unmarked_extent(std::int64_t marked, Position position) {
  if (marked == -1)
    refuse("an assumed-size array has no last extent. Pass a section, such as x(:, 1:n).");
  const std::int64_t extent = -2 - marked;
  const std::string mention = position.text();
  auto lock = core::lock_library();
  static auto& warned = *new std::set<std::string>;  // a call may come while the program exits
  const bool is_first = warned.insert(mention).second;
  lock.unlock();
  if (is_first) {
    core::warn(mention + ": its last upper bound is -1, so that extent is taken to be " +
               std::to_string(extent) +
               ". This is right unless the array is an assumed-size one, which gfortran marks in "
               "the same way. Pass a section of such an array, such as x(:, 1:n).");
  }
  return extent;
}

void require_name_fits(const Given& given) {
  if (given.name_length <= static_cast<std::int32_t>(sizeof(given.name))) return;
  throw core::Refusal("expected a name of " + std::to_string(sizeof(given.name)) +
                      " characters at most, got " + std::to_string(given.name_length) +
                      ". Shorten it.");
}

vb_text text_in(const Given& given) {
  constexpr std::size_t start = offsetof(Given, name);
  const std::size_t length = given.text_length;
  if (start + given.name_length + length <= sizeof(Given))
    return {reinterpret_cast<const char*>(&given) + start + given.name_length, length};
  throw core::Refusal("expected a string and its name to have " +
                      std::to_string(sizeof(Given) - start) + " characters at most, got " +
                      std::to_string(given.name_length + length) +
                      ". Give a longer string `target`, and pass it with vb_in.");
}

vb_scalar number_in(const Given& given) {
  vb_scalar number{given.dtype, given.extents[0], 0, 0};
  if (given.dtype.kind == VB_FLOAT) std::memcpy(&number.real, given.extents, sizeof(double));
  return number;
}

void classify(bool is_transposed, vb_array& array) {
  const bool tries_left_first = !is_transposed && array.rank > 1;
  const vb_layout first = tries_left_first ? VB_LAYOUT_LEFT : VB_LAYOUT_RIGHT;
  const vb_layout second = tries_left_first ? VB_LAYOUT_RIGHT : VB_LAYOUT_LEFT;
  array.layout = detail::has_layout(array, first)    ? first
                 : detail::has_layout(array, second) ? second
                                                     : VB_LAYOUT_STRIDE;
}

void describe(const Given& given, Position position, vb_array& array) {
  if (given.rank < 0) refuse_component(given.rank);
  if (given.rank > VB_MAX_RANK) core::require_supported_rank(given.rank);
  array.dtype = given.dtype;
  array.space = VB_HOST_SPACE;
  array.device = 0;
  array.rank = given.rank;
  array.readonly = given.form == VB_DETAIL_IN ? 1 : 0;
  array.data = given.addresses[0];
  array.runtime = nullptr;
  array.allocation = nullptr;
  array.owner = nullptr;
  array.keeper = nullptr;
  const int shift = __builtin_ctz(given.dtype.itemsize);
  std::int64_t dense = 1;
  for (int axis = 0; axis < given.rank; ++axis) {
    std::int64_t extent = given.extents[axis];
    if (extent < 0) extent = unmarked_extent(extent, position);
    std::int64_t stride = dense;
    if (extent > 1 && array.data != nullptr) {
      const std::int64_t bytes = given.addresses[axis + 1] - given.addresses[0];
      if ((bytes & (given.dtype.itemsize - 1)) != 0)
        refuse("expected strides of whole elements, got those of a packed type. Copy the array.");
      stride = bytes >> shift;
    }
    const int place = given.is_transposed != 0 ? given.rank - 1 - axis : axis;
    array.extents[place] = extent;
    array.strides[place] = stride;
    dense *= extent > 0 ? extent : 1;
  }
  classify(given.is_transposed != 0, array);
}

/// A host with HIP memory is linked to that runtime, so one search is enough.
core::Vendor loaded_vendor() {
  static const bool has_hip = core::driver_for(core::Vendor::hip) != nullptr;
  if (core::cuda::is_loaded()) return core::Vendor::cuda;
  return has_hip ? core::Vendor::hip : core::Vendor::none;
}

/// Fortran's types do not say where an array is, so the driver has to. Pinned memory stays the
/// host's, since MPI and OpenACC pin ordinary arrays unasked.
bool place_on_device(core::Vendor vendor, vb_array& array) {
  const auto location = core::locate(vendor, array.data);
  if (!location || location->space == VB_CUDA_HOST_PINNED_SPACE ||
      location->space == VB_HIP_HOST_PINNED_SPACE) {
    return false;
  }
  array.space = location->space;
  array.device = location->device;
  return true;
}

}  // namespace

CallArguments::CallArguments(const char* name, const Given* const* given, std::int32_t count)
    : name_(name), vendor_(loaded_vendor()) {
  if (count > static_cast<std::int32_t>(few_values_.size())) {
    many_values_.resize(count);
    many_arguments_.resize(count);
    values_ = many_values_.data();
    arguments_ = many_arguments_.data();
  }
  const auto mention = [&] { return Position{name_, size_}.text(); };
  core::in_operation(mention, [&] {
    for (const Given* const* one = given; one != given + count; ++one) {
      if (*one == nullptr) continue;
      Value& value = values_[size_];
      const vb_argument converted = convert(**one, value);
      value.named.value = converted;
      arguments_[size_] = converted;
      if (const std::int32_t length = (*one)->name_length; length != 0) {
        require_name_fits(**one);
        value.named.length = length;
        value.named.name = (*one)->name;
        arguments_[size_] = {VB_NAMED_ARGUMENT, &value.named};
      }
      ++size_;
    }
  });
  if (on_device_ != nullptr) place_empty_arrays();
}

/// They have no address to ask about, and a function for the GPU would refuse them on the host.
void CallArguments::place_empty_arrays() {
  for (Value* value = values_; value != values_ + size_; ++value) {
    if (!value->is_array() || value->array.data != nullptr) continue;
    value->array.space = on_device_->space;
    value->array.device = on_device_->device;
  }
}

vb_argument CallArguments::convert(const Given& given, Value& value) {
  switch (given.form) {
    case VB_DETAIL_IN:
    case VB_DETAIL_OUT:
    case VB_DETAIL_INOUT:
      describe(given, {name_, size_}, value.array);
      if (vendor_ != core::Vendor::none && place_on_device(vendor_, value.array))
        on_device_ = &value.array;
      return {given.form == VB_DETAIL_OUT ? VB_OUT_ARGUMENT : VB_ARRAY_ARGUMENT, &value.array};
    case VB_DETAIL_NUMBER:
      value.scalar = number_in(given);
      return {VB_SCALAR_ARGUMENT, &value.scalar};
    case VB_DETAIL_TEXT:
      value.text = text_in(given);
      return {VB_TEXT_ARGUMENT, &value.text};
    case VB_DETAIL_BORROWED_TEXT:
      value.text = {given.addresses[0], static_cast<std::size_t>(given.text_length)};
      return {VB_TEXT_ARGUMENT, &value.text};
    case VB_DETAIL_COMMUNICATOR:
      value.communicator = {static_cast<std::int32_t>(given.extents[0]), nullptr};
      return {VB_COMMUNICATOR_ARGUMENT, &value.communicator};
    case VB_DETAIL_UNALLOCATED:
      refuse("it is not allocated, or is a null pointer. Allocate it first.");
    default:
      refuse("it was never set. Give it the result of vb_in, vb_out, vb_inout or vb_value.");
  }
}

void CallArguments::wait_for_devices() const {
  std::int32_t waited = VB_ANY;
  for (const Value* value = values_; value != values_ + size_; ++value) {
    if (!value->is_array() || value->array.space == VB_HOST_SPACE || value->array.device == waited)
      continue;
    core::order_after_queued(core::place_of(value->array), core::Side::host);
    waited = value->array.device;
  }
}

}  // namespace viewbridge::library::fortran
