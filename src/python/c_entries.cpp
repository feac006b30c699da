#include "python/c_entries.hpp"

#include <viewbridge/abi.h>
#include <viewbridge/detail/c_entries.h>

#include <cstdint>
#include <viewbridge/detail/host_state.hpp>
#include <viewbridge/detail/python_hooks.hpp>

namespace viewbridge::python {
namespace {

const vb_api* plain_entries = nullptr;

template <auto Entry, class... Arguments>
std::int32_t keeping_host_state(Arguments... arguments) {
  std::int32_t status = VB_OK;
  const vb_status own_status = status_of([&] {
    const detail::HostState host;
    if (host.is_watched()) detail::PythonHooks::begin_watch();
    status = (plain_entries->*Entry)(arguments...);
    if (host.is_watched()) detail::PythonHooks::end_watch();
  });
  return own_status != VB_OK ? own_status : status;
}

vb_detail_c_entries c_entries{sizeof(vb_detail_c_entries), &keeping_host_state<&vb_api::call>,
                              &keeping_host_state<&vb_api::from_python>};

}  // namespace

void add_c_entries(nb::module_& module) {
  plain_entries =
      static_cast<const vb_api*>(PyCapsule_GetPointer(module.attr("_C_API").ptr(), VB_API_CAPSULE));
  module.attr("_C_ENTRIES") = checked(PyCapsule_New(&c_entries, vb_detail_c_capsule, nullptr));
}

}  // namespace viewbridge::python
