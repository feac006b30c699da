#!/usr/bin/env bash
# Usage: qemu.sh PROGRAM ARGUMENT...
# Runs an Arm program. A death test starts its program anew by name, so that name is this script's.
[[ -v EMULATED_PROGRAM ]] || { export EMULATED_PROGRAM=$1 && shift; }
exec qemu-aarch64 -L /usr/aarch64-linux-gnu -0 "$0" "$EMULATED_PROGRAM" "$@"
