#include "device/host_description.hpp"

#include <string>

#include "array/array.hpp"
#include "array/dtype.hpp"
#include "array/errors.hpp"
#include "array/requirement.hpp"
#include "array/space.hpp"
#include "device/backend.hpp"
#include "device/drivers/cuda_driver.hpp"
#include "device/order/ordering.hpp"
#include "device/runtimes.hpp"

namespace viewbridge::core {
namespace {

/// Only CUDA is asked about every address, since the others know only their own allocators'.
void verify_place(vb_array& array) {
  const bool claims_cuda = space_info(array.space).vendor == Vendor::cuda;
  if (!claims_cuda && array.space != VB_HOST_SPACE) {
    if (const auto known = locate(vendor_of(array.space), array.data)) array.device = known->device;
    return;
  }
  const auto location = cuda::locate(array.data);
  const std::int32_t found = location ? location->space : VB_HOST_SPACE;
  if (claims_cuda ? !is_assignable(array.space, found) : !host_can_read(found)) {
    throw Refusal(std::string("expected an address in ") + space_info(array.space).name +
                  ", got one in " + space_info(found).name + ". Name the space that it is in.");
  }
  if (claims_cuda && location) array.device = location->device;
}

}  // namespace

void require_known_dtype(vb_dtype dtype) {
  if (is_supported(dtype)) return;
  throw Refusal(unsupported_dtype_text("kind " + std::to_string(dtype.kind) + " with " +
                                       std::to_string(dtype.itemsize) + " bytes"));
}

void require_known_space(std::int32_t space) {
  if (space >= 0 && space < static_cast<std::int32_t>(spaces.size())) return;
  throw Refusal("expected a vb_space from 0 to " + std::to_string(spaces.size() - 1) + ", got " +
                std::to_string(space) + ".");
}

vb_array describe_for_host(const vb_runtime* runtime, const void* data, vb_dtype dtype,
                           std::int32_t space, std::int32_t rank, const std::int64_t* extents,
                           const std::int64_t* strides) {
  require_known_dtype(dtype);
  require_known_space(space);
  require_supported_rank(rank);
  if (extents == nullptr && rank > 0) throw Refusal("expected extents, got a null pointer.");
  Axes steps{};
  for (int axis = 0; strides != nullptr && axis < rank; ++axis) {
    if (__builtin_mul_overflow(strides[axis], dtype.itemsize, &steps[axis])) {
      throw Refusal("expected strides that stay inside the address space, got " +
                    tuple_text(strides, rank) + ". Count elements.");
    }
  }
  vb_array array = describe_foreign(const_cast<void*>(data), dtype, rank, extents,
                                    strides != nullptr ? steps.data() : nullptr);
  require_addressable(array);
  require_natural_alignment(array);
  array.space = space;
  array.runtime = runtime != nullptr || space == VB_HOST_SPACE ? runtime : runtime_with(space);
  array.device = space != VB_HOST_SPACE && array.runtime != nullptr ? VB_ANY : 0;
  // This refuses memory whose work nothing here could order.
  if (space_info(space).vendor >= Vendor::hip) backend_for(place_of(array));
  if (element_count(array) != 0) verify_place(array);
  return array;
}

}  // namespace viewbridge::core
