#!/usr/bin/env bash
# Usage: sanitized_environment.sh address|thread BUILD
# Adds the sanitizer to BUILD/kokkos.cmake, and makes BUILD/venv, which sees the packages of .venv.
set -euo pipefail
cd "$(dirname "$0")/.."
source dev/functions.sh
settings=$2/kokkos.cmake
venv=$2/venv

case $1 in
  address) flags="-fsanitize=address,undefined -fno-sanitize-recover=all" ;;
  thread) flags=-fsanitize=thread ;;
  *) fail "SANITIZE must be address or thread, not $1." ;;
esac
flags+=" -g1"
for language in C CXX; do
  remember CMAKE_${language}_FLAGS "$flags"
done
remember CMAKE_BUILD_TYPE Sanitized
[[ ! -f $venv/flags ]] || exit 0

.venv/bin/python -m venv --clear --without-pip "$venv"
packages_of() { "$1/bin/python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))'; }
echo "import site; site.addsitedir('$(packages_of .venv)')" >"$(packages_of "$venv")/base.pth"

cmake -S dev/interpreter -B "$2/interpreter" -C "$settings" --log-level=ERROR \
  -DPython_EXECUTABLE="$PWD/.venv/bin/python" >/dev/null
cmake --build "$2/interpreter" >/dev/null
cp --remove-destination "$2/interpreter/python" "$venv/bin/python"
ln -sf python "$venv/bin/python3"
# mpi4py loads the MPI library of .venv, and only that library's own launcher can join its ranks.
for program in "$PWD"/.venv/bin/{mpiexec,hydra_}*; do
  [[ ! -e $program ]] || ln -sf "$program" "$venv/bin/"
done
echo "$flags" >"$venv/flags"
