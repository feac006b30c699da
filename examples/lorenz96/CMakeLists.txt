cmake_minimum_required(VERSION 3.22)
project(lorenz96 LANGUAGES CXX)

set(CMAKE_CXX_EXTENSIONS OFF)
if(NOT TARGET Kokkos::kokkos)
  find_package(Kokkos REQUIRED)
endif()
find_package(viewbridge REQUIRED)

add_executable(lorenz96 main.cpp)
target_link_libraries(lorenz96 PRIVATE viewbridge::kokkos)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
if(MPI_CXX_FOUND)
  add_executable(life_cycle life_cycle.cpp)
  target_link_libraries(life_cycle PRIVATE viewbridge::kokkos MPI::MPI_CXX)
endif()

# Python finds modules that lie beside the executable.
foreach(module emulator exporting report closure training tuning)
  configure_file(${module}.py ${module}.py COPYONLY)
endforeach()
