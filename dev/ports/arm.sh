#!/usr/bin/env bash
# Usage: arm.sh JOBS
# Builds the library for 64-bit Arm, and runs its tests under qemu.
set -euo pipefail
cd "$(dirname "$0")/../.."
source dev/functions.sh

for tool in aarch64-linux-gnu-g++ qemu-aarch64; do
  command -v $tool >/dev/null ||
    fail "$tool is missing. On Debian: apt-get install g++-aarch64-linux-gnu qemu-user"
done
sources=build/packages/googletest-sources
[[ -d $sources ]] || { use_archive build/apt/release && unpack $sources googletest; }

cmake --preset arm --log-level=WARNING "-DVIEWBRIDGE_GTEST_SOURCES=$PWD/$sources/usr/src/googletest" >/dev/null
cmake --build --preset arm -j "$1"
ctest --preset arm
