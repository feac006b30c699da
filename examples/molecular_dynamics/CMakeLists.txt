cmake_minimum_required(VERSION 3.22)
project(molecular_dynamics LANGUAGES CXX)

set(CMAKE_CXX_EXTENSIONS OFF)
if(NOT TARGET Kokkos::kokkos)
  find_package(Kokkos REQUIRED)
endif()
find_package(viewbridge REQUIRED)

# The same code becomes a library that Python loads, and a program that starts Python.
add_library(simulation OBJECT simulation.cpp)
set_property(TARGET simulation PROPERTY POSITION_INDEPENDENT_CODE ON)
target_link_libraries(simulation PUBLIC viewbridge::viewbridge)

add_library(molecular_dynamics_library MODULE)
target_link_libraries(molecular_dynamics_library PRIVATE simulation)

add_executable(molecular_dynamics main.cpp)
target_link_libraries(molecular_dynamics PRIVATE simulation viewbridge::embed)

# This one takes an exported energy, and links no Python.
add_executable(exported_dynamics exported.cpp)
target_link_libraries(exported_dynamics PRIVATE viewbridge::kokkos)

configure_file(potential.py potential.py COPYONLY)
configure_file(from_python.py from_python.py COPYONLY)
