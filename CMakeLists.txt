# Builds the wheel. The tests, examples and benchmarks use the installed one, from dev/.
cmake_minimum_required(VERSION 3.22)
if(NOT CMAKE_CURRENT_SOURCE_DIR STREQUAL CMAKE_SOURCE_DIR)
  include(cmake/subdirectory.cmake)
  return()
elseif(NOT SKBUILD)
  message(FATAL_ERROR "Install viewbridge with pip and use find_package(viewbridge), or give this "
                      "folder to add_subdirectory in your own project.")
endif()
project(viewbridge VERSION ${SKBUILD_PROJECT_VERSION} LANGUAGES CXX)

if(NOT DEFINED CMAKE_CXX_STANDARD)
  set(CMAKE_CXX_STANDARD 17)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module NumPy)
find_package(nanobind CONFIG REQUIRED)
find_package(Threads REQUIRED)

# A library of its own, since Kokkos loads it into programs that have no Python.
file(GLOB_RECURSE tool_sources CONFIGURE_DEPENDS src/tools/*.cpp)
add_library(viewbridge_tools SHARED ${tool_sources})
target_include_directories(viewbridge_tools PRIVATE include src)
target_include_directories(viewbridge_tools SYSTEM PRIVATE ${Python_INCLUDE_DIRS})  # for abi.h
target_compile_definitions(viewbridge_tools PRIVATE
  VIEWBRIDGE_PYTHON_VERSION="${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}"
  VIEWBRIDGE_BINDINGS_FILE="$<TARGET_FILE_NAME:_core>")
target_compile_options(viewbridge_tools PRIVATE -Wall -Wextra -fno-semantic-interposition)
target_link_libraries(viewbridge_tools PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(viewbridge_tools PRIVATE LINKER:-Bsymbolic LINKER:-z,defs LINKER:-z,nodelete
  "LINKER:--version-script=${PROJECT_SOURCE_DIR}/src/tools/exports.map")
set_property(TARGET viewbridge_tools PROPERTY INTERPROCEDURAL_OPTIMIZATION_RELEASE ON)

# Joins headers into one string literal, for NVRTC to compile for the GPU.
function(embed_headers output)
  set(literals "")
  foreach(name ${ARGN})
    file(READ src/${name}.hpp text)
    string(REPLACE "#pragma once" "" text "${text}")
    string(APPEND literals "R\"cuda(${text})cuda\"\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/${name}.hpp)
  endforeach()
  file(CONFIGURE OUTPUT generated/${output} CONTENT "@literals@" @ONLY)
endfunction()
embed_headers(linalg_programs.inc
  linalg/numbers linalg/programs linalg/lu_programs linalg/spectral_programs)
set(team_headers linalg/numbers linalg/fused/job linalg/cuda/stages linalg/cuda/warp_values
  linalg/fused/tile linalg/cuda/warp_team linalg/fused/steps linalg/fused/householder
  linalg/fused/qr_iteration linalg/fused/eigh linalg/fused/svd)
embed_headers(fused_kernels.inc ${team_headers}
  linalg/cuda/warp_rows linalg/fused/substitution linalg/fused/lu linalg/fused/cholesky
  linalg/fused/tridiagonal linalg/fused/kernels linalg/cuda/warp_entry)
embed_headers(staged_kernels.inc ${team_headers}
  linalg/cuda/warp_handover linalg/cuda/warp_reduce linalg/cuda/warp_iterate linalg/cuda/warp_finish
  linalg/cuda/warp_entry)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS
  src/core/*.cpp src/linalg/*.cpp src/cuda/*.cpp src/python/*.cpp)
list(FILTER sources EXCLUDE REGEX "/vector_kernels.cpp$")

# The fused kernels for each width of vector, of which one is chosen at run time. 16 bytes are SSE2
# or NEON, and elsewhere whatever the compiler makes of them.
set(vector_widths 16)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND vector_widths 32 64)
  set(instructions_32 -mavx2 -mfma)
  set(instructions_64 -mavx512f -mavx512dq -mavx512vl -mfma)
endif()
foreach(bytes ${vector_widths})
  foreach(real float double)
    set(build ${real}_in_${bytes})
    add_library(${build} OBJECT src/linalg/cpu/vector_kernels.cpp)
    target_include_directories(${build} PRIVATE src)
    target_compile_definitions(${build} PRIVATE
      VIEWBRIDGE_BUILD=${build} VIEWBRIDGE_REAL=${real} VIEWBRIDGE_VECTOR_BYTES=${bytes})
    target_compile_options(${build} PRIVATE ${instructions_${bytes}} -ffp-contract=fast -fPIC
      -fvisibility=hidden -Wall -Wextra -Wno-unknown-pragmas $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)
    list(APPEND sources $<TARGET_OBJECTS:${build}>)
  endforeach()
endforeach()

add_subdirectory(src/network)

nanobind_add_module(_core NB_DOMAIN viewbridge NB_SUPPRESS_WARNINGS NOMINSIZE LTO ${sources})
target_include_directories(_core PRIVATE include src ${PROJECT_BINARY_DIR}/generated)
target_include_directories(_core SYSTEM PRIVATE ${Python_NumPy_INCLUDE_DIRS})
target_compile_definitions(_core PRIVATE VIEWBRIDGE_VERSION="${PROJECT_VERSION}")
set_property(SOURCE src/python/numpy_api.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
set_property(SOURCE src/python/module.cpp PROPERTY SKIP_PRECOMPILE_HEADERS ON)
set_property(SOURCE src/python/module.cpp PROPERTY COMPILE_DEFINITIONS
  VIEWBRIDGE_BUILD_TYPE="$<CONFIG>" VIEWBRIDGE_COMPILER="${CMAKE_CXX_COMPILER}"
  VIEWBRIDGE_COMPILER_ID="${CMAKE_CXX_COMPILER_ID}"
  VIEWBRIDGE_COMPILER_VERSION="${CMAKE_CXX_COMPILER_VERSION}")
target_compile_options(_core PRIVATE -Wall -Wextra)
# Reading these is half of each file's time. clang-tidy compiles every file without them.
target_precompile_headers(_core PRIVATE <nanobind/nanobind.h> <algorithm> <array> <functional> <map>
  <memory> <optional> <stdexcept> <string> <vector>)
target_link_libraries(_core PRIVATE viewbridge_network viewbridge_tools ${CMAKE_DL_LIBS})
target_link_options(_core PRIVATE LINKER:--wrap=__gxx_personality_v0)  # see src/python/host/parking.cpp
set_property(TARGET _core PROPERTY INSTALL_RPATH "$ORIGIN")

# Unlike GCC, other compilers need a linker plugin for this, which is often not installed.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  include(CheckIPOSupported)
  check_ipo_supported(RESULT has_link_time_optimization)
  set_target_properties(_core viewbridge_tools PROPERTIES
    INTERPROCEDURAL_OPTIMIZATION_RELEASE ${has_link_time_optimization}
    INTERPROCEDURAL_OPTIMIZATION_MINSIZEREL ${has_link_time_optimization})
endif()

set(python_version ${Python_VERSION_MAJOR}.${Python_VERSION_MINOR})
if(SKBUILD_SOABI MATCHES "[0-9]t")
  string(APPEND python_version t)
endif()
include(CMakePackageConfigHelpers)
configure_file(cmake/viewbridgeConfig.cmake.in viewbridgeConfig.cmake @ONLY)
write_basic_package_version_file(viewbridgeConfigVersion.cmake COMPATIBILITY AnyNewerVersion)

install(TARGETS _core viewbridge_tools LIBRARY DESTINATION viewbridge)
install(FILES python/kokkos.py DESTINATION .)
install(DIRECTORY include DESTINATION viewbridge)
install(
  FILES cmake/viewbridgePython.cmake cmake/viewbridgeTargets.cmake
        ${PROJECT_BINARY_DIR}/viewbridgeConfig.cmake
        ${PROJECT_BINARY_DIR}/viewbridgeConfigVersion.cmake
  DESTINATION viewbridge/cmake)
