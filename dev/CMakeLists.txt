# Builds the examples, benchmarks and tests against the installed wheel, as a user's project would.
cmake_minimum_required(VERSION 3.22)
project(viewbridge_dev LANGUAGES CXX)

set(GROUP test CACHE STRING "What to build: demo, bench, test or lint")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
get_filename_component(root "${PROJECT_SOURCE_DIR}" DIRECTORY)

find_package(Kokkos QUIET)
if(NOT Kokkos_FOUND)
  message(FATAL_ERROR "No Kokkos was found. Install Kokkos 3.4 or later (libtrilinos-kokkos-dev, "
                      "libkokkos-dev, kokkos-devel), or run make with Kokkos_ROOT=<its prefix>.")
endif()
find_package(viewbridge REQUIRED)

# The headers of an imported target count as system ones, whose warnings are hidden.
function(warn_about_viewbridge target)
  target_include_directories(${target} PRIVATE ${root}/include)
  target_compile_options(${target} PRIVATE -Wall -Wextra)
  if(DEFINED ENV{CI})
    target_compile_options(${target} PRIVATE -Werror)
  endif()
endfunction()

function(find_python_package name option)
  execute_process(COMMAND ${viewbridge_PYTHON_EXECUTABLE} -m ${name} ${option}
    OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${name}_DIR "${folder}" CACHE PATH "" FORCE)
endfunction()

add_subdirectory(${root}/examples/lorenz96 lorenz96)
if(GROUP STREQUAL "demo")
  return()
endif()

add_subdirectory(${root}/examples/column_physics column_physics)
add_subdirectory(${root}/examples/molecular_dynamics molecular_dynamics)

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_python_package(pybind11 --cmakedir)
find_package(pybind11 CONFIG REQUIRED)
add_subdirectory(${root}/benchmarks benchmarks)
if(GROUP STREQUAL "bench")
  return()
endif()

find_python_package(nanobind --cmake_dir)
find_package(nanobind CONFIG REQUIRED)
find_package(GTest CONFIG REQUIRED PATHS ${root}/build/packages/googletest/usr)
enable_language(C)
enable_testing()
add_subdirectory(${root}/tests/cpp tests/cpp)
add_subdirectory(${root}/tests/programs tests/programs)
add_subdirectory(${root}/tests/python/modules tests/python)

if(GROUP STREQUAL "lint")  # files of other projects, for their compile commands
  file(GLOB host_sources ${root}/tests/install/host/*.cpp)
  add_library(outside_sources OBJECT EXCLUDE_FROM_ALL ${host_sources} interpreter/main.cpp)
  target_link_libraries(outside_sources PRIVATE viewbridge::embed)
  warn_about_viewbridge(outside_sources)
  file(GLOB plain_sources ${root}/tests/library/*.cpp ${root}/examples/plain/*/*.c*)
  list(FILTER plain_sources INCLUDE REGEX "\\.c(pp)?$")
  add_library(plain_sources OBJECT EXCLUDE_FROM_ALL ${plain_sources})
  target_link_libraries(plain_sources PRIVATE viewbridge::core GTest::gtest)
  target_compile_definitions(plain_sources PRIVATE MODELS="" HAS_PYTHON=0)
  warn_about_viewbridge(plain_sources)
endif()
