#!/usr/bin/env bash
# Usage: hip.sh JOBS
# Checks all that needs no AMD GPU: the headers, the library's declarations, and its kernels.
set -euo pipefail
cd "$(dirname "$0")/../.."
source dev/functions.sh

command -v clang++-19 >/dev/null || fail "clang++-19 is missing. On Debian: apt-get install clang-tools-19"
headers=$PWD/build/packages/hip-headers
[[ -d $headers ]] || { use_archive build/apt/sid sid && unpack "$headers" libamdhip64-dev; }
clang++-19 -std=c++17 -fsyntax-only -D__HIP_PLATFORM_AMD__ -D__HIP_DISABLE_CPP_FUNCTIONS__ -Isrc \
  -isystem "$headers/usr/include" dev/ports/hip_declarations.cpp

conda_prefix build/packages/rocm hip-runtime-amd=6.3.3
rocm=$PWD/build/packages/rocm
ROCM_PATH=$rocm LD_PRELOAD=$rocm/lib/libamdhip64.so.6 .venv/bin/python dev/ports/hip_kernels.py

# Linking for the GPU would need ROCm's device libraries, so this stops at its assembly.
dev/ports/compile.sh HIP "$1" clang++-19 -x hip --offload-arch={gfx90a,gfx942} --offload-device-only -nogpulib -S \
  "--rocm-path=$headers/usr" -isystem "$headers/usr/include"
