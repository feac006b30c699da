#!/usr/bin/env bash
# Builds examples/fortran against the wheel and against a library without Python, and runs it.
# Usage: demo_fortran.sh JOBS
set -euo pipefail
cd "$(dirname "$0")/.."
source dev/functions.sh
work=$PWD/build/demo-fortran

for tool in "${FC:-gfortran}" mpifort; do
  command -v "$tool" >/dev/null ||
    fail "$tool is missing. On Debian: apt-get install gfortran libopenmpi-dev"
done
dev/python_environment.sh demo-fortran
dev/wheel.sh .venv build/wheel

echo "Building viewbridge without Python"
cmake --preset no-python --log-level=WARNING >/dev/null
cmake --build --preset no-python -j "$1" >/dev/null
cmake --install build/no-python --prefix "$work/installed" >/dev/null

# build FOLDER SETTING
build() {
  cmake -S examples/fortran -B "$work/$1" -DCMAKE_BUILD_TYPE=Release "$2" >/dev/null
  cmake --build "$work/$1" >/dev/null
}
build with-python -Dviewbridge_DIR="$(.venv/bin/python -m viewbridge --cmake-dir)"
build without-python -Dviewbridge_ROOT="$work/installed"

root=$PWD
rm -rf "$work/run"
mkdir "$work/run"
cd "$work/run"
MPIEXEC=$(sed -n 's/^MPIEXEC_EXECUTABLE:FILEPATH=//p' ../with-python/CMakeCache.txt) \
  PATH=$root/.venv/bin:$PATH "$root/examples/fortran/life_cycle.sh" ../{with,without}-python/columns
