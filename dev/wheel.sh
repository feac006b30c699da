#!/usr/bin/env bash
# Usage: wheel.sh VENV BUILD
# Builds viewbridge in the folder BUILD and installs it in VENV, unless that has the current one.
set -euo pipefail
cd "$(dirname "$0")/.."

stamp=$1/viewbridge.cksum
sources=$(find CMakeLists.txt pyproject.toml cmake fortran include python src -type f ! -name '*.pyc' \
  -exec cksum {} + | sort | cksum)
[[ $sources != "$(cat "$stamp" 2>/dev/null)" || ! -d $2 ]] || exit 0

settings=("build-dir=$2")
if [[ -f $1/flags ]]; then
  settings+=(cmake.build-type=Sanitized install.strip=false
    "cmake.define.CMAKE_CXX_FLAGS=$(cat "$1/flags")")
fi
echo "Building viewbridge"
"$1/bin/python" -m pip install --quiet --disable-pip-version-check --no-index --no-deps \
  --no-build-isolation "${settings[@]/#/--config-settings=}" .
echo "$sources" >"$stamp"
