add_custom_target(python_tests)
add_dependencies(python_tests tool_programs plugin plugin_loader)
if(NOT CMAKE_BUILD_TYPE STREQUAL "Sanitized")
  add_dependencies(python_tests lorenz96 column_physics molecular_dynamics
                   molecular_dynamics_library exported_dynamics)
  if(TARGET life_cycle)
    add_dependencies(python_tests life_cycle)
  endif()
endif()

pybind11_add_module(with_pybind11 NO_EXTRAS with_pybind11.cpp)
nanobind_add_module(with_nanobind NOMINSIZE NB_SUPPRESS_WARNINGS with_nanobind.cpp)  # nvcc has no -Os
pybind11_add_module(ported NO_EXTRAS ported.cpp)
pybind11_add_module(profiled NO_EXTRAS profiled.cpp)
set_target_properties(nanobind-static PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set(modules with_pybind11 with_nanobind ported profiled)
if(Kokkos_ENABLE_CUDA)
  pybind11_add_module(slow_kernels NO_EXTRAS slow_kernels.cpp)
  list(APPEND modules slow_kernels)
endif()

foreach(module IN LISTS modules)
  target_link_libraries(${module} PRIVATE viewbridge::viewbridge)
  warn_about_viewbridge(${module})
  if(NOT Kokkos_ENABLE_CUDA)
    target_compile_options(${module} PRIVATE -O0)
  endif()
  add_dependencies(python_tests ${module})
endforeach()

# Cython finds viewbridge/capi.pxd in the installed package. This module has no Kokkos.
add_custom_command(OUTPUT c_host.c DEPENDS c_host.pyx ${root}/python/viewbridge/capi.pxd
  COMMAND ${viewbridge_PYTHON_EXECUTABLE} -m cython -3 ${CMAKE_CURRENT_SOURCE_DIR}/c_host.pyx -o c_host.c)
Python_add_library(c_host MODULE WITH_SOABI ${CMAKE_CURRENT_BINARY_DIR}/c_host.c)
target_include_directories(c_host PRIVATE ${root}/include)
target_compile_options(c_host PRIVATE -O0)
set_property(TARGET c_host PROPERTY EXPORT_COMPILE_COMMANDS OFF)
add_dependencies(python_tests c_host)
