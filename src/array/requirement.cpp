#include "array/requirement.hpp"

#include <cstdint>
#include <string>

#include "array/array.hpp"
#include "array/dtype.hpp"
#include "array/errors.hpp"
#include "array/space.hpp"

namespace viewbridge::core {
namespace {

[[noreturn]] void refuse(const std::string& expected, const std::string& found,
                         const std::string& remedy) {
  throw Refusal("expected " + expected + ", got " + found + ". " + remedy + ".");
}

void require_dtype(vb_dtype expected, const vb_array& array) {
  if (same_dtype(expected, array.dtype)) return;
  refuse(std::string("dtype ") + info(expected).name, info(array.dtype).name,
         "Cast the array, or change the View's element type");
}

void require_shape(int min_rank, int max_rank, const std::int64_t* extents, const vb_array& array) {
  const char* remedy = "Reshape the array, or change the View";
  if (array.rank < min_rank || array.rank > max_rank) {
    refuse("rank " + std::to_string(max_rank) + (min_rank < max_rank ? " or less" : ""),
           "rank " + std::to_string(array.rank) + " with shape " +
               tuple_text(array.extents, array.rank),
           remedy);
  }
  for (int axis = 0; axis < array.rank; ++axis) {
    if (extents[axis] != VB_ANY && extents[axis] != array.extents[axis]) {
      refuse("extents " + tuple_text(extents, array.rank, true),
             tuple_text(array.extents, array.rank), remedy);
    }
  }
}

[[noreturn]] void refuse_space(std::int32_t expected, const vb_array& array) {
  refuse(std::string("memory in ") + space_info(expected).name, space_info(array.space).name,
         "Move the array there, or change the View's memory space");
}

void require_device(std::int32_t space, std::int32_t device, const vb_array& array) {
  if (space_info(space).residence != Residence::device) return;
  if (space_info(array.space).residence != Residence::device || array.device == device) return;
  refuse("device " + std::to_string(device), "device " + std::to_string(array.device),
         "Move the array to the device that Kokkos uses");
}

void require_layout(std::int32_t layout, const vb_array& array) {
  const auto strides = [&] {
    return "strides " + tuple_text(byte_strides(array).data(), array.rank);
  };
  if (has_negative_stride(array)) {
    refuse("no negative stride", strides(), "Copy the array: no View can run backwards");
  }
  if (layout == VB_LAYOUT_STRIDE || is_dense(array, layout)) return;
  refuse(layout_names.at(layout), strides(),
         array.layout == VB_LAYOUT_STRIDE || array.layout == layout
             ? "Use LayoutStride, or pass an array without gaps"
             : std::string("Use ") + layout_names.at(array.layout) + " or LayoutStride");
}

}  // namespace

void require_alignment(std::uint32_t alignment, const vb_array& array) {
  const auto excess = reinterpret_cast<std::uintptr_t>(array.data) % alignment;
  if (excess == 0 || element_count(array) == 0) return;
  refuse("an alignment of " + std::to_string(alignment) + " bytes",
         "an address " + std::to_string(excess) + " past it", "Copy the array to aligned memory");
}

void require(const vb_requirement& requirement, std::int32_t device, const vb_array& array) {
  require_dtype(requirement.dtype, array);
  require_shape(requirement.min_rank, requirement.max_rank, requirement.extents, array);
  if (!is_assignable(requirement.space, array.space)) refuse_space(requirement.space, array);
  require_device(requirement.space, device, array);
  require_layout(requirement.layout, array);
  require_alignment(requirement.alignment, array);
  if (requirement.writable != 0 && array.readonly != 0) {
    refuse("a writable array", "a read-only one",
           "Use a View of const elements, or copy the array");
  }
}

void require_alike(const vb_array& destination, const vb_array& source) {
  require_dtype(destination.dtype, source);
  require_shape(destination.rank, destination.rank, destination.extents, source);
}

void require_copyable(const vb_array& destination, const vb_array& source) {
  require_alike(destination, source);
  if (host_can_read(destination.space) && host_can_read(source.space)) return;
  if (space_info(destination.space).vendor != space_info(source.space).vendor) {
    refuse_space(destination.space, source);
  }
  require_device(destination.space, destination.device, source);
  require_natural_alignment(source);
}

void require_natural_alignment(const vb_array& array) {
  require_alignment(array.dtype.itemsize / (array.dtype.kind == VB_COMPLEX ? 2 : 1), array);
}

}  // namespace viewbridge::core
