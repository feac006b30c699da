#include "linalg/cpu/lapack.hpp"
#include "python/linalg/perform.hpp"
#include "python/parts.hpp"

namespace viewbridge::python {
namespace {

void* find_in_chosen_lapack(const std::string& name) {
  const nb::object chosen = nb::module_::import_("viewbridge._lapack").attr("chosen")();
  return PyLong_AsVoidPtr(chosen.attr("address_of")(name.c_str()).ptr());
}

}  // namespace

void add_linalg(nb::module_& module) {
  linalg::cpu::find_routine = &find_in_chosen_lapack;
  add_direct_operations(module);
  add_decompositions(module);
}

}  // namespace viewbridge::python
