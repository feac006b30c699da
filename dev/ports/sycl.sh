#!/usr/bin/env bash
# Usage: sycl.sh JOBS
# Compiles the headers for SYCL, and runs exported models on the OpenCL CPU device.
set -euo pipefail
cd "$(dirname "$0")/../.."
source dev/functions.sh

conda_prefix build/packages/sycl dpcpp_impl_linux-64=2025.3.2
oneapi=$PWD/build/packages/sycl
.venv/bin/python -m pip install --quiet --disable-pip-version-check --requirement dev/requirements/intel.txt
OCL_ICD_FILENAMES=${OCL_ICD_FILENAMES:-$PWD/.venv/lib/libintelocl.so} PATH=$oneapi/bin:$PATH \
  .venv/bin/python dev/ports/same_bits.py

dev/ports/compile.sh SYCL "$1" "$oneapi/bin/icpx" -fsycl -fp-model=precise -c
