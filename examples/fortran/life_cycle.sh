#!/usr/bin/env bash
# The life cycle of an emulator, in the current folder, with viewbridge's Python as `python`.
# Usage: life_cycle.sh COLUMNS COLUMNS_WITHOUT_PYTHON
set -euo pipefail
columns=$1 production=$2
cp "$(dirname "$0")/emulator.py" .
# Open MPI would refuse root in a container, and more ranks than cores.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
export PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_mpi_yield_when_idle=1 OMP_NUM_THREADS=1
mpiexec=${MPIEXEC:-mpiexec}

echo "== 1. Record the Fortran physics"
VIEWBRIDGE_RECORD=run.h5 "$mpiexec" -n 2 "$columns" record physics.bin

echo "== 2. Train a network in PyTorch"
python emulator.py

echo "== 3. Shadow the physics with the Python function"
"$mpiexec" -n 2 "$columns" shadow shadow.bin emulator:moist_physics
python -m viewbridge figures shadow.*.txt
cmp physics.bin shadow.bin

echo "== 4. Export the network, and the range that it was trained on"
python -m viewbridge export emulator:moist_physics --like run.h5 -o emulator.onnx
python -m viewbridge range run.h5 --by-row 0 --margin 0.1 -o range.txt

echo "== 5. Run the file under a guard, into a heat wave that it has never seen"
for ranks in 1 2 3; do
  "$mpiexec" -n $ranks "$production" guard guard.$ranks.bin emulator.onnx
  cmp guard.1.bin guard.$ranks.bin
done
echo "The results on 1, 2 and 3 ranks are the same, bit for bit."
