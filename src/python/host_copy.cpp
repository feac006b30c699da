#include "python/host_copy.hpp"

#include <new>

#include "core/array.hpp"
#include "core/copy.hpp"
#include "python/view.hpp"

namespace viewbridge::python {

nb::object copy_to_host(nb::handle view) {
  constexpr std::align_val_t alignment{64};
  const vb_array& source = array_of(view);
  void* data = ::operator new(core::element_count(source) * source.dtype.itemsize, alignment);
  const nb::capsule owner(data,
                          [](void* memory) noexcept { ::operator delete(memory, alignment); });

  vb_array copy = core::packed_like(
      source, data, source.layout == VB_LAYOUT_LEFT ? VB_LAYOUT_LEFT : VB_LAYOUT_RIGHT);
  copy.space = VB_HOST_SPACE;
  copy.device = 0;
  copy.readonly = 0;
  copy.runtime = nullptr;
  copy.allocation = nullptr;
  copy.owner = owner.ptr();
  core::order_after_queued(core::place_of(source), core::Side::host);
  core::copy_to_host(copy, source);
  return make_view(copy, Role::shared);
}

}  // namespace viewbridge::python
