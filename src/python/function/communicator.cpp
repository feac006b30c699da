#include "python/function/communicator.hpp"

#include <dlfcn.h>

#include <utility>
#include <viewbridge/process/loader.hpp>

namespace viewbridge::python {

nb::object communicator_object(const vb_communicator& communicator) {
  static void (*published)() = nullptr;  // under the GIL
  if (std::exchange(published, communicator.mpi_function) != communicator.mpi_function) {
    // mpi4py's wheels use an MPI whose symbols are global, and otherwise load one of their own.
    detail::reopen_library_of(reinterpret_cast<const void*>(published), RTLD_GLOBAL);
  }
  return nb::module_::import_("viewbridge._mpi").attr("hosts_communicator")(communicator.handle);
}

void prepare_for_mpi() {
  if (dlsym(RTLD_DEFAULT, "PMPI_Initialized") == nullptr) return;
  nb::module_::import_("viewbridge._mpi").attr("keep_error_handlers")();
}

}  // namespace viewbridge::python
