#!/usr/bin/env bash
# Usage: kokkos.sh NAME BUILD
# Gets a Kokkos, and writes the CMake settings that use it to BUILD/kokkos.cmake. NAME is:
#   distribution   this machine's release (3.4 on Debian 12 and 13)
#   sid-trilinos   the one in Debian sid's Trilinos (4.5)
#   sid            Debian sid's own (5.2)
#   custom-*       the one in $Kokkos_ROOT
set -euo pipefail
source "$(dirname "$0")/functions.sh"
name=$1
settings=$2/kokkos.cmake
folder=$(realpath -m "build/packages/$name")
remedy="Install Kokkos 3.4 or later, and run make with Kokkos_ROOT=<its prefix>."

# The name of a library's package changes with its version.
with_library() {
  echo "$1"
  apt-cache "${apt[@]}" depends "$1" | awk '/Depends: lib.*kokkos/ { print $2 }'
}

download() {
  local package=libtrilinos-kokkos-dev
  if [[ $name == distribution ]]; then
    use_archive build/apt/release || return 1
    [[ -z $(apt-cache "${apt[@]}" madison libkokkos-dev) ]] || package=libkokkos-dev
    # shellcheck disable=SC2046
    unpack "$folder" $(with_library $package)
  else
    use_archive build/apt/sid sid || return 1
    [[ $name == sid-trilinos ]] || package=libkokkos-dev
    # shellcheck disable=SC2046
    unpack "$folder" $(with_library $package) libc6 libstdc++6 libgcc-s1 libgomp1 \
      libasan8 libubsan1 libtsan2
  fi
}

# libkokkos-dev names archives that it does not ship, and an absolute include folder.
repair() {
  local targets archive
  for targets in "$folder"/usr/lib/*/cmake/Kokkos/KokkosTargets.cmake; do
    [[ -f $targets ]] || continue
    sed -i "s|\"/usr/include|\"$folder/usr/include|" "$targets"
    for archive in libkokkosalgorithms.a libkokkossimd.a; do
      ar rc "${targets%/cmake/*}/$archive"
    done
  done
}

mkdir -p "$2"
: >"$settings"
case $name in
  custom-*)
    [[ -d $Kokkos_ROOT ]] || fail "Kokkos_ROOT=$Kokkos_ROOT is not a folder. $remedy"
    remember Kokkos_ROOT "$(realpath "$Kokkos_ROOT")"
    exit 0
    ;;
  distribution | sid | sid-trilinos) ;;
  *) fail "KOKKOS must be distribution, sid or sid-trilinos, not $name." ;;
esac

if [[ ! -d $folder ]]; then
  echo "Getting Kokkos ($name)"
  if command -v apt-get >/dev/null && download; then
    repair
  elif [[ $name == distribution ]]; then
    echo "No Kokkos package could be downloaded; looking for an installed one."
    exit 0
  else
    fail "sid's Kokkos could not be downloaded. $remedy"
  fi
fi

remember Kokkos_ROOT "$folder/usr"
libraries=$(echo "$folder"/usr/lib/*-linux-*)
# Kokkos's libraries need one another, and only the old kind of run path reaches that far.
flags=-Wl,-rpath,$libraries,--disable-new-dtags
remember CMAKE_MODULE_LINKER_FLAGS "$flags"
if [[ $name != distribution ]]; then
  # sid's libraries need sid's C library, and so its loader.
  flags+=,--dynamic-linker=$(echo "$libraries"/ld-linux-*),--allow-shlib-undefined
fi
remember CMAKE_EXE_LINKER_FLAGS "$flags"
