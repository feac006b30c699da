#!/usr/bin/env bash
# Usage: python_environment.sh GROUP
# Makes .venv, with the packages of requirements/GROUP.txt. It also sees the packages of $PYTHON, so
# it needs no network where those suffice, and never changes them.
set -euo pipefail
cd "$(dirname "$0")/.."
source dev/functions.sh
base=${PYTHON:-python3}
requirements=dev/requirements/$1.txt

for tool in "$base" cmake "${CXX:-c++}"; do
  command -v "$tool" >/dev/null ||
    fail "$tool is missing. On Debian: apt-get install g++ cmake python3-dev python3-venv"
done
"$base" -c 'import sys; sys.exit(sys.version_info < (3, 10))' ||
  fail "$base is older than Python 3.10. Name a newer one: make PYTHON=python3.12"
"$base" -c 'import os, sys, sysconfig
sys.exit(not os.path.exists(sysconfig.get_path("include") + "/Python.h"))' ||
  fail "$base has no Python.h. On Debian: apt-get install python3-dev"

# Without PYTHON, any environment that is already there will do.
wanted=$("$base" -c 'import sys; print(sys.prefix)')
made_from=$(cat .venv/base 2>/dev/null || echo "$wanted")
if [[ -n ${PYTHON:-} && $wanted != "$made_from" && $wanted != "$PWD/.venv" ]]; then
  fail ".venv was made from $made_from. To use $base, run make clean first."
fi

if ! .venv/bin/python -m pip --version >/dev/null 2>&1; then
  "$base" -m venv .venv >/dev/null 2>&1 || "$base" -m venv --without-pip .venv
  packages=$(.venv/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
  "$base" -c 'import site
user = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
print(*user, *site.getsitepackages(), sep="\n")' >"$packages/base.pth"
  echo "$wanted" >.venv/base
  .venv/bin/python -m pip --version >/dev/null 2>&1 ||
    fail "$base has no pip. On Debian: apt-get install python3-venv"
fi

# Few of these packages' modules are ever imported, and compiling them all takes a minute.
pip=(.venv/bin/python -m pip install --quiet --disable-pip-version-check --no-compile)
if ! "${pip[@]}" --no-index --requirement "$requirements" 2>/dev/null; then
  echo "Installing $requirements into .venv"
  "${pip[@]}" --requirement "$requirements" ||
    fail "pip failed. Without a network, first install $requirements for $base."
fi

for optional in dev/requirements/{intel,xarray}.txt; do
  if [[ $1 == test ]] && ! "${pip[@]}" --no-index --requirement "$optional" 2>/dev/null; then
    echo "Installing $optional into .venv"
    "${pip[@]}" --retries 0 --requirement "$optional" ||
      echo "That failed, so the tests that need those packages will be skipped."
  fi
done
