# test_fortran.py builds this once with each compiler, as a user's project would be.
cmake_minimum_required(VERSION 3.22)
project(fortran_tests LANGUAGES Fortran)

if(CMAKE_Fortran_COMPILER_ID STREQUAL "GNU")
  # gfortran 16 is surprised even by a section of an assumed-size array.
  add_compile_options(-std=f2018 -Wall -Wextra -Wno-compare-reals -Wno-surprising -Werror
    -ffpe-trap=invalid,zero,overflow)
  find_package(OpenMP REQUIRED)
  find_package(MPI QUIET)
endif()
add_compile_options(-O3)
find_package(viewbridge REQUIRED)

add_executable(scenes checks.f90 array_scenes.f90 call_scenes.f90 lifetime_scenes.f90 site_scenes.f90
  scenes.f90)
target_link_libraries(scenes PRIVATE viewbridge::fortran $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_Fortran>)

if(MPI_FOUND)
  add_executable(ranks ranks.f90)
  target_link_libraries(ranks PRIVATE viewbridge::fortran MPI::MPI_Fortran)
endif()
