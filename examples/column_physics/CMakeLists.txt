cmake_minimum_required(VERSION 3.22)
project(column_physics LANGUAGES CXX)

set(CMAKE_CXX_EXTENSIONS OFF)
if(NOT TARGET Kokkos::kokkos)
  find_package(Kokkos REQUIRED)
endif()
find_package(viewbridge REQUIRED)

add_executable(column_physics main.cpp)
target_link_libraries(column_physics PRIVATE viewbridge::kokkos)

# Without MPI or mpi4py, it runs as one rank.
execute_process(COMMAND ${viewbridge_PYTHON_EXECUTABLE} -c "import mpi4py"
                RESULT_VARIABLE lacks_mpi4py ERROR_QUIET)
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_CXX_FOUND AND NOT lacks_mpi4py)
  target_link_libraries(column_physics PRIVATE MPI::MPI_CXX)
  target_compile_definitions(column_physics PRIVATE WITH_MPI)
endif()

# Python finds modules that lie beside the executable.
configure_file(physics.py physics.py COPYONLY)
