// Brings a call's arrays within a GPU's reach, and launches its program there.
#pragma once

#include "network/programs.hpp"
#include "network/runnable.hpp"
#include "network/workspace.hpp"

namespace viewbridge::network {

/// Fills `workspace.job` with the arrays as they are. The inputs are those of `workspace`.
void describe_job(const Programs::Choice& choice, Arrays outputs, Workspace& workspace);

/// Gives whether the work has ended, as it has if an output is in the host's own memory.
bool run_on_gpu(const Programs::Choice& choice, Arrays outputs, const core::Place& gpu, int* fault,
                Workspace& workspace);

}  // namespace viewbridge::network
