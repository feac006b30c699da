cmake_minimum_required(VERSION 3.22)
project(lorenz96 LANGUAGES CXX)

set(CMAKE_CXX_EXTENSIONS OFF)
if(NOT TARGET Kokkos::kokkos)
  find_package(Kokkos REQUIRED)
endif()
find_package(viewbridge REQUIRED)

add_executable(lorenz96 main.cpp)
target_link_libraries(lorenz96 PRIVATE viewbridge::embed)

# A Session finds modules that lie beside the executable.
configure_file(emulator.py emulator.py COPYONLY)
configure_file(report.py report.py COPYONLY)
