#!/usr/bin/env bash
# Usage: kokkos_headers.sh HIP|SYCL FOLDER
# Debian's Kokkos has the headers of every back end, but is configured for OpenMP. The headers that
# this writes to FOLDER configure it for a GPU instead, which is enough to compile, but not to link.
set -euo pipefail
back_end=$1
packaged=build/packages/sid/usr/include/kokkos
mkdir -p "$2/desul/atomics"

{
  grep -v 'define KOKKOS_ENABLE_OPENMP$' $packaged/KokkosCore_config.h
  printf '#define KOKKOS_ENABLE_%s\n' SERIAL "$back_end"
  [[ $back_end != HIP ]] || printf '#define KOKKOS_ARCH_AMD_%s\n' GFX90A 'GPU "gfx90a"'
} >"$2/KokkosCore_config.h"
printf '#include <decl/Kokkos_Declare_%s.hpp>\n' SERIAL "$back_end" >"$2/KokkosCore_Config_DeclareBackend.hpp"
printf '#include <fwd/Kokkos_Fwd_%s.hpp>\n' SERIAL "$back_end" >"$2/KokkosCore_Config_FwdBackend.hpp"
echo "#include <setup/Kokkos_Setup_$back_end.hpp>" >"$2/KokkosCore_Config_SetupBackend.hpp"
echo "#define DESUL_ATOMICS_ENABLE_$back_end" >"$2/desul/atomics/Config.hpp"
