// Each does the whole operation with a fused kernel, or does nothing and gives false.
#pragma once

#include "linalg/operations/operations.hpp"

namespace viewbridge::linalg {

bool try_fused_solve(const Call& call, const Input& a, const Input& b);
bool try_fused_inv(const Call& call, const Input& a);
bool try_fused_det(const Call& call, const Input& a, bool as_logarithm);
bool try_fused_lu_factor(const Call& call, const Input& a, bool checks_finite);
bool try_fused_lu_solve(const Call& call, const Input& lu, Input pivots, const Input& b, Form form,
                        bool checks_finite);
bool try_fused_cholesky(const Call& call, const Input& a, bool is_upper, bool is_row_major);
bool try_fused_cho_solve(const Call& call, const Input& factor, bool is_lower, const Input& b,
                         bool checks_finite);
bool try_fused_qr(const Call& call, const Input& a, QrMode mode);
bool try_fused_eigh(const Call& call, const Input& a, bool is_lower, bool wants_vectors);
bool try_fused_svd(const Call& call, const Input& a, Vectors vectors, bool is_hermitian);

}  // namespace viewbridge::linalg
