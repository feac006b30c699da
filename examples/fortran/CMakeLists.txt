cmake_minimum_required(VERSION 3.22)
project(columns LANGUAGES Fortran)

find_package(viewbridge REQUIRED COMPONENTS fortran)
find_package(MPI REQUIRED)
add_executable(columns physics.f90 dynamics.f90 columns.f90)
target_link_libraries(columns PRIVATE viewbridge::fortran MPI::MPI_Fortran)
target_compile_options(columns PRIVATE $<$<Fortran_COMPILER_ID:GNU>:-ffpe-trap=invalid,zero,overflow>)
