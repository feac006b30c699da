// The fused kernel that is launched.
#pragma once

namespace viewbridge::linalg::VIEWBRIDGE_BUILD {

/// With the two addresses, it lowers the key and raises the flag for each matrix that fails.
extern "C" __global__ void __launch_bounds__(block_size, VIEWBRIDGE_LEAST_BLOCKS)
    viewbridge_fused(const Job job, Index* first_failure, int* has_failure) {
  __shared__ Value memory[teams_in_block * team_step];
  const Team team(memory, job.inputs[0].count);
  const Verdict verdict = perform<problem.kernel>(team, job);
  if (verdict.has_failed() && has_failure != nullptr && team.rank == 0 && team.has_matrix()) {
    atomicMin(first_failure, (team.matrix() * keys_per_matrix) + verdict.cause);
    *has_failure = 1;
  }
}

}  // namespace viewbridge::linalg::VIEWBRIDGE_BUILD
