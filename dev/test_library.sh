#!/usr/bin/env bash
# Tests libviewbridge with neither Python nor Kokkos. Usage: test_library.sh JOBS
set -euo pipefail
cd "$(dirname "$0")/.."
source dev/functions.sh

dev/googletest.sh
for preset in address thread; do
  cmake --preset $preset --log-level=WARNING >/dev/null
  cmake --build --preset $preset -j "$1"
  ctest --preset $preset
done

# To save a third build, the examples use the first, and so need its sanitizers.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cmake --install build/address --prefix "$work/installed" >/dev/null
mv "$work/installed" "$work/moved"
export CFLAGS="-fsanitize=address,undefined -Wall -Wextra -Werror"
export CXXFLAGS=$CFLAGS
for language in cpp c; do
  cmake -S examples/plain/$language -B "$work/$language" -DCMAKE_PREFIX_PATH="$work/moved" >/dev/null
  cmake --build "$work/$language"
done
PKG_CONFIG_PATH=$(echo "$work"/moved/lib*/pkgconfig)
export PKG_CONFIG_PATH
# shellcheck disable=SC2046,SC2086
"${CC:-cc}" $CFLAGS -std=c99 -pedantic examples/plain/c/distance.c -o "$work/distance" \
  $(pkg-config --cflags --libs viewbridge)

programs=("$work"/{cpp/guarded,c/distance,distance})
if command -v gfortran >/dev/null || [[ -n ${CI:-} ]]; then
  cp -r examples/plain/fortran "$work"
  make -s -C "$work/fortran" FFLAGS="-std=f2018 -fcheck=all -fsanitize=address,undefined"
  programs+=("$work/fortran/distance")
fi

for program in "${programs[@]}"; do
  "$program" examples/plain/c/distance.onnx
  if ldd "$program" | grep -iE 'lib(python|\S*kokkos)'; then
    fail "$program links Python or Kokkos."
  fi
done

# Headers of another version must say to rebuild.
sed -i 's/^#define VB_ABI_VERSION .*/#define VB_ABI_VERSION 0/' "$work/moved/include/viewbridge/abi.h"
for program in cpp/guarded c/distance; do
  cmake --build "$work/${program%/*}" >/dev/null
  message=$("$work/$program" 2>&1) && fail "$program ran with headers of another version."
  [[ $message == *"Rebuild it."* ]] || fail "$program did not say to rebuild: $message"
done
