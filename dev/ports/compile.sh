#!/usr/bin/env bash
# Usage: compile.sh HIP|SYCL JOBS
# Compiles the headers, the examples and a generated model for that back end, with no GPU.
set -euo pipefail
cd "$(dirname "$0")/../.."
source dev/functions.sh
build=build/$1

if [[ $1 == HIP ]]; then
  command -v clang++-19 >/dev/null || fail "clang++-19 is missing. On Debian: apt-get install clang-tools-19"
  headers=build/packages/hip-headers
  [[ -d $headers ]] || { use_archive build/apt/sid sid && unpack $headers libamdhip64-dev; }
  # Linking for the GPU would need ROCm's device libraries, so this stops at its assembly.
  compiler=(clang++-19 -x hip --offload-arch={gfx90a,gfx942} -nogpulib "--rocm-path=$PWD/$headers/usr" -S
    -isystem "$PWD/$headers/usr/include")
else
  conda_prefix build/packages/sycl dpcpp_impl_linux-64=2025.3.2
  compiler=("$PWD/build/packages/sycl/bin/icpx" -fsycl -fp-model=precise -c)
fi

dev/kokkos.sh sid "$build"
dev/ports/kokkos_headers.sh "$1" "$build/kokkos"
python=$(.venv/bin/python -c 'import sysconfig; print(sysconfig.get_path("include"))')
compiler+=(-std=c++20 -O1 -Wall -Wextra -Werror "-I$PWD/include" "-I$PWD/$build" -isystem "$python"
  -isystem "$PWD/$build/kokkos" -isystem "$PWD/build/packages/sid/usr/include/kokkos")

# Each file gets a folder, since the compiler names its outputs after it.
for source in examples/{lorenz96,column_physics}/main.cpp examples/molecular_dynamics/simulation.cpp; do
  mkdir -p "$build/$source"
  echo "$source"
done | xargs --max-procs="$2" -I{} env --chdir="$build/{}" "${compiler[@]}" "$PWD/{}"
echo "The headers and the examples compile for $1."
