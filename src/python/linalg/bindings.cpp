#include "python/linalg/bindings.hpp"

#include <utility>

#include "linalg/cpu/fused.hpp"
#include "linalg/cpu/lapack.hpp"
#include "linalg/cpu/workspace.hpp"
#include "linalg/cuda/engine.hpp"
#include "linalg/cuda/fused.hpp"
#include "linalg/cuda/pool.hpp"
#include "linalg/fused_call.hpp"
#include "python/linalg/perform.hpp"

namespace viewbridge::python {
namespace {

void* find_in_chosen_lapack(const std::string& name) {
  const nb::object chosen = nb::module_::import_("viewbridge._lapack").attr("chosen")();
  return PyLong_AsVoidPtr(chosen.attr("address_of")(name.c_str()).ptr());
}

nb::bytes compile_fused(nb::handle name, int order, bool is_single, nb::handle architecture) {
  const auto kernel = static_cast<linalg::Kernel>(
      choose("compile_fused", "name", name,
             {"solve_one", "solve", "inv", "det", "lu_factor", "lu_solve", "cholesky", "cho_solve",
              "qr", "eigh", "svd", "solve_tridiagonal"}));
  const linalg::Problem problem{kernel, order, order, kernel >= linalg::Kernel::qr ? order : 0};
  std::string code;
  for (const cuda::FusedPlan& plan :
       cuda::plans_for(problem, is_single ? linalg::Type::float32 : linalg::Type::float64))
    code += cuda::machine_code(plan.source, text_of(architecture));
  return nb::bytes(code.data(), code.size());
}

nb::bytes compile_program(nb::handle name, nb::handle architecture) {
  const std::string code = cuda::machine_code(
      cuda::program_source(text_of(name), linalg::Type::float32), text_of(architecture));
  return nb::bytes(code.data(), code.size());
}

}  // namespace

void add_linalg(nb::module_& module) {
  linalg::cpu::find_routine = &find_in_chosen_lapack;
  add_direct_operations(module);
  add_decompositions(module);
  // For the tests and the benchmarks.
  module.def("exchange_longest_workspace", [](linalg::Index length) {
    return std::exchange(linalg::cpu::longest_workspace, length);
  });
  module.def("exchange_jacobi_sweeps",
             [](int most) { return std::exchange(cuda::most_jacobi_sweeps, most); });
  module.def("exchange_handover_limits", [](linalg::Index bytes, int rotations) {
    return nb::make_tuple(std::exchange(cuda::most_handover_bytes, bytes),
                          std::exchange(cuda::most_recorded_rotations, rotations));
  });
  module.def("choose_route", [](nb::handle name) {
    linalg::route = static_cast<linalg::Route>(
        choose("choose_route", "name", name, {"fastest", "fused", "vendor"}));
  });
  module.def("limit_vector_bytes", [](int most) {
    linalg::cpu::most_vector_bytes = most;
    return linalg::cpu::vector_bytes();
  });
  module.def("compile_fused", &compile_fused);
  module.def("compile_program", &compile_program);
  module.def("take_pool_peak", &cuda::take_pool_peak);
}

}  // namespace viewbridge::python
