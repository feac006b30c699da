#pragma once

#include <array>
#include <vector>

#include "device/backend.hpp"
#include "linalg/engine.hpp"

namespace viewbridge::linalg::cpu {

/// LAPACK and BLAS, one matrix after another.
class HostEngine final : public Engine {
 public:
  HostEngine() : Engine(false) {}

  void* allocate(std::size_t bytes) override;
  void clear(void* data, std::size_t bytes) override;
  void copy(const vb_array& destination, const vb_array& source) override;
  void read(void* host, const void* data, std::size_t bytes) override;

  bool prefers_fused(Problem problem, Type type, Index count) const override;
  Index run_fused(Problem problem, Type type, const Job& job, bool reports) override;

  void factor_lu(const Matrices& a, const Matrices& pivots, int* status) override;
  void solve_lu(const Matrices& lu, const Matrices& pivots, Form form, const Matrices& b) override;
  void factor_cholesky(const Matrices& a, bool is_lower, int* status) override;
  void solve_triangular(const Matrices& a, Triangular how, bool from_right,
                        const Matrices& b) override;
  void multiply(const Matrices& a, Form a_form, const Matrices& b, Form b_form,
                const Matrices& product) override;
  void factor_qr(const Matrices& a, const Matrices& tau) override;
  void form_q(const Matrices& q, const Matrices& tau) override;

  void eigh(const Matrices& a, const Matrices& values, bool wants_vectors, int* status) override;
  void eig(const Matrices& a, const Matrices& values, const Matrices& vectors,
           int* status) override;
  void svd(const Matrices& a, const Matrices& values, const Matrices& u, const Matrices& vh,
           int* status) override;
  bool try_least_squares(const Matrices& a, const Matrices& b, const Matrices& values, double ratio,
                         int* status) override;

 private:
  // A small call allocates nothing.
  alignas(core::allocation_alignment) std::array<char, 4096> first_;
  std::size_t used_ = 0;
  std::vector<core::Memory> blocks_;
};

}  // namespace viewbridge::linalg::cpu
