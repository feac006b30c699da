// Every fused kernel, by its name.
#pragma once

#ifndef __CUDACC_RTC__
#include "linalg/fused/cholesky.hpp"
#include "linalg/fused/eigh.hpp"
#include "linalg/fused/lu.hpp"
#include "linalg/fused/svd.hpp"
#include "linalg/fused/tridiagonal.hpp"
#endif

namespace viewbridge::linalg::VIEWBRIDGE_BUILD {

template <Kernel kernel>
Verdict perform(const Team& team, const Job& job) {
  Verdict verdict;
  if constexpr (kernel == Kernel::solve_one) solve_one(team, job, verdict);
  if constexpr (kernel == Kernel::solve) solve(team, job, verdict);
  if constexpr (kernel == Kernel::inv) inv(team, job, verdict);
  if constexpr (kernel == Kernel::det) det(team, job);
  if constexpr (kernel == Kernel::lu_factor) lu_factor(team, job, verdict);
  if constexpr (kernel == Kernel::lu_solve) lu_solve(team, job, verdict);
  if constexpr (kernel == Kernel::cholesky) cholesky(team, job, verdict);
  if constexpr (kernel == Kernel::cho_solve) cho_solve(team, job, verdict);
  if constexpr (kernel == Kernel::qr) qr(team, job);
  if constexpr (kernel == Kernel::eigh) eigh(team, job, verdict);
  if constexpr (kernel == Kernel::svd) svd(team, job, verdict);
  if constexpr (kernel == Kernel::tridiagonal) tridiagonal(team, job, verdict);
  return verdict;
}

}  // namespace viewbridge::linalg::VIEWBRIDGE_BUILD
