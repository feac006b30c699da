add_executable(call_overhead call_overhead.cpp)
target_link_libraries(call_overhead PRIVATE viewbridge::embed pybind11::headers)
warn_about_viewbridge(call_overhead)
configure_file(callees.py callees.py COPYONLY)

add_executable(fortran_overhead fortran_overhead.cpp)
target_link_libraries(fortran_overhead PRIVATE viewbridge::kokkos)
target_compile_definitions(fortran_overhead PRIVATE BLEND="${root}/tests/library/blend.onnx")
warn_about_viewbridge(fortran_overhead)
configure_file(empty_step.py empty_step.py COPYONLY)
include(CheckLanguage)
check_language(Fortran)
if(CMAKE_Fortran_COMPILER)
  enable_language(Fortran)
  find_package(viewbridge REQUIRED COMPONENTS fortran)
  # A target of its own, which Kokkos's flags for C++ do not reach.
  add_library(fortran_calls STATIC fortran_calls.f90)
  target_link_libraries(fortran_calls PRIVATE viewbridge::fortran)
  target_link_libraries(fortran_overhead PRIVATE fortran_calls)
  target_compile_definitions(fortran_overhead PRIVATE HAS_FORTRAN)
endif()

add_executable(tool_overhead tool_overhead.cpp)
target_link_libraries(tool_overhead PRIVATE viewbridge::embed)
warn_about_viewbridge(tool_overhead)

# Never linked: compile_time.py times its command.
add_library(compile_time OBJECT EXCLUDE_FROM_ALL compile_time.cpp)
target_link_libraries(compile_time PRIVATE viewbridge::viewbridge)
