#!/usr/bin/env bash
# Usage: compile.sh HIP|SYCL JOBS COMPILER...
# Compiles the headers, the examples and a generated model for that back end, with no GPU.
set -euo pipefail
cd "$(dirname "$0")/../.."
build=build/$1

dev/kokkos.sh sid "$build"
dev/ports/kokkos_headers.sh "$1" "$build/kokkos"
"$(.venv/bin/python -m viewbridge --cmake-dir)/../bin/viewbridge-header" \
  python/viewbridge/_commands/self_test.onnx --name SelfTest --output "$build"
python=$(.venv/bin/python -c 'import sysconfig; print(sysconfig.get_path("include"))')
compiler=("${@:3}" -std=c++20 -O1 -Wall -Wextra -Werror "-I$PWD/include" "-I$PWD/$build" '-DSOURCES=""'
  -isystem "$python" -isystem "$PWD/$build/kokkos" -isystem "$PWD/build/packages/sid/usr/include/kokkos"
  -idirafter "$PWD/build/packages/googletest/usr/include" -idirafter /usr/include)

# Each file gets a folder, since the compiler names its outputs after it.
for source in tests/cpp/ports_test.cpp examples/{lorenz96,column_physics}/main.cpp; do
  mkdir -p "$build/$source"
  echo "$source"
done | xargs --max-procs="$2" -I{} env --chdir="$build/{}" "${compiler[@]}" "$PWD/{}"
echo "The headers, the examples and a generated model compile for $1."
