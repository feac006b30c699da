# Programs and native tools that use no viewbridge, for the tests of its tools and of a host's state.
add_custom_target(tool_programs)

add_executable(kokkos_app kokkos_app.cpp)
target_link_libraries(kokkos_app PRIVATE Kokkos::kokkos)
target_compile_features(kokkos_app PRIVATE cxx_std_17)
add_executable(embedding_app embedding_app.cpp)
target_link_libraries(embedding_app PRIVATE viewbridge::embed)  # for libpython alone
add_library(counting_tool MODULE counting_tool.c)
find_package(OpenMP REQUIRED COMPONENTS C)
add_library(openmp_host MODULE openmp_host.c)
# Unloading it would unload OpenMP under threads that still run.
target_link_options(openmp_host PRIVATE LINKER:-z,nodelete)
target_link_libraries(openmp_host PRIVATE OpenMP::OpenMP_C m)
set_property(TARGET openmp_host PROPERTY EXPORT_COMPILE_COMMANDS OFF)  # clang-tidy has no omp.h
add_dependencies(tool_programs kokkos_app embedding_app counting_tool openmp_host)

# This one does use it, to record with no Python of its own.
find_package(Threads REQUIRED)
add_executable(recording_host recording_host.cpp)
target_link_libraries(recording_host PRIVATE viewbridge::core Threads::Threads)
add_dependencies(tool_programs recording_host)

execute_process(COMMAND ${viewbridge_PYTHON_EXECUTABLE} -c [[
import glob, sys
print(*(path for folder in sys.path for path in glob.glob(folder + "/nvidia/*/include")), sep=";", end="")
]] OUTPUT_VARIABLE nvidia_includes)
find_path(nvtx_include nvtx3/nvToolsExt.h HINTS ${nvidia_includes} /usr/local/cuda/include)
if(nvtx_include)
  add_library(nvtx_recorder MODULE nvtx_recorder.c)
  target_include_directories(nvtx_recorder SYSTEM PRIVATE ${nvtx_include})
  add_dependencies(tool_programs nvtx_recorder)
endif()

# Debian's Tpetra comes with Debian's own Kokkos, whichever one the rest is built with.
find_path(tpetra_include Tpetra_Core.hpp PATH_SUFFIXES trilinos)
find_path(teuchos_include Teuchos_RCP.hpp PATH_SUFFIXES trilinos)
find_path(kernels_include KokkosSparse_CrsMatrix.hpp PATH_SUFFIXES trilinos)
find_package(MPI QUIET COMPONENTS C)
if(tpetra_include AND teuchos_include AND kernels_include AND MPI_C_FOUND
   AND Kokkos_ROOT MATCHES "/distribution/")
  add_executable(tpetra_app tpetra_app.cpp)
  target_include_directories(tpetra_app SYSTEM PRIVATE ${tpetra_include})
  target_compile_definitions(tpetra_app PRIVATE OMPI_SKIP_MPICXX)
  target_compile_options(tpetra_app PRIVATE -O0)
  target_link_libraries(tpetra_app PRIVATE trilinos_tpetra trilinos_teuchoscore trilinos_teuchoscomm
                        trilinos_teuchosparameterlist Kokkos::kokkos MPI::MPI_C)
  add_dependencies(tool_programs tpetra_app)
endif()
