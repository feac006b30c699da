# A user's project. The tests copy it out of the checkout, and build it against each installation.
cmake_minimum_required(VERSION 3.22)
project(host LANGUAGES CXX)
set(CMAKE_CXX_EXTENSIONS OFF)
option(EMBED "Whether to build the program, which needs a shared libpython" ON)

if(KOKKOS_SOURCE)
  add_subdirectory("${KOKKOS_SOURCE}" kokkos)
endif()
if(VIEWBRIDGE_SOURCE)
  add_subdirectory("${VIEWBRIDGE_SOURCE}" viewbridge)
else()
  find_package(viewbridge REQUIRED)
endif()
file(WRITE "${PROJECT_BINARY_DIR}/python.txt" "${viewbridge_PYTHON_EXECUTABLE}")

# The headers of an imported target count as system ones, whose warnings are hidden. Only Python's
# should be, here.
set_property(TARGET viewbridge::viewbridge PROPERTY IMPORTED_NO_SYSTEM ON)
get_target_property(folders viewbridge::viewbridge INTERFACE_INCLUDE_DIRECTORIES)
list(GET folders 1 python_headers)
include_directories(SYSTEM "${python_headers}")
add_compile_options(-Wall -Wextra -Werror)

add_library(job STATIC job.cpp)
set_property(TARGET job PROPERTY POSITION_INDEPENDENT_CODE ON)
target_link_libraries(job PUBLIC viewbridge::viewbridge)

add_library(host MODULE module.cpp)
set_property(TARGET host PROPERTY PREFIX "")
target_link_libraries(host PRIVATE job)

if(EMBED)
  add_executable(app main.cpp)
  target_link_libraries(app PRIVATE job viewbridge::embed)
  install(TARGETS app)
endif()
