#include "python/linalg/bindings.hpp"

#include <utility>

#include "cuda/linalg/engine.hpp"
#include "cuda/linalg/fused.hpp"
#include "cuda/linalg/pool.hpp"
#include "linalg/cpu/fused.hpp"
#include "linalg/cpu/lapack.hpp"
#include "linalg/cpu/workspace.hpp"
#include "linalg/fused_call.hpp"
#include "python/linalg/perform.hpp"

namespace viewbridge::python {
namespace {

/// SciPy exports its LAPACK and BLAS for Cython. Nothing is linked, so nothing clashes with a
/// host's.
void* find_in_scipy(const std::string& name) {
  for (const char* module : {"scipy.linalg.cython_lapack", "scipy.linalg.cython_blas"}) {
    const nb::object capsule =
        nb::module_::import_(module).attr("__pyx_capi__").attr("get")(name.c_str());
    if (capsule.is_none()) continue;
    const char* signature = PyCapsule_GetName(capsule.ptr());
    if (std::string_view(signature).find("int64") != std::string_view::npos) break;
    return PyCapsule_GetPointer(capsule.ptr(), signature);
  }
  throw std::runtime_error("This SciPy has no " + name +
                           " with 32-bit integers. Install SciPy's own wheel.");
}

nb::bytes compile_fused(nb::handle name, int order, bool is_single, nb::handle architecture) {
  const auto kernel = static_cast<linalg::Kernel>(
      choose("compile_fused", "name", name,
             {"solve_one", "solve", "inv", "det", "lu_factor", "lu_solve", "cholesky", "cho_solve",
              "qr", "eigh", "svd", "solve_tridiagonal"}));
  const cuda::FusedPlan plan({kernel, order, order, kernel >= linalg::Kernel::qr ? order : 0},
                             is_single ? linalg::Type::float32 : linalg::Type::float64);
  const std::string code = cuda::machine_code(plan.source, text_of(architecture));
  return nb::bytes(code.data(), code.size());
}

nb::bytes compile_program(nb::handle name, nb::handle architecture) {
  const std::string code = cuda::machine_code(
      cuda::program_source(text_of(name), linalg::Type::float32), text_of(architecture));
  return nb::bytes(code.data(), code.size());
}

}  // namespace

void add_linalg(nb::module_& module) {
  linalg::cpu::find_routine = &find_in_scipy;
  add_direct_operations(module);
  add_decompositions(module);
  // For the tests and the benchmarks.
  module.def("exchange_longest_workspace", [](linalg::Index length) {
    return std::exchange(linalg::cpu::longest_workspace, length);
  });
  module.def("exchange_jacobi_sweeps",
             [](int most) { return std::exchange(cuda::most_jacobi_sweeps, most); });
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
