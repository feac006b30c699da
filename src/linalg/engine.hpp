// What linear algebra needs from a device. One engine serves one call.
#pragma once

#include <viewbridge/abi.h>

#include <cstddef>
#include <cstdint>

#include "linalg/fused/job.hpp"
#include "linalg/matrices.hpp"

namespace viewbridge::linalg {

struct Grid {
  Index count;
  Index rows;
  Index columns;
};

/// The type in which a mixed-precision solver factorizes.
enum class Refinement : std::uint8_t { none, float32, tensorfloat32, float16, bfloat16 };

struct Triangular {
  bool is_lower;
  bool has_unit_diagonal;
  Form form;
};

/// Every stack has elements, and is column-major. What a routine writes has no gaps between its
/// columns. `status` has a zero for each matrix, which a failure changes.
class Engine {
 public:
  explicit Engine(bool on_gpu) : is_gpu(on_gpu) {}
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  virtual ~Engine() = default;

  /// It lasts as long as the engine.
  virtual void* allocate(std::size_t bytes) = 0;
  virtual void clear(void* data, std::size_t bytes) = 0;
  virtual void copy(const vb_array& destination, const vb_array& source) = 0;
  /// The one thing here that is meant to make the host wait.
  virtual void read(void* host, const void* data, std::size_t bytes) = 0;
  /// For a GPU alone: runs the program of that name.
  virtual void launch(const char* /*name*/, Type /*type*/, const void* /*program*/, Grid /*grid*/) {
  }

  /// Whether the fused kernel beats the routines below. The problem's vectors are not known yet.
  virtual bool prefers_fused(Problem problem, Type type, Index count) const = 0;
  /// Its stacks may have any steps. If it `reports`, it waits, and gives the first failure's key.
  virtual Index run_fused(Problem problem, Type type, const Job& job, bool reports) = 0;

  virtual void factor_lu(const Matrices& a, const Matrices& pivots, int* status) = 0;
  virtual void solve_lu(const Matrices& lu, const Matrices& pivots, Form form,
                        const Matrices& b) = 0;
  /// False, with `a` spoiled and `b` as it was, unless every system has converged.
  virtual bool try_refine(Refinement /*from*/, const Matrices& /*a*/, const Matrices& /*b*/) {
    return false;
  }
  virtual void factor_cholesky(const Matrices& a, bool is_lower, int* status) = 0;
  virtual void solve_triangular(const Matrices& a, Triangular how, bool from_right,
                                const Matrices& b) = 0;
  virtual void multiply(const Matrices& a, Form a_form, const Matrices& b, Form b_form,
                        const Matrices& product) = 0;
  virtual void factor_qr(const Matrices& a, const Matrices& tau) = 0;
  /// From the reflectors in the first columns of `q`.
  virtual void form_q(const Matrices& q, const Matrices& tau) = 0;

  /// Both triangles are set. The eigenvectors replace `a`.
  virtual void eigh(const Matrices& a, const Matrices& values, bool wants_vectors, int* status) = 0;
  /// Real matrices give what JoinValues and JoinVectors read. `vectors` may have no data.
  virtual void eig(const Matrices& a, const Matrices& values, const Matrices& vectors,
                   int* status) = 0;
  /// `u` and `vh` are both full, both thin, or both without data.
  virtual void svd(const Matrices& a, const Matrices& values, const Matrices& u, const Matrices& vh,
                   int* status) = 0;
  /// The same by a faster method. False, with `a` spoiled, unless every matrix has converged.
  virtual bool try_quick_svd(const Matrices& /*a*/, const Matrices& /*values*/,
                             const Matrices& /*u*/, const Matrices& /*vh*/) {
    return false;
  }
  /// `b` has room for the solution, which replaces it. False if it has done nothing.
  virtual bool try_least_squares(const Matrices& /*a*/, const Matrices& /*b*/,
                                 const Matrices& /*values*/, double /*ratio*/, int* /*status*/) {
    return false;
  }

  const bool is_gpu;
};

inline Matrices allocate_matrices(Engine& engine, Type type, Index count, Index rows,
                                  Index columns) {
  std::size_t bytes = dtype_of(type).itemsize;
  for (const Index extent : {count, rows, columns}) {
    if (__builtin_mul_overflow(bytes, static_cast<std::size_t>(extent), &bytes))
      bytes = SIZE_MAX / 2;
  }
  return {{engine.allocate(bytes), count, rows, columns, rows * columns, 1, rows}, type};
}

}  // namespace viewbridge::linalg
