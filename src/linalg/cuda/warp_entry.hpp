// The fused kernel that is launched.
#pragma once

namespace viewbridge::linalg::VIEWBRIDGE_BUILD {

/// With the two addresses, it lowers the key and raises the flag for each matrix that fails.
extern "C" __global__ void __launch_bounds__(block_size, VIEWBRIDGE_LEAST_BLOCKS)
    viewbridge_fused(const Job job, const Handover handover, Index* first_failure,
                     int* has_failure) {
  __shared__ __align__(16) Value memory[teams_in_block * team_step];
  const Team team(memory, job.inputs[0].count);
#ifdef VIEWBRIDGE_STAGE
  constexpr auto stage = static_cast<Stage>(VIEWBRIDGE_STAGE);
  const Notes notes(team, handover);
  Verdict verdict;
  if constexpr (stage == Stage::reduce) reduce_to_band(team, job, notes);
  if constexpr (stage == Stage::iterate) iterate_and_record(team, notes);
  if constexpr (stage == Stage::finish)
    finish(team, job, notes, is_svd ? static_cast<int>(blockIdx.y) : left_side, verdict);
#else
  const Verdict verdict = perform<problem.kernel>(team, job);
#endif
  if (verdict.has_failed() && has_failure != nullptr && team.rank == 0 && team.has_matrix()) {
    const Index matrix = handover.first_matrix + team.matrix();
    atomicMin(first_failure, (matrix * keys_per_matrix) + verdict.cause);
    *has_failure = 1;
  }
}

}  // namespace viewbridge::linalg::VIEWBRIDGE_BUILD
