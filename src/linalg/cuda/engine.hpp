#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "device/cuda/nvrtc.hpp"
#include "linalg/cuda/libraries.hpp"
#include "linalg/cuda/station.hpp"
#include "linalg/engine.hpp"

namespace viewbridge::cuda {

/// The kernel that runs the program of that name. The tests compile it too.
[[gnu::visibility("default")]] Source program_source(std::string_view name, linalg::Type type);

/// cuBLAS and cuSOLVER on one stream. The device's context is current for as long as it lives.
class GpuEngine final : public linalg::Engine {
 public:
  using Form = linalg::Form;
  using Index = linalg::Index;
  using Matrices = linalg::Matrices;

  GpuEngine(std::int32_t device, Handle stream);
  ~GpuEngine() override;
  GpuEngine(const GpuEngine&) = delete;
  GpuEngine& operator=(const GpuEngine&) = delete;

  void* allocate(std::size_t bytes) override;
  void clear(void* data, std::size_t bytes) override;
  void copy(const vb_array& destination, const vb_array& source) override;
  void read(void* host, const void* data, std::size_t bytes) override;
  void launch(const char* name, linalg::Type type, const void* program, linalg::Grid grid) override;

  bool prefers_fused(linalg::Problem problem, linalg::Type type, Index count) const override;
  Index run_fused(linalg::Problem problem, linalg::Type type, const linalg::Job& job,
                  bool reports) override;

  void factor_lu(const Matrices& a, const Matrices& pivots, int* status) override;
  void solve_lu(const Matrices& lu, const Matrices& pivots, Form form, const Matrices& b) override;
  bool try_refine(linalg::Refinement from, const Matrices& a, const Matrices& b) override;
  void factor_cholesky(const Matrices& a, bool is_lower, int* status) override;
  void solve_triangular(const Matrices& a, linalg::Triangular how, bool from_right,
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
  bool try_quick_svd(const Matrices& a, const Matrices& values, const Matrices& u,
                     const Matrices& vh) override;

 private:
  /// Of the calls that count in 64 bits.
  struct Workspace {
    void* device = nullptr;
    std::size_t device_bytes = 0;
    void* host = nullptr;
    std::size_t host_bytes = 0;
  };

  /// Several batched routines fail past about this many matrices.
  static constexpr Index most_in_batch = 1 << 14;
  static constexpr Handle default_settings = nullptr;

  /// The batched routines are for many small matrices.
  static bool suits_batch(const Matrices& a) {
    return a.count > 1 && a.rows <= 64 * std::min<Index>(a.count, 8);
  }

  /// Calls `work` with the first index and the size of each part of a batch.
  template <class Work>
  static void in_parts(Index count, Index most, const Work& work) {
    for (Index first = 0; first < count; first += most) work(first, std::min(most, count - first));
  }

  Handle blas() { return station_.blas(); }
  Handle solver() { return station_.solver(); }
  void wait();
  void reserve(Workspace& work);
  /// Before the call ends, for the next routine to use.
  void release(void* block);
  void** addresses_of(const Matrices& a);
  /// For a routine that can fail only on a wrong argument.
  int* unread_status() { return static_cast<int*>(allocate(sizeof(int))); }

  void eigh_batched(const Matrices& a, const Matrices& values, int job, int* status);
  void svd_batched(const Matrices& a, const Matrices& values, const Matrices& u, const Matrices& vh,
                   int* status);
  void svd_jacobi(const Matrices& a, const Matrices& values, const Matrices& u, const Matrices& vh,
                  int* status);
  void svd_tall(const Matrices& a, const Matrices& values, const Matrices& u, const Matrices& vh,
                int* status);

  std::int32_t device_;
  Handle stream_;
  Station& station_;
  std::size_t arena_used_ = 0;
  std::vector<void*> blocks_;
};

}  // namespace viewbridge::cuda
