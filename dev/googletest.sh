#!/usr/bin/env bash
# Unpacks the distribution's GoogleTest into build/packages, unless one is installed.
set -euo pipefail
cd "$(dirname "$0")/.."
source dev/functions.sh

folder=build/packages/googletest
if [[ -d $folder || -n ${GTest_ROOT:-} ]] ||
  echo '#include <gtest/gtest.h>' | "${CXX:-c++}" -x c++ -E - >/dev/null 2>&1; then
  exit 0
fi
{ command -v apt-get >/dev/null && use_archive build/apt/release && unpack $folder libgtest-dev; } ||
  fail "GoogleTest is missing. Install it (libgtest-dev, gtest-devel), or set GTest_ROOT."
